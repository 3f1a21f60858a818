import { useMemo, useState, type ReactNode } from "react";
import type { Line } from "../diff/files";
import { placeOf, remarkOn, useRemarks, without } from "./notes";
import { RemarkBox } from "./RemarkBox";
import type { ReviewedFile } from "./versions";

export interface Remarking {
  /** Opens the comment on a line, or on a whole file. */
  begin(file: ReviewedFile, line?: Line): void;
  /** Draws the comment at a place, if there is one. */
  at(place: string): ReactNode;
}

export function useRemarking(subject: string): Remarking {
  const [remarks, keep] = useRemarks(subject);
  const [editing, setEditing] = useState<string>();
  return useMemo(
    () => ({
      begin(file, line) {
        const place = placeOf(file, line);
        keep((all) => ({ ...all, [place]: { ...remarkOn(file, line), text: all[place]?.text ?? "" } }));
        setEditing(place);
      },
      at(place) {
        const remark = remarks[place];
        return (
          remark &&
          (place === editing || remark.text.trim()) && (
            <RemarkBox
              text={remark.text}
              editing={place === editing}
              onEdit={(on) => setEditing(on ? place : undefined)}
              onChange={(text) => keep((all) => ({ ...all, [place]: { ...remark, text } }))}
              onDelete={() => keep((all) => without(all, place))}
            />
          )
        );
      },
    }),
    [remarks, keep, editing],
  );
}
