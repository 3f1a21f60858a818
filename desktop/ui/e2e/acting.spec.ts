import { expect } from "@playwright/test";
import { duration } from "../src/format";
import { atEachSize, test, workflow } from "./crew";

atEachSize((size) => {
  test("an action shows that it is under way, and happens once", async ({ crew, page, browserName }) => {
    for (let i = 0; i < 3; i++) await crew.axcrew("invite", "--role", "viewer");
    await crew.open(page, "settings");
    const withdraw = page.getByRole("button", { name: "Withdraw" });
    await withdraw.first().scrollIntoViewIfNeeded();
    const { x = 0, y = 0 } = (await withdraw.first().boundingBox()) ?? {};
    await page.mouse.click(x + 10, y + 10);
    await expect(withdraw).toHaveCount(2);
    // The next row has taken its place. Only Chromium can be told that a click is the second of two.
    if (browserName === "chromium") {
      await page.mouse.down({ clickCount: 2 });
      await page.mouse.up({ clickCount: 2 });
    }

    const held: Array<() => Promise<void>> = [];
    await page.route("**/api/tokens", (route) => void held.push(() => route.continue()));
    await page.getByRole("button", { name: "New token" }).click();
    const create = page.getByRole("button", { name: "Create token" });
    await page.getByLabel("Name").fill("   ");
    await create.click();
    await page.getByLabel("Name").fill("pipeline");
    await create.dblclick();
    await page.getByLabel("Name").press("Enter");
    await expect(create).toHaveAttribute("aria-busy", "true");
    await expect(page.getByText("Still waiting for an answer")).toBeVisible();
    expect(held).toHaveLength(1);
    await held[0]?.();
    await page.getByRole("button", { name: "Copy the token" }).click();
    await expect(page.locator(".toast:popover-open")).toBeVisible();
    expect(JSON.parse(await crew.axcrew("get", "invitations", "-o", "json"))).toHaveLength(2);

    await crew.join("laptop");
    const tasks =
      "- {name: nap, run: 'echo asleep; sleep 600'}\n- {name: clean, needs: [nap], if: always(), run: sleep 600}";
    await page.goto(`${crew.url}/#/runs/${await crew.submit(workflow("nap", tasks))}`);
    await expect(page.getByRole("link", { name: "running nap" })).toBeVisible();
    for (const [verb, state] of [
      ["Cancel run", /cancelling/i],
      ["Stop now", /cancelled/i],
    ] as const) {
      await page.getByRole("button", { name: verb }).click();
      await page.getByRole("dialog").getByRole("button", { name: verb }).dblclick();
      await expect(page.locator(".page-head")).toContainText(state);
    }
  });

  test("pairing announces only its own device and renews its code; a drained device that is away can be resumed", async ({
    crew,
    page,
  }) => {
    await page.clock.install();
    await crew.open(page, "devices");
    await page.getByRole("button", { name: "Pair a device" }).click();
    await page.getByRole("button", { name: "Create a code" }).click();
    const first = await page.getByText("ax crew pair").innerText();
    const stranger = await crew.join("stranger");
    await expect(page.locator(".devices")).toContainText("Online");
    await expect(page.getByText("Waiting for the device")).toBeVisible();
    const now = Date.now();
    await page.clock.setSystemTime(now + 11 * 60_000);
    await expect(page.getByText("The code has expired")).toBeVisible();
    await page.getByRole("button", { name: "Create a new code" }).click();
    await page.clock.setSystemTime(now);
    await expect(page.getByText("ax crew pair")).not.toHaveText(first);
    await page.getByRole("button", { name: "Close" }).click();

    await page.getByRole("button", { name: "Drain" }).click();
    await expect(page.getByRole("button", { name: "Resume" })).toBeVisible();
    stranger.kill();
    await expect(page.locator(".devices")).toContainText(/Unreachable.*Draining/);
    await expect(page.getByRole("button", { name: "Revoke" })).toBeInViewport({ ratio: 0.99 });
    await page.getByRole("button", { name: "Resume" }).press("Enter");
    await expect(page.getByRole("button", { name: "Drain" })).toBeVisible();
    if (size === "phone") await page.getByRole("link", { name: "More" }).click();
    await page.getByRole("link", { name: "Plugins" }).click();
    await expect(page.getByRole("heading", { name: "Plugins" })).toBeVisible();
  });
});

test("signing in keeps a link's target, an invitation does not quietly replace a session, and a name is one person's @long", async ({
  crew,
  page,
}) => {
  const run = await crew.submit(workflow("gated", "- {name: gate, approval: 'Go on?'}"));
  await page.goto(`${crew.url}/#/runs/${run}/gate?tab=details`);
  await expect(page.getByText("Sign in to AXCrew")).toBeVisible();
  const tab = await page.context().newPage();
  await tab.goto(crew.link);
  await expect(tab.getByRole("radio", { name: "details" })).toBeChecked();

  await tab.goto(`${crew.url}/#/join/${await crew.axcrew("invite", "--role", "viewer")}`);
  await expect(tab.getByText("This browser is signed in as admin")).toBeVisible();
  await tab.getByLabel("Your name").fill("Admin");
  await tab.getByRole("button", { name: "Join as someone else" }).click();
  await expect(tab.getByRole("alert")).toContainText("already called");
  await tab.getByRole("link", { name: "Stay signed in" }).click();
  await expect(tab.getByRole("button", { name: "Allow" })).toBeVisible();
});

test("history has the latest decision first while sixty wait, and J reaches them all @long", async ({ crew, page }) => {
  await crew.submit(
    workflow("gates", Array.from({ length: 62 }, (_, i) => `- {name: g${i}, approval: Gate ${i}?}`).join("\n")),
  );
  const [first = "", second = ""] = await crew.approvals(62);
  await crew.axcrew("deny", second);
  await crew.axcrew("approve", first);
  await crew.open(page);
  await expect(page.locator(".history summary")).toContainText(["Allowed", "Denied"]);
  await page.keyboard.type("j".repeat(60), { delay: 30 });
  await expect(page.getByRole("article").nth(59)).toBeFocused();
  await page.keyboard.press("r");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("article").nth(59)).toBeFocused();
});

test("a project is neither overwritten nor added empty, and a retried run's time leaves out its wait @long", async ({
  crew,
  page,
}) => {
  await crew.open(page, "plugins/agents");
  const dialog = page.getByRole("dialog");
  async function add(depth: string): Promise<void> {
    await dialog.getByLabel("Workflow name").fill("nightly");
    await dialog.getByLabel("Depth").fill(depth);
    await dialog.getByRole("button", { name: "Save" }).click();
  }
  await page.getByRole("button", { name: "Add a project" }).click();
  await add("");
  await expect(dialog.getByRole("alert")).toContainText("Give it a depth");
  await add("1");
  await page.getByRole("button", { name: "Add a project" }).click();
  await add("2");
  await expect(dialog.getByRole("alert")).toContainText("has limits already");

  const run = await crew.submit(workflow("gated", "- {name: gate, approval: 'Go on?'}"));
  await crew.axcrew("cancel", run);
  const describe = async (): Promise<{ started_at: string; ended_at: string; idle_ms: number }> =>
    JSON.parse(await crew.axcrew("get", "run", run, "-o", "json"));
  const cancelled = Date.parse((await describe()).ended_at);
  await page.goto(`${crew.url}/#/runs/${run}`);
  const clicked = Date.now();
  await page.getByRole("button", { name: "Retry" }).click();
  await page.getByRole("button", { name: "Allow" }).click();
  await crew.axcrew("wait", run);
  const { started_at, ended_at, idle_ms } = await describe();
  expect(idle_ms).toBeGreaterThanOrEqual(clicked - cancelled);
  await expect(page.locator(".toolbar .facts")).toContainText(
    duration(Date.parse(ended_at) - Date.parse(started_at) - idle_ms),
  );
});
