import { expect } from "@playwright/test";
import { phone, test, workflow } from "./crew";

test("sign in, start a run, approve on a phone across a gateway restart, and see it finish", async ({
  crew,
  page,
  browser,
}) => {
  await page.goto(crew.link);
  await page.getByRole("link", { name: "Pair your first device" }).click();
  expect(page.url()).not.toContain("signin");
  await page.getByRole("button", { name: "Pair a device" }).click();
  await page.getByLabel("Labels").fill("gpu=yes");
  await page.getByRole("button", { name: "Create a code" }).click();
  await crew.join("laptop", { code: (await page.getByText("ax crew pair").innerText()).split(" ").at(-1) });
  await expect(page.getByText("laptop is online")).toBeVisible();
  await page.getByRole("button", { name: "Done" }).click();
  await expect(page.getByRole("row", { name: "laptop" })).toContainText("gpu=yes");

  await page.getByRole("link", { name: "Settings" }).click();
  await page.getByRole("button", { name: "Show QR code" }).click();
  const handset = await (await browser.newContext({ viewport: phone, isMobile: true, hasTouch: true })).newPage();
  await handset.goto(await page.getByText("/#/signin/").innerText());
  await expect(handset.getByText("Nothing is waiting")).toBeVisible();
  await page.getByRole("button", { name: "Close" }).click();

  await page.keyboard.press("n");
  await page.getByRole("radio", { name: "file" }).check();
  const editor = page.getByRole("textbox", { name: "Workflow file" });
  const file = workflow(
    "ship",
    "- {name: build, run: echo built}\n- {name: release, needs: [build], approval: 'Ship it?', run: echo shipped}",
  );
  await editor.fill(file.replace("[build]", "[biuld]"));
  await expect(page.getByRole("list", { name: "Problems" })).toContainText('Did you mean "build"?');
  await editor.fill(file);
  await page.getByRole("button", { name: "Start run" }).click();
  await page.getByRole("link", { name: "waiting release" }).click();
  await expect(handset.getByRole("article", { name: "Ship it?" })).toContainText("echo shipped");

  await crew.kill();
  await expect(page.getByText("Reconnecting")).toBeVisible();
  await expect(handset.getByText("Reconnecting")).toBeVisible();
  await crew.up();
  await expect(handset.getByText("Reconnecting")).toBeHidden();
  await handset.getByRole("button", { name: "Allow" }).tap();
  await expect(handset.getByText("Allowed by admin")).toBeVisible();
  await expect(page.getByRole("region", { name: "Log" })).toHaveText("1shipped");
  await expect(page.locator(".page-head")).toContainText("Completed");
});

test("a shortcut waits while a dialog is open, and works from the moment that it closes", async ({ crew, page }) => {
  await crew.open(page, "settings");
  await page.getByRole("button", { name: "Show QR code" }).click();
  await page.keyboard.press("2");
  await expect(page).toHaveURL(/settings/);
  // A browser tells of the closing a frame later, which on a busy machine is after the next key.
  await page.getByRole("button", { name: "Close" }).evaluate((close: HTMLElement) => {
    close.click();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "n", bubbles: true }));
  });
  await expect(page).toHaveURL(/runs\/new/);
});

test("a log resumes from its cursor, with each line once", async ({ crew, page }) => {
  await crew.join("laptop");
  const run = await crew.submit(
    workflow("count", "- {name: count, run: 'for i in $(seq 12); do echo line $i; sleep 0.2; done'}"),
  );
  await crew.open(page, `runs/${run}/count`);
  const lines = page.getByRole("region", { name: "Log" }).locator(".line > :last-child");
  await expect(lines.first()).toBeVisible();
  await crew.kill();
  await crew.up();
  await expect(lines).toHaveText(Array.from({ length: 12 }, (_, i) => `line ${i + 1}`));
});

test("what a task or a model wrote stays text, and nothing in an approval is hidden", async ({ crew, page }) => {
  const markup = "<img src=x id=made><b id=made>bold</b><script>document.title=1</script>";
  crew.model.scripts = {
    write: [{ text: markup, call: ["shell", { command: "echo safe\u202e\u200b\u200b\u001b[2K\rtxt" }] }],
  };
  await crew.join("laptop");
  const run = await crew.submit(
    workflow(
      "markup",
      `- {name: print, run: "printf '\\\\033[31m%s\\\\033[0m' '${markup}'"}\n- {name: agent, prompt: write, permissions: {shell: ask}}`,
    ),
  );
  await crew.open(page, `runs/${run}/print`);
  await expect(page.getByRole("region", { name: "Log" }).getByText(markup)).toHaveCSS("color", "rgb(189, 37, 48)");
  await expect(page.locator("#made")).toHaveCount(0);
  await page.getByRole("link", { name: "waiting agent" }).click();
  await expect(page.getByRole("region", { name: "Conversation" })).toContainText(markup);
  await expect(page.getByRole("article").locator("pre")).toHaveText("echo safeU+202EU+200B×2U+001B[2KU+000Dtxt");
  await expect(page.locator("#made")).toHaveCount(0);
  const policy = (await page.request.get(crew.url)).headers()["content-security-policy"];
  expect(policy).toContain("default-src 'none'");
  expect(policy).not.toContain("unsafe");
});

test("an agent started from a prompt is steered, denied, allowed by key and answered", async ({ crew, page }) => {
  const shell = (command: string): { call: [string, object] } => ({ call: ["shell", { command }] });
  crew.model.scripts = {
    Tidy: [
      shell("echo one"),
      shell("echo two"),
      shell("echo two"),
      { call: ["ask_user", { question: "Which?", options: ["Left", "Right"] }] },
    ],
  };
  await crew.join("laptop");
  await crew.axcrew(
    "apply",
    "-f",
    crew.write("w.yaml", "{apiVersion: ax.io/v1alpha1, kind: Workspace, metadata: {name: attic}, spec: {}}"),
  );
  await crew.open(page, "runs/new");
  await page.getByRole("combobox", { name: "Repository" }).selectOption("workspace attic");
  await page.getByLabel("What should the agent do?").fill("Tidy ${{ up }}");
  await page.getByRole("combobox", { name: "Device" }).selectOption("laptop");
  await page.getByRole("button", { name: "Start run" }).click();
  await expect(page.getByRole("article")).toContainText("echo one");
  await page.getByLabel("Reply to the agent").fill("Be brief");
  await page.getByRole("button", { name: "Send" }).click();
  await expect(page.getByRole("region", { name: "Conversation" })).toContainText("admin not read yetBe brief");

  await page.keyboard.press("1");
  await expect(page.getByRole("heading", { name: "Approvals" })).toBeVisible();
  await expect(page.getByRole("button", { name: "Deny" })).toBeEnabled();
  await page.keyboard.type("jrnot that\n");
  await expect(page.getByRole("article")).toContainText("echo two");
  await expect(page.getByRole("button", { name: "Allow for task" })).toBeEnabled();
  await page.keyboard.type("jt");
  await page.getByRole("button", { name: "Right" }).click();
  await expect(page.locator(".history summary")).toContainText([
    "Answered by admin: “Right”",
    "Allowed for the task",
    "Denied by admin: “not that”",
  ]);
  await expect.poll(() => crew.model.heard).toMatch(/Tidy \${{ up }}.*not that.*"Right"/);
  expect(crew.model.heard).toContain("Be brief");
  expect(crew.model.heard).toContain("/workspace/attic");
});

test("a run is cancelled and retried", async ({ crew, page }) => {
  await crew.open(page);
  const run = await crew.submit(
    workflow("gated", "- {name: gate, approval: 'Go on?'}\n- {name: work, needs: [gate], run: 'true'}"),
  );
  await crew.axcrew("approve", (await page.getByRole("article").getAttribute("id")) ?? "");
  await page.getByRole("button", { name: "Dismiss" }).click();
  await expect(page.getByRole("article")).toBeHidden();

  await page.goto(`${crew.url}/#/runs/${run}/work`);
  await expect(page.getByText("No device is online")).toBeVisible();
  await page.getByRole("button", { name: "Cancel run" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Cancel run" }).click();
  await expect(page.locator(".page-head")).toContainText("Cancelled");
  await crew.join("laptop");
  await page.getByRole("button", { name: "Retry" }).click();
  await expect(page.locator(".page-head")).toContainText("Completed");

  await page.keyboard.press("2");
  await page.getByLabel("Status").selectOption("failed");
  await expect(page.getByText("No run matches")).toBeVisible();
  await page.getByLabel("Status").selectOption("completed");
  await expect(page.getByRole("link", { name: run })).toBeVisible();
});
