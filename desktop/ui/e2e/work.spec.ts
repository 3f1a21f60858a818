import { expect } from "@playwright/test";
import { readFileSync } from "node:fs";
import { test, workflow } from "./crew";

test("a gate shows the diff that it lets through, and a task has its diff and artifacts", async ({ crew, page }) => {
  await crew.join("laptop");
  const tasks = `- {name: edit, run: "echo new > notes; echo '<h1>Report</h1>' > report.html", artifacts: [report.html]}
- {name: gate, needs: [edit], approval: "Keep it?"}`;
  const run = await crew.submit(workflow("edit", tasks), "--repo", crew.repository({ notes: "old\n" }));
  await crew.open(page);
  await expect(page.getByRole("article").locator(".removed")).toHaveText("1-old");

  await page.goto(`${crew.url}/#/runs/${run}/edit`);
  await page.getByRole("radio", { name: "diff" }).check();
  await expect(page.getByRole("region", { name: "Diff" })).toContainText("+new");
  await page.getByRole("radio", { name: "artifacts" }).check();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Download" }).click(),
  ]);
  expect(download.suggestedFilename()).toBe("report.html");
  expect(readFileSync(await download.path(), "utf8")).toBe("<h1>Report</h1>\n");
});
