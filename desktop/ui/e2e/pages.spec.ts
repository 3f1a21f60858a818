import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";
import { desktop, phone, tablet, test, workflow, type Crew } from "./crew";
import { largeChange, largeRun, longNames } from "./large";
import { automate, stage } from "./scene";

/** Checks what is on the screen at each size and in both themes, and leaves a picture of each in test-results. */
async function inspect(page: Page, name: string): Promise<void> {
  for (const [size, viewport] of Object.entries({ desktop, tablet, phone })) {
    await page.setViewportSize(viewport);
    for (const colorScheme of ["light", "dark"] as const) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: `test-results/pages/${name}-${size}-${colorScheme}.png`, animations: "disabled" });
      if (size === "tablet") continue;
      const axe = new AxeBuilder({ page }).setLegacyMode();
      const { violations } = await (colorScheme === "dark" ? axe.withRules("color-contrast") : axe).analyze();
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      expect
        .soft(
          serious.map((v) => `${v.id}: ${v.nodes[0]?.html} ${v.nodes[0]?.failureSummary}`),
          `${name} ${size} ${colorScheme}`,
        )
        .toEqual([]);
    }
    const overflowing = await page
      .locator("html, .page-body, .conversation, .sheet, dialog")
      .evaluateAll((all) => all.filter((e) => e.scrollWidth > e.clientWidth).length);
    expect.soft(overflowing, `${name} scrolls sideways at ${size} size`).toBe(0);
  }
  await page.setViewportSize(desktop);
}

/** Returns ways to inspect a page once it has some text: where it is, or at another place. */
function tour(crew: Crew, page: Page) {
  async function see(name: string, text: string): Promise<void> {
    await expect(page.getByText(text).locator("visible=true").first()).toBeVisible();
    await inspect(page, name);
  }
  async function visit(name: string, place: string, text: string): Promise<void> {
    await page.goto(`${crew.url}/#/${place}`);
    await see(name, text);
  }
  return { see, visit };
}

test("every page is accessible and fits the screen @long", async ({ crew, page }) => {
  test.setTimeout(900_000);
  const { see, visit } = tour(crew, page);
  await visit("signin", "", "Sign in to AXCrew");
  await crew.open(page);
  await visit("empty", "", "Pair your first device");

  const { waiting, gated, failed, reviewed, best, wide } = await stage(crew);
  await visit("approvals", "", "Should I keep");
  await visit("runs", "runs", "rotate-keys");
  await visit("run", `runs/${waiting}`, "Now I’ll run it");
  await visit("agent", `runs/${waiting}/fix`, "Now I’ll run it");
  await visit("conversation", `runs/${reviewed}/build`, "in any 15 minutes");
  await visit("matrix", `runs/${wide}?view=graph`, "1 of 24 failed");
  await visit("unfolded", `runs/${wide}?view=graph&folds=integration-tests-against-the-staging-cluster`, "my-7");
  await visit("review", `runs/${reviewed}/ship/review`, "in any 15 minutes");
  await page.keyboard.type("js");
  await page.getByRole("button", { name: "Comment on line 15" }).first().click();
  await page.keyboard.type("Fold the name’s case first.");
  await see("split", "It is sent with");
  await page.getByRole("button", { name: "Request changes" }).click();
  await see("request", "Anything else?");
  await visit("tries", `runs/${best}/keep/review`, "Best of 3");
  await visit("spending", "spending", "By workflow");
  await automate(crew);
  await visit("schedules", "schedules", "Push main");
  await visit("silent", `runs/${gated}/build`, "It printed nothing");
  await page.getByRole("radio", { name: "diff" }).check();
  await see("diff", "VERSION");
  await page.getByRole("radio", { name: "artifacts" }).check();
  await see("artifacts", "shop.tar");
  await visit("log", `runs/${failed}/test`, "FAIL: TestExport");
  await page.getByRole("radio", { name: "timeline" }).check();
  await page.getByRole("radio", { name: "attempts" }).check();
  await see("attempts", "Attempt 1");
  await visit("prompt", "runs/new", "As you sent it");
  const params = "params: {version: {description: The tag to deploy}, region: eu-west}";
  await crew.axcrew(
    "apply",
    "-f",
    crew.write("saved.yaml", workflow("deploy", "- {name: deploy, run: 'true'}", params)),
  );
  await page.getByRole("radio", { name: "saved" }).check();
  await see("saved", "The tag to deploy");
  await page.getByRole("radio", { name: "file" }).check();
  await page
    .getByLabel("Workflow file")
    .last()
    .fill(
      "apiVersion: ax.io/v1alpha1\nkind: Workflow\nmetadata: {name: ci}\nspec:\n  tasks:\n    - name: build\n      run: make\n    - name: test\n      needs: [biuld]\n",
    );
  await see("file", "Did you mean");
  await visit("devices", "devices", "build-01");
  await page.getByRole("button", { name: "Pair a device" }).click();
  await page.getByRole("button", { name: "Create a code" }).click();
  await see("pair", "Waiting for the device");
  await visit("plugins", "plugins", "build-01");
  await visit("agents", "plugins/agents", "build-01");
  await visit("settings", "settings", "in use here");
  await visit("more", "more", "Plugins");
  await visit("join", "join/code", "Stay signed in");
});

test("so is each with long names and the largest inputs @long", async ({ crew, page }) => {
  test.setTimeout(900_000);
  const { visit } = tour(crew, page);
  await crew.join("macbook-pro-of-the-release-manager.office.example.com");
  const [run, change, named] = [await largeRun(crew), await largeChange(crew), await longNames(crew)];
  await crew.open(page);
  await visit("large-approvals", "", "500 files");
  await visit("large-runs", "runs", "rewrite");
  await visit("large-graph", `runs/${run}?view=graph`, "t1001");
  await visit("large-timeline", `runs/${run}?view=timeline`, "package-200000 ");
  await visit("large-log", `runs/${run}/print`, "package-200000 ");
  await visit("large-review", `runs/${change}/gate/review?file=pkg59%2Ffile595.go`, "defer trace");
  await visit("large-diff", `runs/${change}/edit?tab=diff`, "defer trace");
  await visit("long-run", `runs/${named.run}`, "Ship the rewritten");
  await visit("long-task", `runs/${named.run}/${named.task}?tab=details`, "macbook-pro");
  await visit("long-review", `runs/${named.run}/${named.gate}/review`, "reconcile(");
});
