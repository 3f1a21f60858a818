import { expect } from "@playwright/test";
import { once, EventEmitter } from "node:events";
import { atEachSize, test, workflow } from "./crew";
import { outsideAgent } from "./outside";
import { shop } from "./shop";

const risky = `See [the manual](https://elsewhere.example/x), [https://github.com](https://github.com.elsewhere.example/),
[this](javascript:alert(1)), [that](/#/settings) and <https://example.com/a>. ![logo](https://elsewhere.example/pixel.png)

<img src="https://elsewhere.example/tag.png"> &copy; &nosuch;`;

atEachSize(() => {
  test("a conversation reads well while it streams, and keeps its order through answers, delegation and a revision", async ({
    crew,
    page,
    browser,
  }) => {
    const cues = new EventEmitter();
    crew.model.scripts = {
      "Tidy up": [
        {
          text: [
            "## Plan\n\n| Step | Risk |\n|---|---|\n| one | **low** |\n\n```go\nfunc ",
            once(cues, "go on"),
            "main() {}\n```\n\n",
            risky,
          ],
          call: ["shell", { command: "sh test.sh" }],
        },
        { call: ["shell", { command: "rm -rf *docs*" }] },
        { call: ["patch", { edits: [{ path: "VERSION", old: "1.8.1", new: "1.9.0" }] }] },
        { call: ["ask_user", { question: "Which *name*?" }] },
        { call: ["crew", { tasks: [{ prompt: "Count the files" }] }] },
        { text: "All tidy." },
        { text: "Tidier still." },
      ],
      "Count the files": [{ text: "There are six." }],
    };
    await crew.join("laptop");
    const task = "- {name: tidy, prompt: Tidy up, permissions: {shell: ask}, delegate: {max: 1}}";
    const run = await crew.submit(workflow("tidy", task), "--repo", crew.repository(shop));
    const elsewhere: string[] = [];
    page.on("request", (request) => request.url().startsWith(crew.url) || elsewhere.push(request.url()));
    await crew.open(page, `runs/${run}/tidy`);
    const colleague = await crew.invite(browser, "bo", "approver");
    const conversation = page.getByRole("region", { name: "Conversation" });

    await expect(conversation.getByRole("heading", { name: "Plan" })).toBeVisible();
    await expect(conversation.getByRole("cell").locator("strong")).toHaveText("low");
    await expect(conversation.locator(".hljs-keyword")).toHaveText("func");
    const reply = page.getByLabel("Reply to the agent");
    await reply.fill("Once more,\nwith feeling");
    cues.emit("go on");
    await expect(conversation.locator(".markdown a")).toHaveText([
      "the manual (elsewhere.example)",
      "https://github.com (github.com.elsewhere.example)",
      "https://example.com/a",
      "Picture: logo (elsewhere.example)",
    ]);
    await expect(conversation).toContainText('<img src="https://elsewhere.example/tag.png"> © &nosuch;');

    await page.getByRole("button", { name: "Allow once" }).click();
    await expect(conversation.getByText("ok", { exact: true }).first()).toHaveCSS("color", "rgb(20, 115, 63)");
    const card = colleague.getByRole("article").filter({ hasText: "rm -rf" });
    await expect(card.locator("pre")).toHaveText("rm -rf *docs*");
    await card.getByRole("textbox").fill("Keep those");
    await card.getByRole("button", { name: "Deny" }).click();
    await expect(conversation.locator(".call[data-state=denied]")).toContainText("Denied by bo: “Keep those”");
    await expect(conversation.locator(".call .diff-line code")).toHaveText(["1.8.1", "1.9.0"]);

    await colleague.getByLabel("Your answer").fill("   ");
    await colleague.getByRole("button", { name: "Answer" }).click();
    await colleague.getByLabel("Your answer").fill("First line\nsecond line");
    await colleague.reload();
    await colleague.getByRole("button", { name: "Answer" }).click();
    await expect.poll(() => crew.model.heard).toContain(String.raw`"First line\nsecond line"`);
    await expect(conversation.getByRole("list", { name: "Delegated tasks" })).toContainText(
      /completed tidy.sub-1Count the files.*There are six/,
    );
    await crew.axcrew("wait", run);

    await page.getByRole("radio", { name: "details" }).check();
    await page.reload();
    await expect(page.getByRole("radio", { name: "details" })).toBeChecked();
    await expect(reply).toHaveValue("Once more,\nwith feeling");
    await page.getByRole("button", { name: "Send" }).click();
    await expect(conversation).toContainText(
      /Tidy up.*Plan.*Which name\?bo answeredFirst line\ssecond line.*All tidy\.Revision 1, on laptopadmin Once more,\swith feelingTidier still\./s,
    );
    await expect(conversation.getByText("Tidier still.")).toBeInViewport();
    await expect(reply).toBeInViewport();
    expect(elsewhere).toEqual([]);
  });

  test("a run starts in two taps on a repository that was sent before, an outside agent does it, and both show in spending", async ({
    crew,
    page,
    browser,
  }) => {
    await crew.join("laptop", { config: outsideAgent });
    await crew.axcrew(
      "wait",
      await crew.submit(workflow("first", "- {name: look, run: ls}"), "--repo", crew.repository(shop)),
    );
    const colleague = await crew.invite(browser, "bo", "operator", "spending");
    await expect(colleague.getByText("No agent has worked")).toBeVisible();

    crew.model.scripts = { "Which version": [{ call: ["filesystem", { operation: "read", path: "VERSION" }] }] };
    await crew.open(page);
    await page.getByRole("link", { name: "New run" }).click();
    await expect(page.getByText("As you sent it")).toBeVisible();
    await page.keyboard.type("Which version is this?");
    await page.getByRole("button", { name: "Start run" }).dblclick();
    await expect(page.getByRole("heading", { name: "Which version is this?" })).toBeVisible();
    await expect.poll(() => crew.model.heard).toContain("1.8.1");

    await page.getByRole("link", { name: "New run" }).click();
    await expect(page.getByLabel("What should the agent do?")).toBeEmpty();
    await page.keyboard.type("Raise the version");
    await page.getByRole("combobox", { name: "Agent" }).selectOption("visitor");
    await page.getByRole("radio", { name: "file" }).check();
    await page.getByRole("radio", { name: "prompt" }).check();
    await page.getByRole("button", { name: "Start run" }).click();
    await page.getByRole("button", { name: "Deny" }).click();
    const conversation = page.getByRole("region", { name: "Conversation" });
    await expect(conversation.locator(".call")).toHaveText([
      /denied rm -rf buildDenied by admin/,
      /completed Edit VERSION.*-1.8.1.*\+2.0.0/,
    ]);
    await page.getByRole("link", { name: "Review" }).click();
    await expect(page.getByRole("region", { name: "Agent agent" })).toContainText("Raise the versionIt is now 2.0.0.");
    await expect(page.getByRole("region", { name: "VERSION" })).toContainText("+2.0.0");

    await expect(colleague.getByRole("list", { name: "By model" }).getByRole("listitem")).toHaveText([
      "visitor$1.25",
      "test/scripted20K$0.20",
    ]);
    await expect(colleague.getByRole("list", { name: "By person" })).toHaveText("admin20K$1.45");
    await expect(colleague.getByRole("list", { name: "By workflow" })).toHaveText("prompt20K$1.45");
    await colleague.getByRole("radio", { name: "7 days" }).check();
    await colleague.reload();
    const days = colleague.getByRole("list", { name: "Days" }).getByRole("listitem");
    await expect(days).toHaveCount(7);
    await expect(days.filter({ has: colleague.locator("i") }).last()).toContainText(/\$1\.[24]5/);
  });
});

test("an edit whose arguments the agent has mended is shown as a diff", async ({ crew, page }) => {
  const edit = (from: number): object => ({ path: "count", old: `${from}`, new: `${from + 1}` });
  const calls: Array<[string, object]> = [
    ["filesystem", { operation: "Write", file: "count", content: "1\n" }],
    ["patch", { edits: [{ file: "count", old_str: "1", new_str: "2" }] }],
    ["patch", edit(2)],
    ["patch", { edits: edit(3) }],
    ["patch", { edits: JSON.stringify([edit(4)]) }],
    ["patch", { edits: [JSON.stringify(edit(5))] }],
    ["patch", { edits: [{ path: "count", delete: "true" }] }],
  ];
  crew.model.scripts = { "Count up": calls.map((call) => ({ call })) };
  await crew.join("laptop");
  const run = await crew.submit(workflow("count", "- {name: count, prompt: Count up}"));
  await crew.axcrew("wait", run);
  await crew.open(page, `runs/${run}`);
  await expect(page.locator(".call[data-state=completed] .patch")).toHaveText([
    /^count.*\+1$/,
    /^count.*-1.*\+2$/,
    /^count.*-2.*\+3$/,
    /^count.*-3.*\+4$/,
    /^count.*-4.*\+5$/,
    /^count.*-5.*\+6$/,
    /^countdeleted/,
  ]);
});
