import { expect } from "@playwright/test";
import { test, workflow } from "./crew";
import { serveForge } from "./forge";

const nightly = `${workflow("upgrade", "- {name: join}")}
---
{apiVersion: ax.io/v1alpha1, kind: Schedule, metadata: {name: nightly}, spec: {cron: "30 2 29 2 *", workflow: upgrade}}
`;

test("a schedule is paused and run by hand, and shows its history", async ({ crew, page }) => {
  await crew.open(page, "schedules");
  await expect(page.getByText("No schedules yet")).toBeVisible();
  await crew.axcrew("apply", "-f", crew.write("nightly.yaml", nightly));
  await page.getByRole("button", { name: "Pause" }).dblclick({ delay: 80 });
  await expect(page.getByRole("button", { name: "Resume" })).toBeVisible();
  await page.getByRole("button", { name: "Run now" }).click();
  await expect(page).toHaveURL(/runs\/run_/);
  await page.getByRole("link", { name: "Schedules" }).click();
  await expect(page.getByRole("list", { name: "History" })).toContainText("completed Run by admin");
  await expect(page.getByText("Paused")).toBeVisible();
  await crew.axcrew("delete", "workflow", "upgrade");
  await expect(page.getByText("Its workflow, upgrade, is not saved")).toBeVisible();
});

test("a notification's link puts its approval first", async ({ crew, page }) => {
  await crew.submit(workflow("earlier", "- {name: gate, approval: Earlier?}"));
  await crew.submit(workflow("later", "- {name: gate, approval: Later?}"));
  const [, later] = JSON.parse(await crew.axcrew("get", "approvals", "-o", "json")) as Array<{ request_id: string }>;
  await crew.open(page, `?approval=${later?.request_id}`);
  await expect(page.getByRole("article").first()).toContainText("Later?");
});

test("a trigger shows what it lacks, and then each event as it comes", async ({ crew, page }) => {
  const { repo, branches, connect } = await serveForge();
  const trigger = `${workflow("ci", "- {name: join}")}
---
{apiVersion: ax.io/v1alpha1, kind: Trigger, metadata: {name: app}, spec: {repo: "${repo}", forge: github, on: push, branches: main, workflow: ci, poll: 1s}}`;
  await crew.open(page, "schedules");
  await crew.axcrew("apply", "-f", crew.write("trigger.yaml", trigger));
  await expect(page.getByText("axcrew trigger token app")).toBeVisible();
  await connect(crew, "app");
  branches.push("<b>side</b>", "main");
  await expect(page.getByRole("listitem").filter({ hasText: "Push main" })).toContainText("completed");
  await expect(page.getByText("<b>side</b> is not among its branches")).toBeVisible();
});
