import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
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

test("a trigger shows what it lacks, and then each event as it comes", async ({ crew, page }) => {
  const branches: string[] = [];
  const forge = createServer((request, response) => {
    const refs = branches.map((name) => ({ ref: `refs/heads/${name}`, object: { sha: "a".repeat(40) } }));
    response.end(JSON.stringify(request.url?.includes("matching-refs") ? refs : {}));
  }).unref();
  await once(forge.listen(0, "127.0.0.1"), "listening");
  const repo = `http://127.0.0.1:${(forge.address() as AddressInfo).port}/team/app`;
  const trigger = `${workflow("ci", "- {name: join}")}
---
{apiVersion: ax.io/v1alpha1, kind: Trigger, metadata: {name: app}, spec: {repo: "${repo}", forge: github, on: push, branches: main, workflow: ci, poll: 1s}}`;
  await crew.open(page, "schedules");
  await crew.axcrew("apply", "-f", crew.write("trigger.yaml", trigger));
  await expect(page.getByText("axcrew trigger token app")).toBeVisible();
  const secret = await crew.axcrew("token", "create", "--role", "admin");
  await fetch(`${crew.url}/api/triggers/app/token`, {
    method: "PUT",
    headers: { Authorization: `Bearer ${secret}` },
    body: '{"token": "t"}',
  });
  branches.push("<b>side</b>", "main");
  await expect(page.getByRole("row").filter({ hasText: "Push main" })).toContainText("Completed");
  await expect(page.getByText("<b>side</b> is not among its branches")).toBeVisible();
});
