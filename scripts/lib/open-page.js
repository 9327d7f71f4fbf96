// Opens an address of the viewer in headless Chromium, and fails unless it comes to show a text.
//
// usage: node scripts/lib/open-page.js ADDRESS TEXT
import { chromium } from "@playwright/test";
import { chromiumOptions } from "./browser.js";

const [address, text] = process.argv.slice(2);
const browser = await chromium.launch(chromiumOptions());
try {
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  await page.goto(address);
  const body = page.locator('body[data-state="ready"], body[data-state="error"]');
  if ((await body.getAttribute("data-state")) === "error") throw new Error(await body.innerText());
  await page.getByText(text).first().waitFor();
  console.log(`The page shows ${text}.`);
} finally {
  await browser.close();
}
