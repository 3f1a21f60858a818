export interface DiffLine {
  kind: "file" | "meta" | "hunk" | "added" | "removed" | "same";
  text: string;
  /** Its number in the new file or, if it was removed, in the old one. */
  number?: number;
}

export interface ParsedDiff {
  lines: DiffLine[];
  added: number;
  removed: number;
}

/** Reads a unified diff. Inside a hunk, a line is content whatever it looks like. */
export function parseDiff(text: string): ParsedDiff {
  const diff: ParsedDiff = { lines: [], added: 0, removed: 0 };
  let [oldAt, oldEnd, newAt, newEnd] = [0, 0, 0, 0];
  let named = false;
  for (const line of text.replace(/\n$/, "").split("\n")) {
    const hunk = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    if (line.startsWith("+") && newAt < newEnd) {
      diff.added++;
      diff.lines.push({ kind: "added", text: line, number: newAt++ });
    } else if (line.startsWith("-") && oldAt < oldEnd) {
      diff.removed++;
      diff.lines.push({ kind: "removed", text: line, number: oldAt++ });
    } else if (line.startsWith(" ") && newAt < newEnd) {
      oldAt++;
      diff.lines.push({ kind: "same", text: line, number: newAt++ });
    } else if (hunk) {
      [oldAt, newAt, named] = [Number(hunk[1]), Number(hunk[3]), false];
      [oldEnd, newEnd] = [oldAt + Number(hunk[2] ?? 1), newAt + Number(hunk[4] ?? 1)];
      diff.lines.push({ kind: "hunk", text: line });
    } else if (line.startsWith("diff --git ")) {
      named = true;
      diff.lines.push({
        kind: "file",
        text: /^diff --git a\/(.+) b\/\1$/.exec(line)?.[1] ?? line.slice("diff --git ".length),
      });
    } else if (!named || !/^(index|---|\+\+\+) /.test(line)) {
      diff.lines.push({ kind: "meta", text: line });
    }
  }
  return diff;
}
