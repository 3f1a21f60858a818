import { defineConfig } from "@playwright/test";
import { execSync } from "node:child_process";

const onPath = (program: string): string => execSync(`command -v ${program} || true`, { encoding: "utf8" }).trim();

const chromium = {
  launchOptions: {
    executablePath: onPath("chromium"),
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--disable-quic",
      "--no-first-run",
    ],
  },
};

// A stock Firefox is driven through WebDriver BiDi. Playwright 1.66 needs a command that Firefox 153 lacks.
const firefox = {
  browserName: "firefox",
  channel: "moz-firefox",
  screenshot: "off", // taking one adds a style, which the content security policy refuses
  launchOptions: { executablePath: onPath("firefox-esr") },
} as const;

export default defineConfig({
  testDir: "e2e",
  globalSetup: "./e2e/build.ts",
  timeout: 120_000,
  expect: { timeout: 20_000 },
  workers: 1,
  reporter: "list",
  forbidOnly: true,
  projects: [
    { name: "test", testMatch: "*.spec.ts", use: chromium },
    { name: "firefox", testMatch: "{review,conversation,runs,acting}.spec.ts", grep: /on a desktop/, use: firefox },
    { name: "bench", testMatch: "*.bench.ts", use: chromium },
    { name: "picture", testMatch: "picture.ts", use: chromium },
  ],
  use: {
    viewport: { width: 1360, height: 860 },
    actionTimeout: 20_000,
    screenshot: "only-on-failure",
  },
});
