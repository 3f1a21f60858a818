import { expect, test } from "vitest";
import { Lines, matches } from "./lines";
import { marked } from "./marks";
import { Wrapping } from "./wrapping";

function read(...chunks: string[]): unknown[] {
  const lines = new Lines();
  for (const chunk of chunks) lines.append(chunk);
  return Array.from({ length: lines.length }, (_, i) => lines.spans(i).map(({ text, style }) => [text, style.color]));
}

test("a log reads the same wherever its chunks were cut", () => {
  const log = "a\x1b[1;31mred\r\nstill\x1b[0m\n\n10%\r\x1b[K\x1b[38;5;196m99%\n\x1b]0;title\x07\x1b[39mend";
  const want = [
    [
      ["a", undefined],
      ["red", 1],
    ],
    [["still", 1]],
    [],
    [["99%", "rgb(255 0 0)"]],
    [["end", undefined]],
  ];
  for (let cut = 0; cut <= log.length; cut++) expect(read(log.slice(0, cut), log.slice(cut))).toEqual(want);
});

test("a colour lasts over many lines, in whatever order they are shown", () => {
  const lines = new Lines(
    `\x1b[31m${"red\n".repeat(40)}\x1b[0m\x1b[32m${"green\n".repeat(40)}\x1b[39m${"plain\n".repeat(40)}`,
  );
  const shown = [119, 79, 39, 41, 80, 40, 17, 0, 65];
  expect(shown.map((i) => lines.spans(i)[0]?.style.color)).toEqual(shown.map((i) => [1, 2][Math.floor(i / 40)]));
});

test("a giant line is continued, and none of it is lost", () => {
  const rows = read("x".repeat(5000), "x".repeat(5000)) as string[][][];
  expect(rows.map((row) => row[0]?.[0]?.length)).toEqual([4000, 4000, 2000]);
});

test("search takes its text literally, and sees through colours", () => {
  const lines = new Lines();
  lines.append("a.b\naxb\nA\x1b[32m.B\n");
  expect(lines.search("a.b")).toEqual([0, 2]);
});

test("a match that crosses a colour is marked whole", () => {
  const lines = new Lines("--- \x1b[31mFAIL\x1b[0m: TestExport");
  const pieces = marked(lines.spans(0), matches(lines.text(0), "fail: test"));
  expect(pieces.filter((piece) => piece.marked).map(({ text }) => text)).toEqual(["FAIL", ": Test"]);
});

test("the whole log has its long lines in one piece", () => {
  const log = `a\n${"x".repeat(9000)}\nb\n`;
  expect(new Lines(`\x1b[1m${log}`).whole()).toBe(log);
});

test("wrapped rows have all the text, also as it grows", () => {
  const lines = new Lines("0123456789ab\n\n漢字漢字漢字\na\tb\tc");
  const wrapping = new Wrapping(lines, 10);
  wrapping.count();
  lines.append("defghijklmno\n");
  const rows = Array.from({ length: wrapping.count() }, (_, row) => wrapping.partAt(row));
  expect(rows.map(({ line, stretch }) => lines.text(line).slice(...stretch))).toEqual([
    "0123456789",
    "ab",
    "",
    "漢字漢字漢",
    "字",
    "a\tb",
    "\tcd",
    "efghijklmn",
    "o",
  ]);
  expect(wrapping.rowOf(2, 5)).toBe(4);
});
