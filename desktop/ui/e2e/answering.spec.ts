import { expect, type Locator, type Page } from "@playwright/test";
import { phone, test, workflow, type Crew } from "./crew";

const gates = (n: number): string =>
  workflow(
    "gates",
    Array.from({ length: n }, (_, i) => `- {name: g${i}, approval: Gate ${i}?, run: "true"}`).join("\n"),
  );

/** Returns how each approval that has ended did, by its ID. */
async function decided(crew: Crew): Promise<Record<string, string>> {
  const all: Array<{ request_id: string; status: string }> = JSON.parse(
    await crew.axcrew("get", "approvals", "--all", "-o", "json"),
  );
  return Object.fromEntries(all.filter((a) => a.status !== "pending").map((a) => [a.request_id, a.status]));
}

const idOf = async (card: Locator): Promise<string> => (await card.getAttribute("id")) ?? "";

async function steady(page: Page): Promise<void> {
  await expect(page.getByRole("article").first()).toBeVisible();
  await expect(page.locator("[data-overtaken=false] [aria-disabled=true]")).toHaveCount(0);
}

test("a card that a colleague answers stays, and takes the keys and taps that were meant for it", async ({
  crew,
  page,
}) => {
  await crew.submit(gates(3));
  await crew.open(page);
  await steady(page);
  const card = page.getByRole("article").first();
  const [id, allow] = [await idOf(card), await card.getByRole("button", { name: "Allow" }).boundingBox()];
  await page.keyboard.type("jrnot ");
  await crew.axcrew("approve", id);
  await expect(card).toContainText("Allowed by admin");
  await page.keyboard.type("today, and that is that");
  await expect(card.getByRole("textbox")).toHaveValue("not today, and that is that");

  await page.keyboard.press("Escape");
  await page.keyboard.type("ad");
  await page.mouse.click((allow?.x ?? 0) + 10, (allow?.y ?? 0) + 10);
  await expect(page.getByText("already settled")).toBeVisible();
  expect(await decided(crew)).toEqual({ [id]: "allowed" });
});

test("keys act only on a card that the person has chosen and can see", async ({ crew, page }) => {
  await crew.submit(gates(12));
  await crew.open(page);
  await steady(page);
  await page.keyboard.type("ajjjjjjj");
  const seventh = await idOf(page.getByRole("article").nth(6));
  await page.keyboard.press("Shift+A");
  await expect(page.getByRole("article")).toHaveCount(11);
  await steady(page);
  await page.keyboard.type("aj");
  await page.getByRole("article").first().scrollIntoViewIfNeeded();
  await page.keyboard.press("a");
  await expect(page.getByText("out of view")).toBeVisible();
  await page.keyboard.type("just a word");
  expect(await decided(crew)).toEqual({ [seventh]: "allowed" });
});

test("words typed at a question are its answer", async ({ crew, page }) => {
  crew.model.scripts = { Ask: [{ call: ["ask_user", { question: "What next?" }] }] };
  await crew.join("laptop");
  await crew.submit(workflow("ask", "- {name: agent, prompt: Ask}"));
  await crew.open(page);
  await steady(page);
  await page.keyboard.type("just add a cache\n");
  await expect.poll(() => crew.model.heard).toContain("just add a cache");
});

test("an agent's next request does not take the tap for one that a colleague has answered", async ({ crew, page }) => {
  crew.model.scripts = { Run: ["one", "two"].map((word) => ({ call: ["shell", { command: `echo ${word}` }] })) };
  await crew.join("laptop");
  const run = await crew.submit(workflow("run", "- {name: agent, prompt: Run, permissions: {shell: ask}}"));
  await page.clock.install();
  await crew.open(page, `runs/${run}/agent`);
  await steady(page);
  const id = await idOf(page.getByRole("article"));
  await page.clock.pauseAt(Date.now() + 5000);
  await crew.axcrew("approve", id);
  const next = page.getByRole("article").filter({ hasText: "echo two" });
  await expect.poll(() => page.clock.runFor(50).then(() => next.count()), { intervals: [250] }).toBe(1);
  await page.clock.runFor(700);
  await next.getByRole("button", { name: "Allow once" }).dispatchEvent("click");
  await page.clock.resume();
  await expect(page.getByText("Nothing was decided")).toBeVisible();
  await expect(page.locator(`#${id}`)).toContainText("Allowed by admin");
  expect(await decided(crew)).toEqual({ [id]: "allowed" });
});

test("all of a gate can be read on its task's page @long", async ({ crew, page }) => {
  await crew.join("laptop");
  const script = Array.from({ length: 60 }, (_, i) => `echo step ${i}`).join("\\n");
  const tasks = `- {name: edit, run: "seq 90000 > lock; echo rows > data; git add .; git commit -qm Look; rm data"}
- {name: gate, needs: [edit], approval: Go?, env: {LAST: line}, run: "${script}"}`;
  const run = await crew.submit(workflow("long", tasks), "--repo", crew.repository({ notes: "old\n" }));
  for (const viewport of [{ width: 1360, height: 860 }, phone]) {
    await page.setViewportSize(viewport);
    await crew.open(page, `runs/${run}/gate`);
    await expect(page.getByRole("list", { name: "Files" })).toContainText(
      /data.*only in an earlier commit.*lock.*\+90,000/,
    );
    const clipped = (all: Element[]): number => all.filter((e) => e.scrollHeight > e.clientHeight + 1).length;
    expect(await page.locator(".approval, .approval .listing").evaluateAll(clipped)).toBe(0);
    await page.locator(".sheet").hover({ position: { x: 4, y: 4 } });
    await page.mouse.wheel(0, 10_000);
    await expect(page.getByRole("button", { name: "Allow" })).toBeInViewport();
  }
  await page.getByRole("link", { name: "lock" }).click();
  await expect(page.getByRole("region", { name: "lock" })).toContainText("+90,000");
  await page.getByRole("region", { name: "Review" }).press("End");
  await expect(page.getByRole("region", { name: "lock" }).locator("code").last()).toHaveText("90000");
});

test("on a phone a gate's buttons are on the first screen, and its review is plainly labelled", async ({
  crew,
  page,
}) => {
  await crew.join("laptop");
  const tasks = `- {name: edit, run: "seq 40 > notes"}
- {name: review, needs: [edit], approval: Keep it?}
- {name: ship, needs: [review], approval: Ship it?, run: "true"}`;
  const run = await crew.submit(workflow("kept", tasks), "--repo", crew.repository({ notes: "old\n" }));
  await page.setViewportSize(phone);
  await crew.open(page);
  const card = page.getByRole("article");
  await expect(card.getByRole("heading", { name: "Keep it?" })).toBeInViewport();
  await expect(card.getByRole("button", { name: "Allow" })).toBeInViewport({ ratio: 0.99 });
  await expect(card).not.toContainText("before it starts");

  await card.getByRole("link", { name: "notes" }).click();
  await expect(page.getByRole("region", { name: "notes" }).getByText("Viewed")).toBeVisible();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Review");
  await expect(page.getByRole("link", { name: "kept / review" })).toBeVisible();
  await page.getByRole("button", { name: "Allow" }).click();
  await expect(page.getByText("Allowed by admin")).toBeVisible();

  await page.goto(`${crew.url}/#/runs/${run}/ship`);
  await expect(card).toContainText("before it starts");
  await page.goto(`${crew.url}/#/runs/${run}/edit/review`);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Review of edit");
});

test("a typed parameter outlasts an edit to the file", async ({ crew, page }) => {
  await crew.open(page, "runs/new");
  await page.getByRole("radio", { name: "file" }).check();
  const file = workflow("greet", "- {name: gate, approval: ok}", "params: {who: world}");
  const editor = page.getByRole("textbox", { name: "Workflow file" });
  await editor.fill(file);
  await page.getByRole("textbox", { name: "who" }).fill("crew");
  await editor.fill(`${file}    - {name: `);
  await expect(page.getByRole("list", { name: "Problems" })).toBeVisible();
  await editor.fill(file);
  await expect(page.getByRole("textbox", { name: "who" })).toHaveValue("crew");
});

test("one task runs again alone, and its earlier attempt shows as it ended", async ({ crew, page }) => {
  await crew.join("laptop");
  const tasks = `- {name: flaky, run: 'echo "try=number $AX_ATTEMPT" > $AX_OUTPUT; test $AX_ATTEMPT = 2 || exit 7'}
- {name: other, run: "false"}`;
  const run = await crew.submit(workflow("again", tasks));
  await expect(crew.axcrew("wait", run)).rejects.toThrow();
  await crew.open(page, `runs/${run}/flaky`);
  await page.getByRole("button", { name: "Run again" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Run again" }).click();
  const panel = page.getByRole("region", { name: "Task flaky" });
  await expect(panel.locator("header")).toContainText("Completed");
  expect(JSON.parse(await crew.axcrew("get", "task", `${run}/other`, "-o", "json")).attempt).toBe(1);

  await page.getByRole("combobox", { name: "Attempt" }).selectOption("1");
  await page.getByRole("radio", { name: "details" }).check();
  await expect(panel.locator("> header")).toContainText("Failed");
  await expect(panel.locator(".sheet")).toContainText(/Exit code7.*number 1/);
});
