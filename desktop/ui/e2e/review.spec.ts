import { expect, type Locator, type Page } from "@playwright/test";
import { readFileSync } from "node:fs";
import { atEachSize, test, workflow } from "./crew";
import { largeChange, longNames } from "./large";
import { startLockOut, startTries } from "./scene";
import { lockOut, lockOutPrompt, shop, tries } from "./shop";

/** Goes to a file by the list of files, which on a small screen has to be opened. */
async function openFile(page: Page, path: string): Promise<Locator> {
  const opener = page.getByRole("button", { name: "List the files" });
  await expect(opener.or(page.getByRole("region", { name: "Files" }))).toBeVisible();
  if (await opener.isVisible()) await opener.click();
  await page.getByRole("region", { name: "Files" }).getByTitle(path, { exact: true }).first().click();
  const card = page.getByRole("region", { name: path, exact: true }).first();
  await expect(card.locator("header")).toBeInViewport();
  return card;
}

const changed = (within: Locator | Page): Locator => within.locator(".diff-line:is(.added, .removed) code");

atEachSize((size) => {
  test("two people review a gate: one sends comments back, and each then sees what is new to them", async ({
    crew,
    page,
    browser,
  }) => {
    test.slow();
    crew.model.scripts = { [lockOutPrompt]: lockOut };
    await crew.join("laptop");
    const run = await startLockOut(crew, crew.repository(shop));
    await crew.open(page);
    await page.getByRole("link", { name: "4 files in 1 commit" }).click();
    const colleague = await crew.invite(browser, "bo", "approver", `runs/${run}/ship/review`);

    await expect(page.getByRole("region", { name: "Agent build" })).toContainText(
      /five wrong passwords\..*now lock an account/s,
    );
    await expect(page.getByRole("region", { name: "Checks" })).toContainText("3 of 3 passed");
    await expect(page.getByRole("region", { name: "Cost" })).toContainText("$0.40");
    const lock = await openFile(page, "go.sum");
    await expect(changed(lock)).toHaveCount(0);
    await lock.getByRole("button", { name: "go.sum" }).click();
    await expect(changed(lock)).toContainText("x/time");

    const login = await openFile(page, "auth/login.go");
    await expect(login.locator(".hljs-keyword").first()).toHaveText("func");
    await expect(login.locator(".added mark").first()).toContainText("s.throttle.fail");
    if (size === "phone") {
      const lines = login.locator(".lines");
      const overflows = (): Promise<boolean> => lines.evaluate((e) => e.scrollWidth > e.clientWidth);
      expect(await overflows()).toBe(false);
      await page.getByRole("button", { name: "Wrap lines" }).click();
      await expect.poll(overflows).toBe(true);
    } else {
      await page.getByRole("button", { name: "Split view" }).click();
      await expect(login.locator(".diff-pair:has(.removed) code")).toContainText([
        "nil, ErrWrongPassword",
        "throttle.fail",
      ]);
    }
    await login.getByRole("button", { name: "Comment on removed line 20" }).click();
    await page.getByRole("textbox", { name: "Comment" }).fill("Keep this error");
    await login.getByRole("checkbox", { name: "Viewed" }).check();
    await expect(changed(login)).toHaveCount(0);
    const throttle = await openFile(page, "auth/throttle.go");
    await throttle.getByRole("button", { name: "Comment on line 5" }).click();
    await page.getByRole("textbox", { name: "Comment" }).fill("Make it three");

    await (await openFile(colleague, "auth/throttle.go")).getByRole("button", { name: "Comment on line 5" }).click();
    await colleague.getByRole("textbox", { name: "Comment" }).fill("Too many");

    await page.reload();
    await expect(throttle.getByText("Make it three")).toBeInViewport();
    await throttle.getByRole("checkbox", { name: "Viewed" }).check();
    // The gate's card does not send the work back without the comments.
    await page.goto(`${crew.url}/#/`);
    await page.getByLabel("Reason for denying").fill("Nearly there.");
    await page.getByRole("button", { name: "Request changes" }).click();
    await expect(page.getByText("2 comments")).toBeVisible();
    await page.getByRole("button", { name: "Request changes" }).click();
    await expect(page.getByLabel("Anything else?")).toHaveValue("Nearly there.");
    await page.getByRole("button", { name: "Send to the agent" }).dblclick();
    await expect
      .poll(() => crew.model.heard)
      .toMatch(
        /Nearly there\..*login.go:23: On the removed line `return nil, ErrWrongPassword`: Keep this error.*throttle.go:5: Make it three/,
      );

    // The colleague's page stays on what they were reading, and has nothing that would allow the new version unseen.
    await expect(colleague.getByText("Changes requested by admin")).toBeVisible();
    await expect(colleague.getByRole("button", { name: "Open the new version" })).toBeVisible();
    await expect(colleague.getByRole("button", { name: "Allow" })).toHaveCount(0);
    await colleague.getByRole("button", { name: "Open the new version" }).click();
    await expect(colleague.getByLabel("Compare").getByRole("option")).toHaveText(["All changes", "Since version 1"]);
    // Their comment is on a file that has changed since, so it goes with its line's text and not its number.
    await colleague.getByRole("button", { name: "Request changes" }).click();
    await expect(colleague.getByRole("list", { name: "Comments" })).toHaveText(
      "auth/throttle.goOn the line `const maxFailures = 5`: Too many",
    );
    await colleague.getByRole("button", { name: "Delete the comment" }).click();
    await colleague.keyboard.press("Escape");

    await page.getByRole("button", { name: "Open the new version" }).click();
    await expect((await openFile(page, "auth/login.go")).getByRole("checkbox")).toBeChecked();
    await expect((await openFile(page, "auth/throttle.go")).getByRole("checkbox")).not.toBeChecked();
    await expect(throttle.getByText("new", { exact: true })).toBeVisible();
    await page.getByLabel("Compare").selectOption({ label: "Since your last review" });
    await expect(changed(page)).toHaveText(["const maxFailures = 5", "const maxFailures = 3"]);

    await colleague.getByRole("button", { name: "Allow" }).click();
    await expect(page.getByText("Allowed by bo")).toBeVisible();
    await crew.axcrew("wait", run);
  });

  test("a gate's card and its review count files alike, and the filter has an address", async ({ crew, page }) => {
    await crew.join("laptop");
    await longNames(crew);
    await crew.open(page);
    await page.getByRole("link", { name: "1 file in 2 commits" }).click();
    await expect(page.getByRole("button", { name: "1 file", exact: true })).toBeVisible();
    await expect(changed(page)).toContainText(["reconcile(", "hunter2"]);

    if (size !== "desktop") await page.getByRole("button", { name: "List the files" }).click();
    await page.getByLabel("Filter files").fill("hunter");
    await expect(page).toHaveURL(/filter=hunter/);
    await page.reload();
    await expect(changed(page)).toHaveText(["password = hunter2"]);
    await page.getByRole("button", { name: "Clear the filter" }).click();
    await expect(changed(page)).toContainText(["reconcile(", "hunter2"]);
  });

  test("a finished task takes comments as a reply, and tries are compared", async ({ crew, page }) => {
    crew.model.scripts = { ...tries, [lockOutPrompt]: lockOut };
    await crew.join("laptop");
    const repository = crew.repository(shop);
    const run = await crew.submit(workflow("do", `- {name: do, prompt: "${lockOutPrompt}"}`), "--repo", repository);
    await crew.open(page, `runs/${run}`);
    await page.getByRole("link", { name: "Review" }).click();
    await expect(page.getByText("Nothing has checked this work")).toBeVisible();
    await (await openFile(page, "auth/throttle.go")).getByRole("button", { name: "Comment on the file" }).click();
    await page.keyboard.type("Make it three");
    await page.getByRole("button", { name: "Request changes" }).click();
    await page.getByRole("button", { name: "Send to the agent" }).click();
    await expect.poll(() => crew.model.heard).toContain("auth/throttle.go: Make it three");
    await page.getByLabel("Compare").selectOption({ label: "Since your last review" });
    await expect(changed(page)).toHaveText(["const maxFailures = 5", "const maxFailures = 3"]);

    await page.goto(`${crew.url}/#/runs/${await startTries(crew, repository)}/keep/review`);
    const rivals = page.getByRole("region", { name: "Agents of try" }).getByRole("listitem");
    await expect(rivals).toContainText([
      /try-smallest.*ten times/,
      /try-clearest.*Chosen.*\+1 −1.*\$0.20/,
      /try-fastest/,
    ]);
    await expect(page.getByRole("region", { name: "Agent judge" })).toContainText("removes the race");
    await expect(changed(await openFile(page, "auth/login_test.go"))).toContainText(["Sleep(50 ", "Ready()"]);
    await rivals.last().getByRole("link", { name: "Compare with try-clearest" }).click();
    await expect(changed(await openFile(page, "auth/login_test.go"))).toContainText(["Ready()", "s.Ping"]);
  });
});

test("of 500 files and 50,000 lines, only what is in view is drawn, and keys reach all of it @long", async ({
  crew,
  page,
}) => {
  await crew.join("laptop");
  await crew.open(page, `runs/${await largeChange(crew)}/gate/review`);
  await expect(page.getByText("500 files")).toBeVisible();
  await page.keyboard.type("jjv");
  await expect(page.getByText("1 viewed")).toBeVisible();
  await expect(page).toHaveURL(/file=pkg10%2Ffile101.go/);
  await page.keyboard.type("/file599");
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "file599.go" }).first().click();
  await page.getByLabel("Filter files").clear();
  await page.reload();
  await expect(page.getByRole("region", { name: "pkg59/file599.go" }).locator("header")).toBeInViewport();
  expect(await page.locator("*").count()).toBeLessThan(5000);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Download the diff" }).click(),
  ]);
  expect(readFileSync(await download.path(), "utf8").match(/^diff --git/gm)).toHaveLength(500);
});

test("a gate's change that is too large to fetch at once is read file by file @long", async ({ crew, page }) => {
  await crew.join("laptop");
  const tasks = `- {name: edit, run: "seq -f '%0200g' 170000 > data; rm notes; mkdir notes; echo new > notes/notes"}\n- {name: gate, needs: [edit], approval: Go?}`;
  await crew.open(
    page,
    `runs/${await crew.submit(workflow("huge", tasks), "--repo", crew.repository({ notes: "old\n" }))}/gate/review`,
  );
  const notes = page.getByRole("region", { name: "notes", exact: true });
  await notes.getByRole("button", { name: "Show this file" }).click({ timeout: 60_000 });
  await expect(changed(notes)).toHaveText(["old"]); // and not the file in the folder that has its name now
  await expect(page.getByRole("region", { name: "data" })).toContainText("+170,000");
});
