import { expect, test, type Route } from "@playwright/test";
import { join } from "node:path";

// The routes stand in for the desktop program, whose own tests open the real window.
test("switching gateways shows on the one button that it is under way, and happens once", async ({ page }) => {
  const known = ["one", "two", "three"].map((name, i) => ({ url: `https://${name}.test`, current: i === 0 }));
  const held: Route[] = [];
  await page.route("**/*", (route) => {
    const { pathname } = new URL(route.request().url());
    if (route.request().method() !== "GET") return void held.push(route);
    if (pathname === "/desktop/gateways") return route.fulfill({ json: known });
    if (pathname.startsWith("/api/")) return route.abort();
    return route.fulfill({ path: join(import.meta.dirname, "../dist", pathname.slice(1) || "index.html") });
  });
  await page.goto("http://wails.localhost/");
  const switches = page.getByRole("button", { name: "Switch" });
  await switches.first().click();
  await expect(switches.first()).toHaveAttribute("aria-busy", "true");
  await switches.first().press("Enter");
  await switches.last().press("Enter");
  const busy = page.locator("[aria-busy=true]");
  await expect(busy).toHaveCount(1);

  await expect.poll(() => held.length).toBe(1);
  await held[0]?.fulfill({ status: 404, json: { code: "not_found", message: "no such gateway", hint: "" } });
  await expect(page.getByRole("alert")).toContainText("No such gateway");
  await expect(busy).toHaveCount(0);
  expect(held.map((route) => new URL(route.request().url()).searchParams.get("url"))).toEqual(["https://two.test"]);
});
