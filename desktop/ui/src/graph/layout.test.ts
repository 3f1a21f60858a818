import { expect, test } from "vitest";
import { layOut } from "./layout";

test("a task is right of all that it needs, whatever the order of the file, and shares no place", () => {
  const { nodes } = layOut([
    { name: "d", needs: ["a", "c"] },
    { name: "b", needs: ["a"] },
    { name: "c", needs: ["a"] },
    { name: "a" },
  ]);
  expect(nodes.map(({ column, row }) => [column, row])).toEqual([
    [2, 0],
    [1, 0],
    [1, 1],
    [0, 0],
  ]);
});

test("the longest chain fits", () => {
  const chain = Array.from({ length: 100_000 }, (_, i) => ({ name: `t${i}`, needs: i ? [`t${i - 1}`] : [] }));
  expect(layOut(chain).columns).toHaveLength(100_000);
});
