import { parsePatch, structuredPatch, type StructuredPatch, type StructuredPatchHunk } from "diff";
import type { FileStatus } from "../api/types";

export interface Line {
  /** A "meta" one is no line of the file. */
  kind: "same" | "added" | "removed" | "meta";
  text: string;
  /** Its number on each side. On a side that it is not on, that is the number of the next line there. */
  old: number;
  new: number;
}

export interface Hunk {
  /** What git found above it, such as a function's first line. */
  heading: string;
  lines: Line[];
}

export interface FileDiff {
  path: string;
  /** Its name before it was renamed. */
  from?: string;
  status: FileStatus;
  added: number;
  removed: number;
  /** What has changed besides its lines. */
  remark?: string;
  hunks: Hunk[];
  /** Is set if the hunks do not tell what it holds: it is binary, or they have not been fetched. */
  opaque?: boolean;
  /** The diff that it was read from. Two versions of a change differ in a file if this does. */
  text: string;
}

const header = "diff --git ";

/** Reads a unified diff. What is not well formed is kept as it is, so that nothing in it is hidden. */
export function parseDiff(text: string): FileDiff[] {
  const [preamble = "", ...rest] = `\n${text.replace(/\n$/, "")}`.split(`\n${header}`);
  return [preamble.slice(1), ...rest.map((section) => header + section)].filter(Boolean).flatMap(parseSection);
}

function parseSection(text: string): FileDiff[] {
  const [top = "", ...bodies] = text.split("\n@@ ");
  try {
    const patches = parsePatch(`${text}\n`);
    // The parser passes over what it does not know. Masking a secret of several lines can also spoil a hunk's counts.
    const read = patches.flatMap((patch) => patch.hunks).reduce((sum, hunk) => sum + hunk.lines.length + 1, 0);
    const unread = countLines(text) - countLines(top) - read - 2 * (patches.length - 1);
    if (unread === 0 && (top.startsWith(header) || /^--- .*\n\+\+\+ .*$/.test(top))) {
      const headings = bodies.map((body) => / @@ ?(.*)/.exec(body)?.[1] ?? "").values();
      return patches.map((patch) =>
        fileOf(
          patch,
          patch.hunks.map((hunk) => hunkOf(hunk, headings.next().value)),
          text,
        ),
      );
    }
  } catch {
    // It is shown as it is.
  }
  const lines = text.split("\n").map((line): Line => ({ kind: "meta", text: line, old: 0, new: 0 }));
  const starting = (sign: RegExp): number => lines.filter((line) => sign.test(line.text)).length;
  const path = /^diff --git .* "?b\/(.*?)"?$/m.exec(top)?.[1] ?? "";
  const [added, removed] = [starting(/^\+(?!\+\+ )/), starting(/^-(?!-- )/)];
  return [{ path, status: "modified", added, removed, hunks: [{ heading: "", lines }], text }];
}

function countLines(text: string): number {
  let lines = 1;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  return lines;
}

const kinds: Record<string, Line["kind"]> = { "+": "added", "-": "removed", "\\": "meta" };

export function hunkOf({ oldStart, newStart, lines }: StructuredPatchHunk, heading = ""): Hunk {
  const next = { old: oldStart, new: newStart };
  function lineOf(written: string): Line {
    const line: Line = { kind: kinds[written.charAt(0)] ?? "same", text: written.slice(1), ...next };
    if (line.kind === "same" || line.kind === "removed") next.old++;
    if (line.kind === "same" || line.kind === "added") next.new++;
    return line;
  }
  return { heading, lines: lines.map(lineOf) };
}

export function tally(hunks: Hunk[]): { added: number; removed: number } {
  const counts = { same: 0, added: 0, removed: 0, meta: 0 };
  for (const { lines } of hunks) for (const { kind } of lines) counts[kind]++;
  return { added: counts.added, removed: counts.removed };
}

function fileOf(patch: StructuredPatch, hunks: Hunk[], text: string): FileDiff {
  const [before, after] = [patch.oldFileName, patch.newFileName].map((name) =>
    name === "/dev/null" ? undefined : name?.replace(/^[ab]\//, ""),
  );
  let status: FileStatus = patch.isRename ? "renamed" : "modified";
  if (patch.isCreate || !before) status = "added";
  if (patch.isDelete || !after) status = "deleted";
  const from = patch.isRename ? before : undefined;
  const [remark, opaque] = [remarkOn(patch, indexOf(text).mode), patch.isBinary];
  return { path: after ?? before ?? "", from, status, ...tally(hunks), remark, hunks, opaque, text };
}

/** Reads from a file's diff the start of its base's hash, and its mode if that stays the same. */
export function indexOf(text: string): { base?: string; mode?: string } {
  const [, base, mode] = /^diff --git (?:[^@\n][^\n]*\n)+?index (\w+)\.\.\w+(?: (\d+))?/.exec(text) ?? [];
  return { base, mode };
}

const modes: Record<string, string> = {
  "100644": "an ordinary file",
  "100755": "executable",
  "120000": "a symbolic link",
  "160000": "a submodule",
};

function remarkOn({ isBinary, oldMode, newMode }: StructuredPatch, keptMode?: string): string | undefined {
  const tellsMode = newMode && (oldMode || newMode !== "100644");
  const remarks = [
    isBinary && "It is binary.",
    tellsMode && `It is ${oldMode ? "now " : ""}${modes[newMode] ?? newMode}.`,
    keptMode === "120000" && `It is ${modes[keptMode]}.`,
  ];
  return remarks.filter(Boolean).join(" ") || undefined;
}

/** Returns the hunks in which two texts differ, or nothing if finding them takes too long. */
export function compareTexts(before: string, after: string): StructuredPatchHunk[] | undefined {
  return structuredPatch("", "", before, after, "", "", { context: 3, timeout: 200 })?.hunks;
}

/** Returns the diff of an edit that replaces one text with another. */
export function replacement(path: string, before: string, after: string): FileDiff {
  const [old, next] = [linesOf(before), linesOf(after)];
  const whole = [...old.map((line) => `-${line}`), ...next.map((line) => `+${line}`)];
  const hunks = (
    compareTexts(asText(old), asText(next)) ?? [{ oldStart: 1, newStart: 1, oldLines: 0, newLines: 0, lines: whole }]
  ).map((hunk) => hunkOf(hunk));
  return { path, status: "modified", ...tally(hunks), hunks, text: "" };
}

const linesOf = (text: string): string[] => (text ? text.replace(/\n$/, "").split("\n") : []);

export const asText = (lines: string[]): string => lines.map((line) => `${line}\n`).join("");

const generated =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|packages\.lock\.json|go(\.work)?\.sum|Package\.resolved)$|\.(lock|lockb|lockfile|lock\.hcl|min\.js|min\.css|js\.map)$/;

/** Reports whether a file is by its name a lock file, or minified. */
export const isGenerated = (path: string): boolean => generated.test(path);
