import { expect } from "@playwright/test";
import { test, workflow } from "./crew";

test("an invited viewer has no controls, and is signed out when the token is revoked", async ({
  crew,
  page,
  browser,
}) => {
  const run = await crew.submit(workflow("gated", "- {name: gate, approval: 'Go on?'}"));
  await crew.open(page, "settings");
  await page.getByRole("button", { name: "Invite a person" }).click();
  await page.getByLabel("Role").selectOption("viewer");
  await page.getByRole("button", { name: "Create invitation" }).click();
  const guest = await (await browser.newContext()).newPage();
  await guest.goto(await page.getByText("/#/join/").innerText());
  await guest.getByLabel("Your name").fill("guest");
  await guest.getByRole("button", { name: "Join" }).click();
  for (const [place, text] of Object.entries({
    "": "not answer it",
    [`runs/${run}`]: "not answer it",
    devices: "Ask an admin",
    "plugins/agents": "Global",
  })) {
    if (place) await guest.goto(`${crew.url}/#/${place}`);
    await expect(guest.getByText(text).first()).toBeVisible();
    await expect(guest.getByRole("button", { name: /Allow|Deny|Cancel|Pair|Save|Add/ })).toHaveCount(0);
  }
  await expect(guest.getByRole("link", { name: "New run" })).toHaveCount(0);

  await page.getByRole("button", { name: "Close" }).click();
  await expect(page.getByRole("list", { name: "Invitations" })).toHaveText("None is open.");
  await page
    .getByRole("listitem")
    .filter({ hasText: "Invited by admin" })
    .getByRole("button", { name: "Revoke" })
    .click();
  await page.getByRole("dialog").getByRole("button", { name: "Revoke" }).click();
  await expect(guest.getByText("Sign in to AXCrew")).toBeVisible();
});

test("a link works once, its cookie is hidden from scripts, and signing out ends it", async ({ crew, page }) => {
  await page.goto(crew.link);
  await page.getByRole("link", { name: "Settings" }).click();
  expect(await page.context().cookies()).toMatchObject([{ httpOnly: true, sameSite: "Strict" }]);
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByLabel("Or paste a link").fill(crew.link);
  await page.getByRole("button", { name: "Continue" }).click();
  await expect(page.getByRole("alert")).toContainText("has expired, or has been used");
});

test("Plugins lists each device's models, skills and MCP servers", async ({ crew, page }) => {
  crew.write("laptop/.ax/skills/release/SKILL.md", "---\ndescription: Cut a release.\n---\nTag it.\n");
  await crew.join("laptop", { config: "mcpServers: {tracker: {command: tracker-mcp}}\n" });
  await crew.join("studio");
  await crew.open(page, "plugins");
  const offers = (name: string) => page.getByRole("listitem").filter({ hasText: name }).getByRole("definition");
  await expect(offers("laptop")).toHaveText(["test/scripted", "release", "tracker"]);
  await expect(offers("studio")).toHaveText(["test/scripted", "None", "None"]);
});

test("the gateway's own token says what it is, and cannot be revoked", async ({ crew, page }) => {
  await crew.open(page, "settings");
  const row = page.getByRole("listitem").filter({ hasText: "the gateway’s own" });
  await expect(row).toHaveCount(1);
  await expect(row.getByRole("button")).toHaveCount(0);
});

test("an admin limits subagents, makes a token, and drains and revokes a device", async ({ crew, page }) => {
  await crew.join("laptop");
  await crew.open(page, "plugins");
  await page.getByRole("link", { name: "Subagent limits" }).click();
  await page.getByLabel("Depth").fill("0");
  await page.getByRole("button", { name: "Save" }).click();
  await page.getByRole("button", { name: "Add a project" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Workflow name").fill("nightly");
  await dialog.getByLabel("Concurrency").fill("2");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(dialog).toBeHidden();
  await page.reload();
  await expect(page.getByLabel("Depth").first()).toHaveValue("0");
  await expect(page.getByLabel("Concurrency").nth(1)).toHaveValue("2");

  await page.getByRole("link", { name: "Settings" }).click();
  await page.getByRole("button", { name: "New token" }).click();
  await dialog.getByLabel("Name").fill("pipeline");
  await dialog.getByRole("button", { name: "Create token" }).click();
  const headers = { Authorization: `Bearer ${await dialog.getByText("eyJ").innerText()}` };
  expect(await (await fetch(`${crew.url}/api/status`, { headers })).json()).toMatchObject({
    you: { name: "pipeline", role: "ci" },
  });

  await page.goto(`${crew.url}/#/devices`);
  await page.getByRole("button", { name: "Drain" }).click();
  await expect(page.getByRole("row", { name: "laptop" })).toContainText("Draining");
  await page.getByRole("button", { name: "Revoke" }).click();
  await dialog.getByRole("button", { name: "Revoke" }).click();
  await expect(page.getByRole("row", { name: "laptop" })).toContainText("Revoked");
});

test("the web app can be installed, shows a pushed approval, and opens while the gateway is away", async ({
  crew,
  page,
  context,
}) => {
  await context.grantPermissions(["notifications"]);
  await crew.open(page);
  await page.evaluate(() => navigator.serviceWorker.ready);
  const devtools = await context.newCDPSession(page);
  const { installabilityErrors } = await devtools.send("Page.getInstallabilityErrors");
  expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);

  const registrationId = new Promise<string>((found) =>
    devtools.on(
      "ServiceWorker.workerRegistrationUpdated",
      ({ registrations: [first] }) => first && found(first.registrationId),
    ),
  );
  await devtools.send("ServiceWorker.enable");
  const data = JSON.stringify({ request_id: "req_1", title: "Approval needed", body: "ship / gate: Ship it?" });
  const shown = async (): Promise<string[]> => {
    await devtools.send("ServiceWorker.deliverPushMessage", {
      origin: crew.url,
      registrationId: await registrationId,
      data,
    });
    return page.evaluate(async () =>
      (await (await navigator.serviceWorker.ready).getNotifications()).map((n) => n.body),
    );
  };
  await expect.poll(shown).toEqual(["ship / gate: Ship it?"]);

  await crew.kill();
  await page.reload();
  await expect(page.getByText("Reconnecting")).toBeVisible();
  await crew.up();
  await expect(page.getByText("Nothing is waiting")).toBeVisible();
});

test("over the gateway's own certificate the dashboard works, and says why notifications do not", async ({
  crew,
  browser,
}) => {
  await crew.kill();
  await crew.up("--url", crew.url.replace("http:", "https:"));
  const page = await (await browser.newContext({ ignoreHTTPSErrors: true })).newPage();
  await crew.open(page);
  expect(await page.context().cookies()).toMatchObject([{ secure: true }]);
  await crew.submit(workflow("gated", "- {name: gate, approval: 'Go on?'}"));
  await page.getByRole("button", { name: "Allow" }).click();
  await expect(page.getByText("Allowed by admin")).toBeVisible();
  await page.getByRole("link", { name: "Settings" }).click();
  await expect(page.getByText("need a certificate that this browser trusts")).toBeVisible();
});
