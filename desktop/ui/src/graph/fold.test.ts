import { expect, test } from "vitest";
import type { Task } from "../api/types";
import { fold } from "./fold";

const matrix = [1, 2, 3, 4, 5].map((n) => ({
  name: `api.test-${n}`,
  group: "api.test",
  parent: "api",
  needs: ["api.build"],
}));
const tasks = [
  { name: "plan" },
  { name: "api", needs: matrix.map(({ name }) => name) },
  { name: "ship", needs: ["api"] },
  { name: "api.build", parent: "api", needs: ["plan"] },
  ...matrix,
] as Task[];

const drawn = (...toggled: string[]): string[] =>
  fold(tasks, new Set(toggled)).map(
    ({ name, needs, tasks: members }) => `${name}(${members.length}) < ${needs.join(" ")}`,
  );

test("a used workflow folds into its task, and a matrix inside it into one node", () => {
  expect(drawn()).toEqual(["plan(1) < ", "api(7) < plan", "ship(1) < api"]);
  expect(drawn("api")).toEqual([
    "plan(1) < ",
    "api(1) < api.test",
    "ship(1) < api",
    "api.build(1) < plan",
    "api.test(5) < api.build",
  ]);
  expect(drawn("api", "api.test")).toHaveLength(tasks.length);
});
