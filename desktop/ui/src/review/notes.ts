// What a reviewer has noted so far. It is kept for the gate or the task, and so outlasts a revision.
import { useCallback } from "react";
import type { Comment } from "../api/types";
import type { Line } from "../diff/files";
import { useKept, type Keep } from "../parts/kept";
import { oncePerFile, type ReviewedFile } from "./versions";

/** A comment that has not been sent. */
export interface Remark {
  path: string;
  /** Those of the file that it was written on. */
  origin: string;
  stamp: number;
  /** Is absent for one on the whole file. */
  line?: Line;
  text: string;
}

export type Remarks = Record<string, Remark>;

/** Names a line by its number and its text, so that a remark is never shown under another. */
export const placeOf = (file: ReviewedFile, line?: Line): string =>
  JSON.stringify([file.id, line && (line.kind === "removed" ? -line.old : line.new), line?.text.slice(0, 200)]);

const none = {};

export const subjectOf = (run: string, task: string): string => `${run}/${task}`;

/** The words that are sent before the comments. */
export const usePreface = (subject: string): [string, Keep<string>] => useKept(`changes ${subject}`, "");

export function useRemarks(subject: string): [Remarks, Keep<Remarks>] {
  return useKept<Remarks>(`comments ${subject}`, none);
}

export const written = (remarks: Remarks): Array<[place: string, Remark]> =>
  Object.entries(remarks).filter(([, { text }]) => text.trim());

export const without = (remarks: Remarks, place: string): Remarks =>
  Object.fromEntries(Object.entries(remarks).filter(([other]) => other !== place));

/** Returns an empty remark on a line, or on a whole file. */
export const remarkOn = (file: ReviewedFile, line?: Line): Remark => ({
  path: file.path,
  origin: file.origin,
  stamp: stampOf(file),
  line: line && { ...line, text: line.text.slice(0, 200) },
  text: "",
});

/** `files` are those that the agent has. A line that may have no number in them, or another by now, is quoted. */
export function asComment({ path, origin, stamp, line, text }: Remark, files: ReviewedFile[]): Comment {
  const numbered = files.some((file) => file.path === path && file.status !== "undone" && stampOf(file) === stamp);
  const removed = line?.kind === "removed";
  const quote = line && (removed || !numbered) && `On the ${removed ? "removed " : ""}line \`${line.text.trim()}\`: `;
  return {
    path,
    line: numbered ? line?.new : undefined,
    text: [origin && `(${origin}) `, quote, text.trim()].filter(Boolean).join(""),
  };
}

/** Returns a 53-bit hash of a file's diff. */
const stampOf = oncePerFile(({ text }) => {
  let [low, high] = [0x811c9dc5, text.length];
  for (let i = 0; i < text.length; i++) {
    low = Math.imul(low ^ text.charCodeAt(i), 0x01000193);
    high = Math.imul(high ^ (low >>> 15), 0x5bd1e995);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
});

export interface Viewed {
  has: (file: ReviewedFile) => boolean;
  set: (file: ReviewedFile, viewed: boolean) => void;
}

/** A file counts as viewed until its diff changes. */
export function useViewed(subject: string): Viewed {
  const [marks, keep] = useKept<Record<string, number | undefined>>(`viewed ${subject}`, none);
  return {
    has: useCallback((file) => Object.hasOwn(marks, file.id) && marks[file.id] === stampOf(file), [marks]),
    set: (file, viewed) => keep((latest) => ({ ...latest, [file.id]: viewed ? stampOf(file) : undefined })),
  };
}
