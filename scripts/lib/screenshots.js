// usage: node screenshots.js SITE OUT
import path from "node:path";
import { chromium } from "@playwright/test";
import { chromiumOptions, serve, settled } from "./browser.js";

/** The image's name, the sample run, the view and the theme. */
const SHOTS = /** @type {const} */ ([
  ["overview", "demo", "view=overview", "light"],
  ["passes", "cranelift", "view=passes", "light"],
  ["flamegraph", "cranelift", "view=flame&pass=Register%20allocation", "dark"],
]);

const [site, out] = process.argv.slice(2);
const server = await serve(site);
const browser = await chromium.launch(chromiumOptions());
try {
  for (const [name, sample, view, colorScheme] of SHOTS) {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, colorScheme });
    await page.goto(`${server.origin}/#url=samples/${sample}.perfolio&${view}`);
    await settled(page);
    await page.screenshot({ path: path.join(out, `${name}.png`) });
  }
} finally {
  await browser.close();
  server.close();
}
