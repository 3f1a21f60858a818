import { expect } from "@playwright/test";
import { test, workflow } from "./crew";

const nightly = `${workflow("upgrade", "- {name: join}")}
---
{apiVersion: ax.io/v1alpha1, kind: Schedule, metadata: {name: nightly}, spec: {cron: "30 2 29 2 *", workflow: upgrade}}
`;

test("a schedule is paused and run by hand, and shows its history", async ({ crew, page }) => {
  await crew.open(page, "schedules");
  await expect(page.getByText("No schedules yet")).toBeVisible();
  await crew.axcrew("apply", "-f", crew.write("nightly.yaml", nightly));
  await page.getByRole("button", { name: "Pause" }).click();
  await expect(page.getByRole("button", { name: "Resume" })).toBeVisible();
  await page.getByRole("button", { name: "Run now" }).click();
  await expect(page).toHaveURL(/runs\/run_/);
  await page.getByRole("link", { name: "Schedules" }).click();
  await expect(page.getByRole("row").last()).toContainText("Completed");
});

test("a notification's link puts its approval first", async ({ crew, page }) => {
  await crew.submit(workflow("earlier", "- {name: gate, approval: Earlier?}"));
  await crew.submit(workflow("later", "- {name: gate, approval: Later?}"));
  const [, later] = JSON.parse(await crew.axcrew("get", "approvals", "-o", "json")) as Array<{ request_id: string }>;
  await crew.open(page, `?approval=${later?.request_id}`);
  await expect(page.getByRole("article").first()).toContainText("Later?");
});
