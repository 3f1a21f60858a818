import { expect, test } from "vitest";
import { clock, forBrowser, relative } from "./format";

test("a past time never reads as one to come, whatever the clocks say", () => {
  expect([90_000, 8000, -8000, -180_000].map((away) => relative(away, false))).toEqual([
    "just now",
    "just now",
    "just now",
    "3m ago",
  ]);
  expect([-8000, 7_200_000].map((away) => relative(away, true))).toEqual(["in under a minute", "in 2h"]);
});

test("the gateway's words lose their IDs, UTC and commands", () => {
  const time = "2027-01-02T03:04:05Z";
  expect(forBrowser(`the next starts at ${time}`)).toBe(`the next starts at ${clock(time)}`);
  expect(forBrowser("waiting for approval req_p2xk4n7cw3ma: Ship it?")).toBe("waiting for approval: Ship it?");
  expect(forBrowser("List them with: axcrew get runs")).toBe("");
  expect(forBrowser("Get a new one with: axcrew dashboard")).toContain("axcrew dashboard");
});
