import { expect } from "@playwright/test";
import { test } from "./crew";
import { stage } from "./scene";

test.use({ viewport: { width: 1280, height: 946 }, deviceScaleFactor: 1.5 });

test("take the picture for the docs", async ({ crew, page }) => {
  await crew.open(page, `runs/${(await stage(crew)).waiting}`);
  await expect(page.getByText("Now I’ll run it")).toBeVisible();
  await expect(page.getByRole("button", { name: "Allow once" })).toBeEnabled();
  await page.screenshot({ path: "../../docs/images/dashboard.png", animations: "disabled" });
});
