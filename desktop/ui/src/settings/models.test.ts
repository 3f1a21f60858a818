import { expect, test } from "vitest";
import { fullNames } from "./models";

test.each([
  [[], []],
  [["lab/vendor/coder"], ["vendor/coder"]],
  [["lab/vendor/coder", "vendor/coder"], ["coder"]],
  [
    ["lab/vendor/coder", "home/coder"],
    ["vendor/coder", "coder"],
  ],
])("a device that has %j lists each once", (full: string[], bare: string[]) => {
  expect(fullNames([...full, ...bare])).toEqual(full);
});
