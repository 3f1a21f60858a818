import { createTwoFilesPatch } from "diff";
import { expect, test } from "vitest";
import { between } from "./between";
import { asText, parseDiff, type FileDiff } from "./files";
import { blocksOf, changedWords } from "./rows";

const linesOf = (file?: FileDiff) => file?.hunks.flatMap((hunk) => hunk.lines) ?? [];
const git = (path: string, body: string): string =>
  `diff --git a/${path} b/${path}\nindex 1..2\n--- a/${path}\n+++ b/${path}\n${body}`;

test("a changed line that looks like a header is shown as a change", () => {
  const [file] = parseDiff(git("q.sql", "@@ -7,2 +7,2 @@ create view\n same\n--- old\n+++ new\n"));
  expect(file).toMatchObject({ path: "q.sql", added: 1, removed: 1, hunks: [{ heading: "create view" }] });
  expect(linesOf(file).map(({ kind, text, old }) => [kind, text, old])).toEqual([
    ["same", "same", 7],
    ["removed", "-- old", 8],
    ["added", "++ new", 9],
  ]);
});

test("renames, modes, binary files and quoted names are told", () => {
  const files = parseDiff(
    "diff --git a/a b b/c\nsimilarity index 100%\nrename from a b\nrename to c\n" +
      "diff --git a/run b/run\nold mode 100644\nnew mode 100755\n" +
      'diff --git "a/\\303\\251.png" "b/\\303\\251.png"\nnew file mode 100644\nindex 0..1\nBinary files /dev/null and "b/\\303\\251.png" differ\n',
  );
  expect(files).toMatchObject([
    { path: "c", from: "a b", status: "renamed" },
    { path: "run", remark: "It is now executable." },
    { path: "é.png", status: "added", remark: "It is binary." },
  ]);
});

test("a tool's diff of several files has no git headers", () => {
  const files = parseDiff("--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+x\n--- a/y\n+++ /dev/null\n@@ -1 +0,0 @@\n-y\n");
  expect(files).toMatchObject([
    { path: "x", status: "added", added: 1 },
    { path: "y", status: "deleted", removed: 1 },
  ]);
});

test.each(["@@ -1,3 +1 @@\n-***\n+rm -rf\n", "@@ -1 +1 @@\n-a\n+b\n[rm -rf]\n", "@@ -1 +1 @@\n-a\n+b\n+rm -rf\n"])(
  "nothing of a malformed diff is hidden: %j",
  (body) => {
    const [bad, good] = parseDiff(git("bad", body) + git("good", "@@ -1 +1 @@\n-a\n+b\n"));
    expect(linesOf(bad).filter(({ text }) => text.includes("rm -rf"))).toHaveLength(1);
    expect([bad?.path, good?.path, good?.added]).toEqual(["bad", "good", 1]);
  },
);

test("a split view pairs each removed line with the one that replaces it", () => {
  const [file] = parseDiff(git("f", "@@ -1,3 +1,2 @@\n-let total = 1;\n-gone\n+let total = 2;\n end\n"));
  const rows = blocksOf(file as FileDiff, true).flatMap((block) => block.rows);
  expect(rows.map((row) => row.map((cell) => cell?.line.text))).toEqual([
    ["let total = 1;", "let total = 2;"],
    ["gone", undefined],
    ["end", "end"],
  ]);
  expect(rows[0]?.[1] && changedWords(rows[0][1])).toEqual([[12, 13]]);
});

test("what lies between two versions turns the first's result into the second's", () => {
  let seed = 1;
  const random = (n: number): number => (seed = (seed * 48271) % 2147483647) % n;
  const edit = (lines: string[]): string[] =>
    [...lines, ""].flatMap((line) => [[], [`new ${random(5)}`, line]][random(25)] ?? [line]).filter(Boolean);
  const diff = (base: string[], result: string[]): FileDiff | undefined => {
    const patch = createTwoFilesPatch("a/f", "b/f", asText(base), asText(result), undefined, undefined, { context: 3 });
    return patch.includes("@@") ? parseDiff(patch.slice(patch.indexOf("--- ")))[0] : undefined;
  };
  for (let round = 0; round < 120; round++) {
    const base = Array.from({ length: random(60) }, (_, i) => `line ${i}`);
    const first = edit(base);
    const second = edit(round % 2 ? first : base);
    const result = [...first];
    for (const line of linesOf(between(diff(base, first), diff(base, second)))) {
      if (line.kind !== "added") expect([first[line.old - 1], result[line.new - 1]]).toEqual([line.text, line.text]);
      if (line.kind === "removed") result.splice(line.new - 1, 1);
      if (line.kind === "added") result.splice(line.new - 1, 0, line.text);
    }
    expect(result).toEqual(second);
  }
});

test("versions with different bases are not compared", () => {
  const [first, second] = ["a", "b"].map((base) => parseDiff(git("f", `@@ -1 +1 @@\n-${base}\n+c\n`))[0]);
  expect(between(first, second)).toMatchObject({
    hunks: second?.hunks,
    remark: expect.stringContaining("whole change"),
  });
});

const edited = (to: string, header = "index 1..2\n"): FileDiff | undefined =>
  parseDiff(`diff --git a/f b/f\n${header}--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+${to}\n`)[0];

test("a file that has become binary is not shown as put back", () => {
  const [binary] = parseDiff("diff --git a/f b/f\nindex 1..3\nBinary files a/f and b/f differ\n");
  expect(between(edited("b"), binary)).toMatchObject({ hunks: [], remark: expect.stringContaining("It is binary.") });
});

test("a mode that is put back, and a last line feed that is lost, are told beside other changes", () => {
  const file = between(edited("b", "old mode 100644\nnew mode 100755\nindex 1..2\n"), edited("c\n\\ No newline"));
  expect(file?.remark).toBe("In the other version: It is now executable.");
  expect(linesOf(file).map(({ kind }) => kind)).toEqual(["removed", "added", "meta"]);
});

test("bases that differ only outside the hunks are not taken for one", () => {
  expect(between(edited("b", "index 12..3\n"), edited("c", "index 14..5\n"))?.remark).toContain("whole change");
  expect(between(edited("b", "index 12..3\n"), edited("c", "index 123..5\n"))?.remark).toBe("");
});

test("a file that is put back does not pass for the change that was viewed", () => {
  expect(between(edited("b"), undefined)?.text).not.toBe(edited("b")?.text);
});

test("a link that leads elsewhere is told to be one", () => {
  expect(edited("b", "index 1..2 120000\n")?.remark).toBe("It is a symbolic link.");
});
