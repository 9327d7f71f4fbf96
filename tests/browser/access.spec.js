import AxeBuilder from "@axe-core/playwright";
import { expect, test } from "./support/viewer.js";

async function faults(page) {
  const { violations } = await new AxeBuilder({ page }).analyze();
  const grave = violations.filter((violation) => ["serious", "critical"].includes(violation.impact));
  const found = grave.map((violation) => `${violation.id}: ${violation.nodes[0].html.slice(0, 200)}`);
  const overflows = await page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
  return overflows ? [...found, "the page is wider than the window"] : found;
}

for (const [colorScheme, width] of [["light", 1440], ["dark", 390]]) {
  test.describe(`${colorScheme}, ${width} px wide`, () => {
    test.use({ colorScheme, viewport: { width, height: 900 } });

    test("no view has a serious axe-core finding or overflows", async ({ viewer, page }) => {
      test.slow();
      await viewer.start();
      expect.soft(await faults(page), "start").toEqual([]);
      await viewer.open("demo.perfolio");
      for (const step of [...(await viewer.tabs()), "Share"]) {
        await viewer.click(step);
        expect.soft(await faults(page), step).toEqual([]);
      }
      await viewer.open("build.perfolio");
      await viewer.click("Processes");
      expect.soft(await faults(page), "Processes").toEqual([]);
      await viewer.open("repeats.perfolio", "split.perfolio");
      for (const step of ["Changes", "Totals", "Overview", "Before", "Spread"]) {
        await viewer.click(step);
        expect.soft(await faults(page), step).toEqual([]);
      }
    });
  });
}

test("the keyboard alone goes from the help to a pass's flamegraph", async ({ viewer, page }) => {
  await viewer.open("demo.perfolio");
  await viewer.press("?");
  await expect(page.getByRole("dialog")).toContainText(/search/i);
  await viewer.press("Escape");
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await viewer.press(String((await viewer.tabs()).indexOf("Passes") + 1));
  const table = page.getByRole("treegrid", { name: "Passes" });
  for (let presses = 0; !(await table.evaluate((table) => table === document.activeElement)); presses++) {
    expect(presses).toBeLessThan(40);
    await page.keyboard.press("Tab");
  }
  await viewer.press("ArrowDown", "Enter");
  await expect(viewer.chips).toContainText("Pass");
  await expect(viewer.crumbs).toBeVisible();
});

test.describe("at a display scale of 1.25", () => {
  test.use({ deviceScaleFactor: 1.25 });

  test("the canvas has one pixel per pixel of the screen", async ({ viewer, page }) => {
    await viewer.open("small.folded");
    await viewer.click("Flamegraph");
    const spare = await page.locator(".flame canvas").evaluate((canvas) => canvas.width - canvas.getBoundingClientRect().width * devicePixelRatio);
    expect(Math.abs(spare)).toBeLessThan(1);
  });
});
