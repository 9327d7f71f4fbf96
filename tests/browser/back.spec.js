// Back and Forward with local files.
import { expect, test } from "./support/viewer.js";

const current = (viewer) => viewer.page.locator(".tabs [aria-current]");

test("Back and Forward keep a dropped file @firefox", async ({ viewer, page }) => {
  await viewer.start();
  await viewer.drop("small.folded");
  await viewer.click("Functions");
  await page.evaluate(() => history.back());
  await expect(current(viewer)).toHaveText("Overview");
  await page.evaluate(() => history.back());
  await expect(viewer.body).toHaveAttribute("data-state", "empty");
  await page.evaluate(() => history.go(2));
  await expect(current(viewer)).toHaveText("Functions");
  expect((await viewer.weights()).cc).toEqual([0, 100]);
});

test("with two files in turn, each state stays with its own data @firefox", async ({ viewer, page }) => {
  await viewer.start();
  await viewer.drop("small.folded");
  await viewer.click("Functions");
  await viewer.press("d");
  await viewer.drop("changed.folded");
  await expect(viewer.chips).toHaveCount(0);
  await page.evaluate(() => history.back());
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("small.folded");
  await expect(viewer.chips).toHaveText([/Dropped.*lex/]);
  await page.evaluate(() => history.forward());
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("changed.folded");
  await expect(viewer.chips).toHaveCount(0);
});

test("the address of a dropped file waits for that file", async ({ viewer, page, elsewhere }) => {
  await viewer.open("small.folded");
  await viewer.click("Functions");
  const other = await elsewhere(page.url());
  await expect(other.body).toContainText("Open the file that it is a view of");
  await other.choose("small.folded");
  await expect(current(other)).toHaveText("Functions");
});
