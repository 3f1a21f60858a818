import { expect } from "@playwright/test";
import { test, workflow } from "./crew";

test("tasks show as they are added, and give way to those that are made anew", async ({ crew, page }) => {
  const tasks = `- {name: plan, run: 'echo "parts=[\\"api$AX_ATTEMPT\\", \\"web\\"]" >> "$AX_OUTPUT"'}
- name: build
  needs: [plan]
  matrix: {part: "\${{ fromJSON(tasks.plan.outputs.parts) }}"}
  command: [test, "\${{ matrix.part }}", "!=", web]
  allowFailure: true`;
  const run = await crew.submit(workflow("grow", tasks));
  await crew.open(page, `runs/${run}`);
  const nodes = page.getByRole("region", { name: "Graph of tasks" }).locator(".node");
  await expect(nodes).toHaveCount(2);
  await crew.join("laptop");
  await expect(nodes).toContainText(["plan", /completed build-1api1/, /allowed to fail build-2web/, "build"]);

  await crew.axcrew("wait", run);
  await crew.axcrew("retry", run, "--from", "plan");
  await expect(nodes).toHaveText([/plan/, /build-3api2/, /build-4web/, /build/]);
  await page.getByRole("radio", { name: "timeline" }).check();
  await expect(page.getByRole("link", { name: "superseded build-2" })).toBeVisible();
});
