import { expect, test } from "vitest";
import { parseDiff } from "./diff";

test("a changed line that looks like a header is shown as a change", () => {
  const diff = parseDiff(
    "diff --git a/q.sql b/q.sql\nindex 1..2\n--- a/q.sql\n+++ b/q.sql\n@@ -7,2 +7,2 @@\n same\n--- old\n+++ new\n",
  );
  expect(diff.lines.map(({ kind, text, number }) => [kind, text, number])).toEqual([
    ["file", "q.sql", undefined],
    ["hunk", "@@ -7,2 +7,2 @@", undefined],
    ["same", " same", 7],
    ["removed", "--- old", 8],
    ["added", "+++ new", 8],
  ]);
});

test("without git's header, the file's name is still shown", () => {
  expect(parseDiff("--- a\n+++ a\n@@ -0,0 +1 @@\n+x").lines.map(({ text }) => text)).toContain("+++ a");
});
