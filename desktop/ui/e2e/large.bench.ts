import type { Page } from "@playwright/test";
import { test } from "./crew";
import { largeChange, largeRun } from "./large";

const percentile = (values: number[], share: number): string =>
  `${values.toSorted((a, b) => a - b)[Math.floor(values.length * share)]?.toFixed(0)} ms`;

/** Returns the time from going to a place until a frame has the text. */
function open(page: Page, place: string, text: string): Promise<number> {
  return page.evaluate(
    async ([hash = "", sought = ""]) => {
      const began = performance.now();
      location.hash = hash;
      do await new Promise(requestAnimationFrame);
      while (!document.body.textContent.includes(sought));
      return performance.now() - began;
    },
    [place, text],
  );
}

/** Scrolls by 60 pixels a frame, and returns each frame's time. */
function scroll(page: Page, name: string): Promise<number[]> {
  return page.getByRole("region", { name }).evaluate(async (element) => {
    const times: number[] = [];
    for (let i = 0; i <= 240; i++) {
      const pane = element.querySelector(".react-flow__pane");
      if (pane)
        pane.dispatchEvent(new WheelEvent("wheel", { deltaY: 60, bubbles: true, cancelable: true, view: window }));
      else element.scrollTo(0, 60 * i);
      times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, i) => time - (times[i] ?? 0));
  });
}

test("opening and scrolling a large run and a large change", async ({ crew, page }) => {
  await crew.join("laptop");
  const [run, logAlone] = [await largeRun(crew), await largeRun(crew, 1)];
  const change = await largeChange(crew);
  await page.goto(crew.url);
  await page.getByText("Sign in to AXCrew").waitFor();
  const sizes = await page.evaluate(() =>
    performance.getEntries().map((entry) => (entry as PerformanceResourceTiming).encodedBodySize ?? 0),
  );
  console.log(`first load: ${(sizes.reduce((sum, size) => sum + size) / 1000).toFixed(0)} KB`);
  await crew.open(page);
  // The page's own processor time says more than the clock does on a busy machine.
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const busy = async (): Promise<number> =>
    1000 *
    ((await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")?.value ?? 0);

  for (const [what, place, text] of [
    ["500 files and 50,000 lines", `${change}/gate/review`, "defer trace"],
    ["10,000 tasks", `${run}/t0`, "t1001"],
    ["200,000 lines", `${logAlone}/print`, "package-200000 "],
    ["10,000 tasks and 200,000 lines", `${run}/print`, "package-200000 "],
  ] as const) {
    const times: number[] = [];
    const work: number[] = [];
    for (let i = 0; i < 7; i++) {
      await page.goto(`${crew.url}/#/`);
      await page.reload();
      await page.getByRole("heading", { name: "Approvals" }).waitFor();
      const before = await busy();
      times.push(await open(page, `#/runs/${place}`, text));
      work.push((await busy()) - before);
    }
    console.log(
      `open ${what}: median ${percentile(times, 0.5)}, slowest ${percentile(times, 0.99)}, processor ${percentile(work, 0.5)}`,
    );
  }
  for (const name of ["Log", "Graph", "Timeline", "Review"]) {
    if (name === "Review") await open(page, `#/runs/${change}/gate/review`, "defer trace");
    if (name === "Timeline") await page.getByRole("radio", { name }).check();
    const before = await busy();
    const frames = await scroll(page, name);
    console.log(
      `scroll ${name}: median frame ${percentile(frames, 0.5)}, 95th percentile ${percentile(frames, 0.95)}, processor ${(((await busy()) - before) / frames.length).toFixed(1)} ms a frame`,
    );
  }
});
