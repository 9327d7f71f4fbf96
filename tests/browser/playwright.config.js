import { defineConfig } from "@playwright/test";
import { chromiumOptions } from "../../scripts/lib/browser.js";

export default defineConfig({
  globalSetup: "./support/setup.js",
  outputDir: "../../test-results",
  reporter: "list",
  workers: 1,
  timeout: 180_000,
  expect: { timeout: 30_000 },
  use: {
    launchOptions: chromiumOptions(),
    viewport: { width: 1440, height: 900 },
    permissions: ["clipboard-read", "clipboard-write"],
    screenshot: "only-on-failure",
  },
});
