import type { ReactNode } from "react";
import type { FileStatus } from "../api/types";
import { Exact } from "../parts/Exact";

export function Tally({ added, removed }: { added: number; removed: number }): ReactNode {
  return (
    <span className="number tally-lines">
      <span className="good">+{added.toLocaleString("en")}</span>{" "}
      <span className="bad">−{removed.toLocaleString("en")}</span>
    </span>
  );
}

export function splitPath(path: string): [folder: string, name: string] {
  const cut = path.lastIndexOf("/") + 1;
  return [path.slice(0, cut), path.slice(cut)];
}

/** A path that loses its folders first, if it is too long. */
export function FileName({ path, from }: { path: string; from?: string }): ReactNode {
  const [folder, name] = splitPath(path);
  return (
    <span className="file-name" title={from ? `${from} → ${path}` : folder ? path : undefined}>
      <span className="clip muted">
        <Exact text={from ? `${from} → ${folder}` : folder} />
      </span>
      <span className="clip">
        <Exact text={name} />
      </span>
    </span>
  );
}

const tones: Record<FileStatus, string> = {
  added: "good",
  deleted: "bad",
  renamed: "busy",
  undone: "warn",
  modified: "",
};

export function FileState({ status }: { status: FileStatus }): ReactNode {
  const words = status === "undone" ? "only in an earlier commit" : status;
  return status !== "modified" && <span className={`chip ${tones[status]}`}>{words}</span>;
}
