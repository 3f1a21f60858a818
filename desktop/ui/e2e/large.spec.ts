import { expect } from "@playwright/test";
import { test } from "./crew";
import { largeRun } from "./large";

test("of 10,000 tasks and 200,000 lines, only what is in view is drawn, and all can be reached @long", async ({
  crew,
  page,
}) => {
  await crew.join("laptop");
  await crew.open(page, `runs/${await largeRun(crew)}`);
  await expect(page.getByText("package-200000 ")).toBeInViewport();
  await page.getByLabel("Search the log").fill("PACKAGE-123456 ");
  await expect(page.getByText("1 of 1")).toBeVisible();
  await expect(page.locator("mark")).toBeInViewport();
  await page.getByRole("button", { name: "Follow" }).click();
  await expect(page.getByText("package-200000 ")).toBeInViewport();

  await page.evaluate(() => (location.hash = location.hash.replace(/\?.*|$/, "/t9998")));
  await expect(page.getByRole("link", { name: "t9998" })).toBeInViewport();
  expect(await page.locator("*").count()).toBeLessThan(3000);
  await page.getByRole("radio", { name: "timeline" }).check();
  await page.getByRole("region", { name: "Timeline" }).press("End");
  await expect(page.getByRole("link", { name: "t9998" })).toBeInViewport();
});
