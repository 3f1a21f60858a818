import { Check, FileDiff, FileMinus, FilePlus, FileSymlink, FileWarning } from "lucide-react";
import { useEffect, useMemo, useRef, type ReactNode } from "react";
import { FileName, splitPath, Tally } from "../diff/FileName";
import { Exact } from "../parts/Exact";
import { useTouch } from "../parts/hooks";
import { Rows, type RowsHandle } from "../parts/Rows";
import { asideOf, type ReviewedFile } from "./versions";

interface Props {
  files: ReviewedFile[];
  current?: string;
  isViewed: (file: ReviewedFile) => boolean;
  isFresh: (file: ReviewedFile) => boolean;
  onChoose: (file: ReviewedFile) => void;
}

const looks = {
  added: <FilePlus className="good" />,
  deleted: <FileMinus className="bad" />,
  renamed: <FileSymlink className="busy" />,
  undone: <FileWarning className="warn" />,
  modified: <FileDiff className="muted" />,
};

const folderOf = (file: ReviewedFile): string =>
  [file.origin, asideOf(file) || splitPath(file.path)[0].slice(0, -1)].filter(Boolean).join(": ");

/** Lists files under their folders. */
export function FileList({ files, current, isViewed, isFresh, onChoose }: Props): ReactNode {
  const rows = useRef<RowsHandle>(null);
  const entries = useMemo(
    () =>
      files.flatMap((file, i) => {
        const before = files[i - 1];
        return folderOf(file) === (before ? folderOf(before) : "") ? [file] : [folderOf(file) || "/", file];
      }),
    [files],
  );
  useEffect(() => {
    rows.current?.keepInView(entries.findIndex((entry) => typeof entry !== "string" && entry.id === current));
  }, [entries, current]);

  function row(index: number): ReactNode {
    const entry = entries[index] ?? "";
    if (typeof entry === "string") {
      return (
        <p className="folder clip" title={entry}>
          <Exact text={entry} />
        </p>
      );
    }
    const viewed = isViewed(entry);
    return (
      <button
        className="file"
        title={entry.path}
        aria-current={entry.id === current}
        data-viewed={viewed}
        onClick={() => onChoose(entry)}
      >
        {viewed ? <Check className="good" aria-label="Viewed" /> : looks[entry.status]}
        <FileName path={asideOf(entry) ? entry.path : splitPath(entry.path)[1]} />
        {isFresh(entry) && <span className="fresh" title="New since your last review" />}
        <Tally {...entry} />
      </button>
    );
  }
  return (
    <Rows
      ref={rows}
      label="Files"
      className="file-list"
      count={entries.length}
      rowHeight={useTouch() ? 40 : 28}
      row={row}
    />
  );
}
