import { expect } from "@playwright/test";
import { test } from "./crew";
import { startLockOut } from "./scene";
import { lockOut, lockOutPrompt, shop } from "./shop";

test.use({ viewport: { width: 1280, height: 900 }, deviceScaleFactor: 1.5 });

test("take the picture for the docs", async ({ crew, page }) => {
  crew.model.scripts = { [lockOutPrompt]: lockOut };
  await crew.join("build-01");
  const run = await startLockOut(crew, crew.repository(shop));
  await crew.approvals(1);
  await crew.open(page, `runs/${run}/ship/review`);
  await page.getByRole("region", { name: "auth/login.go" }).getByRole("button", { name: "Comment on line 15" }).click();
  await page
    .getByRole("textbox", { name: "Comment" })
    .fill("Fold the name’s case first, or “Ana” and “ana” each get five tries.");
  await page.getByRole("button", { name: "Done" }).click();
  await page.getByRole("region", { name: "Review" }).evaluate((review) => review.scrollTo(0, 0));
  await expect(page.locator(".hljs-keyword").first()).toBeVisible();
  await page.mouse.move(0, 0);
  await page.screenshot({ path: "../../docs/images/dashboard.png", animations: "disabled" });
});
