import { expect } from "@playwright/test";
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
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

const greeting = workflow(
  "greet",
  `- {name: say, env: {WHO: "\${{ params.who }}", HOW: "\${{ params.how }}"}, run: 'echo "$HOW, $WHO"'}`,
  "params: {how: Hello, who: {description: Whom to greet}}",
);

test("a saved workflow and a pasted one each start with their parameters", async ({ crew, page }) => {
  await crew.join("laptop");
  await crew.open(page, "runs/new");
  await page.getByRole("radio", { name: "saved" }).check();
  await expect(page.getByText("No workflow is saved yet")).toBeVisible();
  await crew.axcrew("apply", "-f", crew.write("greet.yaml", greeting));
  await page.getByLabel("who (required)").fill("a=b, & $(c)");
  await page.getByRole("button", { name: "Start run" }).click();
  await expect(page.getByRole("region", { name: "Log" })).toHaveText("1Hello, a=b, & $(c)");

  await page.getByRole("link", { name: "New run" }).click();
  await page.getByRole("radio", { name: "file" }).check();
  await page.getByRole("textbox", { name: "Workflow file" }).fill(greeting);
  await page.getByLabel("who (required)").fill("crew");
  await page.getByRole("textbox", { name: "how", exact: true }).fill("Hi");
  await page.getByRole("button", { name: "Start run" }).click();
  await expect(page.getByRole("region", { name: "Log" })).toHaveText("1Hi, crew");
});

test("Ctrl+Enter in a parameter starts no run while Start is disabled", async ({ crew, page }) => {
  await crew.axcrew("apply", "-f", crew.write("greet.yaml", greeting));
  const repositories = new EventEmitter();
  const released = once(repositories, "release");
  await page.route("**/api/repositories*", (route) => released.then(() => route.continue()));
  await crew.open(page, "runs/new");
  await page.getByRole("radio", { name: "saved" }).check();
  const [who, start] = [page.getByLabel("who (required)"), page.getByRole("button", { name: "Start run" })];
  await who.fill("early");
  await expect(start).toBeDisabled();
  await who.press("Control+Enter");

  repositories.emit("release");
  await expect(start).toBeEnabled();
  await who.fill("ready");
  await who.press("Control+Enter");
  await expect(page.getByRole("region", { name: "Task say" })).toBeVisible();
  await expect(page.getByText("who=ready")).toBeVisible();
  expect(JSON.parse(await crew.axcrew("get", "runs", "-o", "json"))).toHaveLength(1);
});

test("a log's search has an address, which opens at the first match", async ({ crew, page }) => {
  await crew.join("laptop");
  const run = await crew.submit(workflow("count", `- {name: count, run: "seq -f 'is %g ok? a&b' 900"}`));
  await crew.axcrew("wait", run);
  await crew.open(page, `runs/${run}/count`);
  const search = page.getByLabel("Search the log");
  await search.pressSequentially("50 ok? a&b");
  await expect(page).toHaveURL(/\?q=50\+ok%3F\+a%26b$/);
  await page.reload();
  await expect(search).toHaveValue("50 ok? a&b");
  await expect(page.getByText("1 of 9")).toBeVisible();
  await expect(page.getByText("is 50 ok")).toBeInViewport();
  await search.press("Shift+Enter");
  await expect(page.getByText("is 850 ok")).toBeInViewport();

  await page.goto(`${crew.url}/#/runs/${run}/count?q=333`);
  await expect(page.getByText("1 of 1")).toBeVisible();
  await expect(page.getByText("is 333 ok")).toBeInViewport();
  await search.clear();
  await expect(page).toHaveURL(/count$/);
});

test("a suspended task is resumed, and an ended one is run again", async ({ crew, page }) => {
  await crew.join("laptop");
  const run = await crew.submit(
    workflow("nap", "- {name: nap, run: 'test -e woke || { touch woke; echo asleep; sleep 600; }'}"),
  );
  await crew.open(page, `runs/${run}/nap`);
  await expect(page.getByText("asleep")).toBeVisible();
  await crew.axcrew("suspend", `${run}/nap`);
  await page.getByRole("button", { name: "Resume" }).click();
  await page.getByRole("button", { name: "Run again" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Run again" }).click();
  await expect(page.getByRole("combobox", { name: "Attempt" })).toHaveValue("2");
});

test("an agent's browser shows beside its conversation @long", async ({ crew, page }) => {
  const site = createServer((_, response) => response.setHeader("Content-Type", "text/html").end("<h1>The shop</h1>"));
  await once(site.listen(0, "127.0.0.1").unref(), "listening");
  const host = `127.0.0.1:${(site.address() as AddressInfo).port}`;
  crew.model.scripts = { Look: [{ call: ["browser", { operation: "open", url: `http://${host}/` }] }] };
  await crew.join("laptop", { config: `crew: {egress: ["${host}"]}` });
  const run = await crew.submit(workflow("look", `- {name: look, prompt: Look, egress: ["${host}"]}`));
  await crew.open(page, `runs/${run}/look`);
  await page.getByRole("button", { name: "Allow once" }).click();
  const browser = page.getByRole("region", { name: "Browser" });
  await expect(browser).toContainText(host, { timeout: 60_000 });
  await expect(browser.getByRole("img")).toHaveJSProperty("naturalWidth", 1280);
  await expect.poll(() => crew.model.heard).toContain("The shop");
});
