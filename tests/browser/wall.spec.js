import { Viewer, expect, report, test } from "./support/viewer.js";

const WATERFALL_ROW = 19;
const asleep = /nothing running: sh > sleep/;

test("an idle stretch of the overview leads to the wait behind it", async ({ viewer, page }) => {
  await viewer.open("steps.perfolio");
  await page.getByRole("button", { name: asleep }).click();
  await viewer.settled();
  await expect(page).toHaveURL(/profile=wall-share/);
  await expect(viewer.chips).toContainText("Time");
  const [, total] = (await viewer.weights())["[waiting for a timer]"];
  expect(total).toBeGreaterThan(0.5e9);
  expect(total).toBeLessThan(0.8e9);
});

test("the waterfall has each process in order of start, and a click selects one", async ({ viewer, page }) => {
  const { processes } = report("steps.perfolio");
  expect(processes.map(({ name }) => name)).toEqual(["sh", "sleep", "split"]);
  await viewer.open("steps.perfolio");
  await viewer.click("Processes");
  await viewer.click("Waterfall");
  const box = await page.getByRole("img", { name: "The processes in order of start" }).boundingBox();
  for (const [row, { name }] of processes.entries()) {
    await page.mouse.move(box.x + box.width / 2, box.y + (row + 0.5) * WATERFALL_ROW);
    await expect(viewer.tooltip.locator("strong")).toHaveText(name);
  }
  await page.mouse.click(box.x + box.width / 2, box.y + 2.5 * WATERFALL_ROW);
  await viewer.settled();
  const selves = Object.values(await viewer.weights()).map(([self]) => self);
  expect(selves.reduce((sum, self) => sum + self)).toBe(processes[2].wall_share_ns);
});

test("a small link keeps the stretches", async ({ viewer, browser }) => {
  await viewer.open("steps.perfolio");
  await viewer.click("Share");
  await viewer.page.getByRole("button", { name: "Chat" }).click();
  await expect(viewer.button("Copy link")).toBeEnabled();
  await viewer.settled();
  const address = await viewer.page.getByRole("textbox", { name: "Link" }).inputValue();
  const context = await browser.newContext();
  const other = new Viewer(await context.newPage());
  await other.page.goto(address);
  await other.settled();
  await expect(other.page.getByRole("button", { name: asleep })).toBeVisible();
  await context.close();
});

test("a wait of the timeline opens its stack", async ({ viewer, page }) => {
  await viewer.open("waits.perfolio");
  await viewer.click("Timeline");
  const box = await page.locator(".timeline").boundingBox();
  const x = box.x + box.width * 0.3;
  let y = box.y + 20;
  for (; !/lock/.test((await viewer.tooltip.allInnerTexts()).join()); y += 4) {
    expect(y - box.y).toBeLessThan(200);
    await page.mouse.move(x, y + 4);
    await viewer.settled();
  }
  await page.mouse.click(x, y);
  await viewer.click("Stack of this wait");
  expect((await viewer.weights()).wait_for_lock[1]).toBeGreaterThan(0.5e9);
});
