import { ChevronRight, MessageSquarePlus } from "lucide-react";
import type { ReactNode } from "react";
import { useEffort } from "../api/actions";
import { FileName, FileState, Tally } from "../diff/FileName";
import { isGenerated, type FileDiff } from "../diff/files";
import { Exact } from "../parts/Exact";
import { Tool } from "../parts/Tool";
import type { ReviewedFile } from "./versions";

interface HeadProps {
  file: ReviewedFile;
  open: boolean;
  viewed: boolean;
  fresh: boolean;
  onOpen: (open: boolean) => void;
  onViewed: (viewed: boolean) => void;
  onComment?: () => void;
}

export function FileHead({ file, open, viewed, fresh, onOpen, onViewed, onComment }: HeadProps): ReactNode {
  return (
    <header>
      <button className="opener" aria-expanded={open} data-repeats onClick={() => onOpen(!open)}>
        <ChevronRight className="chevron" />
        <FileName {...file} />
        {file.origin && <span className="chip idle clip">{file.origin}</span>}
        <span
          className={file.status === "renamed" || (file.status === "added" && file.added > 0) ? "roomy" : undefined}
        >
          <FileState status={file.status} />
        </span>
        {isGenerated(file.path) && <span className="chip idle roomy">generated</span>}
        {fresh && <span className="chip busy">new</span>}
      </button>
      <Tally {...file} />
      {onComment && <Tool icon={MessageSquarePlus} label="Comment on the file" onClick={onComment} />}
      <label className="check">
        <input type="checkbox" checked={viewed} onChange={(e) => onViewed(e.target.checked)} />
        Viewed
      </label>
    </header>
  );
}

/** Says what a file's lines do not, or offers to fetch them. */
export function Foreword({ file, onLoaded }: { file: ReviewedFile; onLoaded: (whole: FileDiff) => void }): ReactNode {
  const fetching = useEffort((load: () => Promise<FileDiff>) => load());
  const { load, from, remark, hunks } = file;
  if (load) {
    return (
      <p className="diff-remark">
        This change is too large to fetch at once.{" "}
        <button className="link" aria-busy={fetching.busy} onClick={() => fetching.start(load, onLoaded)}>
          Show this file
        </button>
      </p>
    );
  }
  const said = [from && `It was ${from}.`, remark || (hunks.length === 0 && "No line has changed.")].filter(Boolean);
  return (
    said.length > 0 && (
      <p className="diff-remark prose">
        <Exact text={said.join(" ")} />
      </p>
    )
  );
}
