import { diffWordsWithSpace } from "diff";
import type { Token } from "../text/highlight";
import type { Stretch } from "../text/marks";
import type { FileDiff, Hunk, Line } from "./files";

/** A line, with its place in its hunk and the line that it replaces or is replaced by. */
export interface Cell {
  line: Line;
  index: number;
  partner?: Line;
}

/** A unified row has one cell. A split one has the old side and the new. */
export type Row = [Cell] | [Cell | undefined, Cell | undefined];

/** Some rows of a hunk, which are drawn together. */
export interface Block {
  hunk: Hunk;
  opens: boolean;
  rows: Row[];
}

const blockRows = 24;

function rowsOf({ lines }: Hunk, split: boolean): Row[] {
  const rows: Row[] = [];
  let [removed, added]: [Cell[], Cell[]] = [[], []];
  function endRun(): void {
    for (let i = 0; i < Math.max(removed.length, added.length); i++) {
      const [left, right] = [removed[i], added[i]];
      if (left && right) [left.partner, right.partner] = [right.line, left.line];
      if (split) rows.push([left, right]);
    }
    [removed, added] = [[], []];
  }
  lines.forEach((line, index) => {
    const cell = { line, index };
    if (line.kind === "removed") removed.push(cell);
    else if (line.kind === "added") added.push(cell);
    else endRun();
    if (!split || line.kind === "meta") rows.push([cell]);
    else if (line.kind === "same") rows.push([cell, cell]);
  });
  endRun();
  return rows;
}

/** A file that has only one side is never split. */
export function blocksOf({ hunks, status }: FileDiff, split: boolean): Block[] {
  return hunks.flatMap((hunk) => {
    const rows = rowsOf(hunk, split && status !== "added" && status !== "deleted");
    return Array.from({ length: Math.ceil(rows.length / blockRows) }, (_, i) => ({
      hunk,
      opens: i === 0,
      rows: rows.slice(i * blockRows, (i + 1) * blockRows),
    }));
  });
}

/** A line of a file with CRLF is shown without its CR, which is marked apart. */
export const shownText = (line: Line): string => line.text.replace(/\r$/, "");

/** Returns the words in which a line differs from its partner, if the two are much alike. */
export function changedWords({ line, partner }: Cell): Stretch[] {
  if (!partner || line.text.length + partner.text.length > 1000) return [];
  const stretches: Stretch[] = [];
  let [at, alike] = [0, 0];
  for (const { value, added, removed } of diffWordsWithSpace(partner.text, line.text, { maxEditLength: 24 }) ?? []) {
    if (removed) continue;
    if (added) stretches.push([at, at + value.length]);
    else alike += value.trim().length;
    at += value.length;
  }
  return 3 * alike >= Math.max(line.text.trim().length, partner.text.trim().length) ? stretches : [];
}

/** A hunk is coloured this many lines at a time, as they come into view. */
const colouredAtOnce = 120;
const coloured = new WeakMap<Line, Token[]>();

/** Colours a line together with those around it on its side, since a comment or a string can span lines. */
export function tokensOf({ line, index }: Cell, hunk: Hunk, highlight: (lines: string[]) => Token[][]): Token[] {
  if (!coloured.has(line) && line.kind !== "meta") {
    const from = index - (index % colouredAtOnce);
    const own = line.kind === "removed" ? "removed" : "added";
    const side = hunk.lines.slice(from, from + colouredAtOnce).filter(({ kind }) => kind === own || kind === "same");
    const tokens = highlight(side.map(shownText));
    side.forEach((each, i) => (own === "added" || each.kind === own) && coloured.set(each, tokens[i] ?? []));
  }
  return coloured.get(line) ?? [{ text: line.text }];
}
