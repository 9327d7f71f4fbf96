import { expect, test } from "./support/viewer.js";

// In small.folded, row 2 is opt (45), parse (40) and emit (15), from the left.
test.beforeEach(async ({ viewer }) => {
  await viewer.open("small.folded");
  await viewer.click("Flamegraph");
});

test("hover tells, a click zooms, and the breadcrumb, Back and reload follow", async ({ viewer, page }) => {
  await viewer.hoverFrame(0.6, 2);
  await expect(viewer.tooltip).toContainText(/parse.*Total.*40.*Self.*10/);
  await viewer.clickFrame(0.6, 2);
  await expect(viewer.crumbs).toContainText(/all.*cc.*parse.*40\.0%/);
  await expect(page).toHaveURL(/zoom=.*parse/);
  await page.reload();
  await expect(viewer.crumbs).toContainText(/parse.*40\.0%/);
  await viewer.clickFrame(0.3, 3);
  await expect(page).toHaveURL(/zoom=.*lex/);
  await page.goBack();
  await expect(viewer.crumbs).toContainText(/parse.*40\.0%/);
  await viewer.click("all");
  await expect(viewer.crumbs).toContainText("100%");
});

test("the wheel zooms, and a drag and the minimap pan", async ({ viewer, page }) => {
  await viewer.hoverFrame(0.98, 2);
  for (let turn = 0; turn < 20; turn++) await page.mouse.wheel(0, -120);
  await expect(page).toHaveURL(/span=/);
  await viewer.hoverFrame(0.1, 2);
  await expect(viewer.tooltip).toContainText("emit");
  const before = page.url();
  await page.mouse.down();
  await page.mouse.move(...(await viewer.flamePoint(0.9, 2)), { steps: 4 });
  await page.mouse.up();
  await expect(page).not.toHaveURL(before);
  await page.getByRole("img", { name: "Minimap" }).click({ position: { x: 5, y: 5 } });
  await viewer.settled();
  await viewer.hoverFrame(0.5, 2);
  await expect(viewer.tooltip).toContainText("opt");
});

test("it can be inverted, and drawn upward", async ({ viewer, page }) => {
  await viewer.click("Inverted");
  await viewer.hoverFrame(0.35, 2);
  await expect(viewer.tooltip).toContainText(/emit.*15/);
  await viewer.click("Flame");
  const box = await page.locator(".flame").boundingBox();
  await page.mouse.move(box.x + 100, box.y + box.height - 30);
  await expect(viewer.tooltip).toContainText(/lex.*45/);
});

test("search gives the matched share, and steps through the matches", async ({ viewer, page }) => {
  const matches = page.locator(".matches");
  await viewer.search("WALK");
  await expect(matches).toContainText("45.0%");
  await viewer.click("Regular expression");
  await viewer.search("^(lex|gvn)$");
  await expect(matches).toContainText("85.0%");
  await viewer.click("Next match");
  await expect(viewer.crumbs).toContainText(/gvn.*40\.0%/);
  await viewer.click("Previous match");
  await expect(viewer.crumbs).toContainText(/emit.*lex.*15\.0%/);
  await viewer.search("(");
  await expect(matches).toContainText("Not a regular expression");
});

const TRANSFORMS = [
  ["Focus on this function", { walk: [5, 45], gvn: [40, 40] }],
  ["Merge it into its callers", { cc: [0, 100], opt: [5, 45], gvn: [40, 40], parse: [10, 40], emit: [0, 15], lex: [45, 45] }],
  ["Drop the stacks that run it", { cc: [0, 55], parse: [10, 40], emit: [0, 15], lex: [45, 45] }],
];

test("focus, merge and drop change the numbers, and can be undone", async ({ viewer }) => {
  const whole = await viewer.weights();
  for (const [name, expected] of TRANSFORMS) {
    await viewer.click("Flamegraph");
    await viewer.clickFrame(0.2, 3, { button: "right" });
    await viewer.click(name);
    expect(await viewer.weights(), name).toEqual(expected);
    await viewer.chips.getByRole("button").click();
    expect(await viewer.weights()).toEqual(whole);
  }
});

test("the keyboard walks, zooms, collapses recursion and undoes", async ({ viewer, page }) => {
  await viewer.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "r");
  await expect(viewer.chips).toContainText("walk");
  await viewer.hoverFrame(0.2, 4);
  await expect(viewer.tooltip).toContainText("gvn");
  await viewer.press("Enter");
  await expect(viewer.crumbs).toContainText(/opt.*walk.*gvn/);
  await viewer.press("u", "0");
  await expect(viewer.chips).toHaveCount(0);
  await expect(viewer.crumbs).toContainText("100%");
  await viewer.press("/");
  await expect(page.getByRole("textbox", { name: "Search" })).toBeFocused();
});

test("a transform and its undoing keep the zoom", async ({ viewer }) => {
  await viewer.clickFrame(0.2, 4);
  await expect(viewer.crumbs).toContainText(/all.*cc.*opt.*walk.*walk/);
  await viewer.clickFrame(0.2, 2, { button: "right" });
  await viewer.click("Merge it into its callers");
  await expect(viewer.crumbs).toHaveText(/^all\s*cc\s*walk\s*walk\s*40/);
  await viewer.start("#url=../../small.folded&view=flame&transform=drop:emit&zoom=cc;parse");
  await viewer.settled();
  await viewer.press("u");
  await expect(viewer.crumbs).toContainText(/parse.*40\.0%/);
});

test("a library can be hidden, and the legend follows the colours", async ({ viewer, page }) => {
  await viewer.open("everyday/spaces.perf.txt");
  await viewer.click("Flamegraph");
  await page.getByRole("combobox", { name: "Colours" }).selectOption("library");
  await expect(page.getByRole("list", { name: "Legend" })).toContainText("[jit code area]");
  await viewer.clickFrame(0.2, 2, { button: "right" });
  await page.getByRole("button", { name: /^Hide/ }).click();
  expect(await viewer.weights()).toEqual({ enter: [3000, 3000] });
});

test("a long trunk is folded, so the hot frames are on the first screen", async ({ viewer }) => {
  await viewer.open("trunk.folded");
  await viewer.click("Flamegraph");
  await expect(viewer.button("Unfold trunks")).toBeVisible();
  for (let row = 2; !(await viewer.tooltip.isVisible()) || !(await viewer.tooltip.innerText()).includes("left"); row++) {
    expect(row).toBeLessThan(10);
    await viewer.hoverFrame(0.3, row);
  }
});
