import { expect } from "@playwright/test";
import { readFileSync } from "node:fs";
import { atEachSize, test, workflow } from "./crew";
import { startMatrix } from "./scene";

test("a request for more runs outlasts an event that has the list read again", async ({ crew, page }) => {
  const file = workflow("filler", "- {name: join}");
  await crew.open(page, "runs");
  await page.evaluate(async (body) => {
    const headers = { "Crew-Proof": localStorage.getItem("proof") ?? "" };
    for (let n = 0; n < 60; n++) await fetch("/api/runs", { method: "POST", headers, body });
  }, file);
  await page.reload();
  const rows = page.getByRole("list", { name: "Runs" }).getByRole("link");
  await expect(rows).toHaveCount(50);
  const unanswered = new Promise((hold) => void page.route(/\/api\/runs\?.*cursor=[^&]/, hold, { times: 1 }));
  await page.getByRole("button", { name: "Show more" }).click();
  await unanswered;
  await crew.submit(file);
  await expect(rows).toHaveCount(61);
});

atEachSize((size) => {
  test("runs are searched and filtered over all history, and going back finds the list as it was", async ({
    crew,
    page,
    browser,
  }) => {
    const oldest = await crew.submit(
      workflow("ancient", "- {name: ask, approval: Go?, prompt: Rewrite the Überweisung parser}"),
    );
    const colleague = await crew.invite(browser, "bo", "operator", "runs/new?from=file");
    await colleague.getByRole("textbox", { name: "Workflow file" }).fill(workflow("theirs", "- {name: join}"));
    await colleague.getByRole("button", { name: "Start run" }).click();
    await expect(colleague.getByRole("heading", { name: "theirs" })).toBeVisible();
    const filler = workflow("filler", "- {name: join}", "title: Chore ${{ params.n }}\n  params: {n: }");
    await colleague.evaluate(async (body) => {
      const headers = { "Crew-Proof": localStorage.getItem("proof") ?? "" };
      for (let n = 0; n < 220; n++) await fetch(`/api/runs?param=n=${n}`, { method: "POST", headers, body });
    }, filler);

    await crew.open(page, "runs");
    const rows = page.getByRole("list", { name: "Runs" }).getByRole("link");
    for (const words of ["parser überw", oldest.slice(4, 12)]) {
      await page.getByLabel("Search runs").fill(words);
      await expect(rows).toHaveText([/ancient/]);
      await page.getByLabel("Search runs").clear();
      await expect(rows).toHaveCount(50);
    }
    await expect(page.getByLabel("Workflow").getByRole("option")).toHaveText([
      "Any workflow",
      "ancient",
      "filler",
      "theirs",
    ]);
    await page.getByRole("radio", { name: "mine" }).check();
    await expect(rows).toHaveText([/ancient/]);
    await colleague.goto(`${crew.url}/#/runs?show=waiting+for+me`);
    await expect(colleague.getByRole("list", { name: "Runs" })).toContainText("ancient");
    await crew.axcrew("deny", ...(await crew.approvals(1)));
    await expect(colleague.getByText("No run matches")).toBeVisible();

    await page.getByRole("radio", { name: "all" }).check();
    await page.getByLabel("Search runs").fill("chore");
    await expect(page).toHaveURL(/q=chore/);
    await page.getByRole("button", { name: "Show more" }).click();
    const far = rows.filter({ hasText: "Chore 130" });
    for (const back of [() => page.goBack(), () => page.locator(".crumb").click()]) {
      await far.click();
      await expect(page.getByRole("heading", { name: "Chore 130" })).toBeVisible();
      await back();
      await expect(far).toBeInViewport();
      await expect(page.getByLabel("Search runs")).toHaveValue("chore");
    }
  });

  test("a graph fits, folds a matrix, zooms, and leads to what waits or has failed", async ({ crew, page }) => {
    await crew.join("laptop");
    const run = await startMatrix(crew);
    await crew.open(page, `runs/${run}?view=graph`);
    const graph = page.getByRole("region", { name: "Graph of tasks" });
    await expect(graph.getByRole("link", { name: "waiting publish" })).toBeInViewport();
    await expect(page.getByText("27/30")).toBeVisible();
    await page.getByRole("button", { name: "Fit the graph" }).click();
    await expect(graph.getByRole("link", { name: "1 of 24 failed" })).toBeInViewport();
    await expect(graph.locator(".node")).toHaveCount(7);
    for (const node of await graph.locator(".node").all()) await expect(node).toBeInViewport({ ratio: 0.99 });

    const width = async (): Promise<number> => (await graph.locator(".node").first().boundingBox())?.width ?? 0;
    const fitted = await width();
    await page.getByRole("button", { name: "Zoom in" }).click();
    await expect.poll(width).toBeGreaterThan(fitted * 1.2);
    await page.getByRole("button", { name: "Fit the graph" }).click();
    await graph.getByRole("button", { name: "Unfold integration" }).click();
    await page.reload();
    await page.getByRole("link", { name: "1 failed" }).click();
    await expect(page.getByRole("region", { name: /^Task .*my-7$/ })).toContainText("Failed");
    if (size === "phone") {
      await page.locator(".crumb").click();
    } else {
      await expect(graph.getByText("-my-7", { exact: true })).toBeInViewport({ ratio: 0.99 });
      const before = await graph.boundingBox();
      await page.getByRole("separator").press(size === "desktop" ? "ArrowLeft" : "ArrowUp");
      await expect.poll(() => graph.boundingBox()).not.toEqual(before);
    }
    await page.getByRole("link", { name: "1 waiting" }).click();
    await expect(page.getByRole("article", { name: "Publish the manual?" })).toBeVisible();
    await page.goto(`${crew.url}/#/runs/${run}/nothing`);
    await expect(page.getByText("This run has no task named “nothing”")).toBeVisible();
  });

  test("a log is wrapped, searched along its lines, and saved whole; a task in back-off says so", async ({
    crew,
    page,
  }) => {
    await crew.join("laptop");
    const script = String.raw`printf '%0600d \033[31mFAIL\033[0m: TestFar\nattempt %s\n' 0 $AX_ATTEMPT; exit 1`;
    const run = await crew.submit(workflow("wide", `- {name: print, retries: 5, run: ${JSON.stringify(script)}}`));
    await crew.open(page, `runs/${run}/print?attempt=1`);
    await expect(page.getByRole("combobox", { name: "Attempt" })).toHaveValue("1");
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("button", { name: "Download the log" }).click(),
    ]);
    expect(readFileSync(await download.path(), "utf8")).toBe(
      `${"0".repeat(600)} \x1b[31mFAIL\x1b[0m: TestFar\nattempt 1\n`,
    );
    await page.evaluate(
      () => void (navigator.clipboard.writeText = async (text) => sessionStorage.setItem("copied", text)),
    );
    await page.getByRole("button", { name: "Copy the log" }).click();
    expect(await page.evaluate(() => sessionStorage.getItem("copied"))).toBe(
      `${"0".repeat(600)} FAIL: TestFar\nattempt 1\n`,
    );

    const log = page.getByRole("region", { name: "Log" });
    for (const wrapped of size === "phone" ? [true, false] : [false, true]) {
      await expect.poll(() => log.evaluate((e) => e.scrollWidth <= e.clientWidth)).toBe(wrapped);
      await page.getByLabel("Search the log").fill("fail: test");
      await expect.poll(async () => (await log.locator("mark").allTextContents()).join("")).toBe("FAIL: Test");
      await expect(log.locator("mark").first()).toBeInViewport();
      await page.getByLabel("Search the log").clear();
      await page.getByRole("button", { name: "Wrap lines" }).click();
    }

    await page.goto(`${crew.url}/#/runs/${run}/print`);
    const panel = page.getByRole("region", { name: "Task print" });
    await expect(panel).toContainText(/Retrying.*the next starts at \d+:\d\d/s);
  });
});
