import { defineConfig } from "@playwright/test";
import { chromiumOptions, firefoxOptions } from "../../scripts/lib/browser.js";

export default defineConfig({
  globalSetup: "./support/setup.js",
  outputDir: "../../test-results",
  reporter: "list",
  workers: 1,
  // A test that passes only the second time is listed as flaky: see docs/contributing.md.
  retries: 1,
  timeout: 180_000,
  expect: { timeout: 30_000 },
  use: {
    viewport: { width: 1440, height: 900 },
    screenshot: "only-on-failure",
  },
  projects: [
    { name: "chromium", use: { launchOptions: chromiumOptions(), permissions: ["clipboard-read", "clipboard-write"] } },
    { name: "firefox", grep: /@firefox/, use: { browserName: "firefox", channel: "moz-firefox", launchOptions: firefoxOptions() } },
  ],
});
