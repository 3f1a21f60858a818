import { expect, type Locator, type Route } from "@playwright/test";
import type { Reply } from "./model";
import { test, workflow } from "./crew";

const turn = (word: string): Reply[] => [
  { call: ["shell", { command: `echo ${word} >> notes` }] },
  { text: `I added ${word}.` },
];

test("a gate sends work back, and a finished agent takes a reply once", async ({ crew, page }) => {
  crew.model.scripts = { "Take notes": ["one", "two", "three"].flatMap(turn) };
  await crew.join("laptop");
  const tasks = `- {name: write, prompt: Take notes}
- {name: gate, needs: [write], approval: "Keep it?"}`;
  const run = await crew.submit(
    workflow("notes", tasks, "title: Notes for Monday"),
    "--repo",
    crew.repository({ notes: "" }),
  );
  await crew.open(page);
  await expect(page.getByRole("article")).toContainText("+one");
  await page.getByRole("button", { name: "Request changes" }).click();
  await page.getByLabel("Changes to make").fill("Add a second");
  await page.reload(); // after which Enter must still not deny
  await expect(page.getByRole("button", { name: "Request changes" })).toBeEnabled();
  await page.getByLabel("Changes to make").press("Enter");
  await expect(page.getByRole("article")).toContainText("+two");
  await expect(page.getByText("Changes requested by admin: “Add a second”")).toBeVisible();
  await page.getByRole("button", { name: "Allow" }).click();
  await crew.axcrew("wait", run);

  await page.goto(`${crew.url}/#/runs`);
  await page.getByRole("link", { name: "Notes for Monday" }).click();
  // The gateway gets the reply, and its answer is lost.
  await page.route("**/reply", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await page.getByLabel("Reply to the agent").fill("And a third");
  await page.getByRole("button", { name: "Send" }).click();
  await expect(page.getByText("cannot be reached")).toBeVisible();
  await expect(page.getByRole("region", { name: "Conversation" })).toContainText(
    /added one.*Add a second.*added two.*And a third.*added three/s,
  );
  await page.getByRole("button", { name: "Send" }).click();
  await expect(page.getByLabel("Reply to the agent")).toBeEmpty();
  expect(JSON.parse(await crew.axcrew("get", "task", `${run}/write`, "-o", "json"))).toMatchObject({
    attempt: 3,
    status: "completed",
  });
});

test("only a gate that follows an agent offers to request changes", async ({ crew, page }) => {
  await crew.join("laptop");
  const tasks = `- {name: write, prompt: Take notes}
- {name: check, needs: [write], run: "true"}
- {name: late, needs: [check], approval: After the agent?}
- {name: script, run: "true"}
- {name: beside, needs: [script], approval: Beside the agent?}
- {name: early, approval: Before the agent?}
- {name: more, needs: [early], prompt: Take more}`;
  await crew.submit(workflow("notes", tasks));
  await crew.approvals(3);
  await crew.open(page);
  const buttons = (name: string): Locator => page.getByRole("article", { name }).getByRole("button");
  await expect(buttons("After the agent?")).toHaveText(["Deny", "Request changes", "Allow"]);
  for (const name of ["Beside the agent?", "Before the agent?"]) {
    await expect(buttons(name).last()).toBeEnabled();
    await expect(buttons(name)).toHaveText(["Deny", "Allow"]);
  }
});

test("a review shows which answer is under way, whatever is pressed meanwhile", async ({ crew, page }) => {
  const run = await crew.submit(workflow("ask", "- {name: gate, approval: Go?}"));
  await crew.open(page, `runs/${run}/gate/review`);
  const held = new Promise<Route>((hold) => void page.route("**/resolve", hold));
  await page.getByRole("button", { name: "Deny" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Deny" }).click();
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Allow" }).press("Enter");
  await expect(page.locator("button[aria-busy=true]")).toHaveText("Deny");
  await (await held).continue();
  await expect(page.getByText("Denied by admin")).toBeVisible();
});

test("a review shows the prompt that an agent was last started with", async ({ crew, page }) => {
  await crew.join("laptop");
  const tasks = `- {name: plan, run: 'echo "part=$AX_ATTEMPT" >> "$AX_OUTPUT"'}
- {name: write, needs: [plan], prompt: "Write part \${{ tasks.plan.outputs.part }}"}`;
  const run = await crew.submit(workflow("parts", tasks));
  await crew.open(page, `runs/${run}/write/review`);
  await crew.axcrew("wait", run);
  await expect(page.locator(".bubble")).toContainText("Write part 1");
  await crew.axcrew("retry", run, "--from", "plan");
  await expect.poll(() => crew.model.heard).toContain("Write part 2");
  await expect(page.locator(".bubble")).toContainText("Write part 2");
});

test("a request for changes whose answer was lost can still go to another agent", async ({ crew, page }) => {
  await crew.join("laptop");
  const tasks = "- {name: one, prompt: First}\n- {name: two, needs: [one], prompt: Second}";
  const run = await crew.submit(workflow("pair", tasks));
  await crew.axcrew("wait", run);
  await crew.open(page, `runs/${run}/two/review`);
  await page.route("**/reply", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await page.getByRole("button", { name: "Request changes" }).click();
  await page.getByLabel("What should change?").fill("Once more");
  await page.getByRole("button", { name: "Send to the agent" }).click();
  await expect(page.getByText("cannot be reached")).toBeVisible();
  await page.keyboard.press("Escape");
  await page.getByLabel("Agent to tell").selectOption("one");
  await page.getByRole("button", { name: "Request changes" }).click();
  await page.getByRole("button", { name: "Send to the agent" }).click();
  await expect(page.getByRole("region", { name: "Agent one" })).toContainText("Once more");
});
