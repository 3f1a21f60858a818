import { useMemo, useState, type ReactNode } from "react";
import { count } from "../format";
import { DiffBlock } from "./DiffBlock";
import { FileName, FileState, Tally } from "./FileName";
import { parseDiff, type FileDiff } from "./files";
import { blocksOf } from "./rows";

interface Props {
  files: FileDiff[];
  /** About how many lines are shown until more are asked for. */
  first?: number;
  /** Is false for an edit that does not say where in its file it is. */
  numbered?: boolean;
}

/** A diff among other things, which takes the room that it needs. */
export function Files({ files, first = 400, numbered = true }: Props): ReactNode {
  const [room, setRoom] = useState(first);
  const { shown, hidden } = useMemo(() => fit(files, room), [files, room]);
  return (
    <div className="patch" data-numbered={numbered}>
      {shown.map(({ file, blocks }, i) => (
        <figure key={i} className="listing">
          <figcaption>
            <FileName {...file} />
            <FileState status={file.status} />
            <Tally {...file} />
          </figcaption>
          {file.remark && <p className="diff-remark">{file.remark}</p>}
          {blocks.map((block, n) => (
            <DiffBlock key={n} path={file.path} block={block} />
          ))}
        </figure>
      ))}
      {hidden > 0 && (
        <button className="more" onClick={() => setRoom(room + 2000)}>
          Show more: {count(hidden, "line")} left
        </button>
      )}
    </div>
  );
}

function fit(files: FileDiff[], room: number) {
  let hidden = 0;
  function fits(lines: number): boolean {
    if (room <= 0) hidden += lines;
    return (room -= lines) + lines > 0;
  }
  const shown = files.flatMap((file) => {
    const [named, blocks] = [fits(1), blocksOf(file, false).filter(({ rows }) => fits(rows.length))];
    return named ? [{ file, blocks }] : [];
  });
  return { shown, hidden };
}

export function Patch({ text }: { text: string }): ReactNode {
  return <Files files={useMemo(() => parseDiff(text), [text])} />;
}
