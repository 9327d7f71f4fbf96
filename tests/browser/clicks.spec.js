// A click lands on the thing clicked.
import { expect, test } from "./support/viewer.js";

const panel = (viewer) => viewer.page.getByRole("complementary", { name: "The chosen function" });
const marked = (viewer) => viewer.rows("Functions").and(viewer.page.locator("[aria-selected=true]"));

test("a function that is gone does not become another", async ({ viewer }) => {
  await viewer.show("#url=../../small.folded&view=functions");
  await viewer.press("d", "d");
  await expect(viewer.chips).toHaveText([/Dropped.*lex/]);
  await expect(panel(viewer)).toContainText("lex is not in");
  await expect(marked(viewer)).toHaveCount(0);
});

test("the marked row and the panel are of one function, in a tree and under a filter", async ({ viewer, page }) => {
  await viewer.show("#url=../../small.folded&view=functions&mode=tree");
  const expectBoth = async (name) => {
    await expect(marked(viewer)).toHaveText([new RegExp(`^${name}`)]);
    await expect(panel(viewer).getByRole("heading")).toHaveText(name);
  };
  await expectBoth("cc");
  await viewer.rows("Functions").filter({ hasText: "emit" }).click();
  await expectBoth("emit");
  await viewer.click("Function");
  await expectBoth("emit");
  for (const layout of ["Call tree", "Table"]) {
    await viewer.click(layout);
    await page.getByRole("textbox", { name: "Filter", exact: true }).fill("gvn");
    await expectBoth("gvn");
  }
});

test("a double click acts once", async ({ viewer, page }) => {
  await viewer.show("#url=../../small.folded&view=functions&item=gvn&transform=merge:a&transform=merge:b");
  await viewer.rows("Callers").first().click({ clickCount: 2, delay: 150 });
  await viewer.settled();
  await expect(panel(viewer).getByRole("heading")).toHaveText("walk");
  await viewer.chips.last().getByRole("button").click({ clickCount: 2, delay: 150 });
  await viewer.settled();
  await expect(viewer.chips).toHaveCount(1);
  await viewer.click("Flamegraph");
  await viewer.clickFrame(0.6, 2, { clickCount: 2, delay: 150 });
  await expect(viewer.crumbs).toContainText(/parse.*40\.0%/);
  await page.goBack();
  await expect(viewer.crumbs).toContainText("100%");
});

test("a link to another view drops what would hide its target", async ({ viewer, page }) => {
  await viewer.show("#url=../../calls.json&view=passes&pass=emit&item=opt");
  await viewer.main.locator("section", { hasText: "Slowest calls" }).getByRole("button").first().click();
  await viewer.settled();
  await viewer.press("ArrowDown");
  await expect(viewer.tooltip).toContainText("opt");

  await viewer.show("#url=samples/demo.perfolio&view=counters&time=1000_2000000");
  await page.getByRole("button", { name: /^compile/ }).click();
  await expect(viewer.chips).toHaveText([/Phase.*compile/]);
  await expect(viewer.crumbs).toContainText("100%");

  await viewer.show("#url=samples/demo.perfolio&view=passes&mode=flat&profile=guest-time");
  await viewer.click("optimize");
  await expect(page.getByRole("combobox", { name: "Profile" })).toHaveValue("cpu-clock");
  await expect(viewer.main).not.toContainText("No samples here");
});

test("the timeline finds the run of the selected thread", async ({ viewer, page }) => {
  await viewer.show("#url=../../repeats.perfolio&view=timeline");
  const shown = new Set();
  for (const index of [1, 2, 3]) {
    await viewer.select("Thread", { index });
    shown.add(await page.getByRole("combobox", { name: "Run" }).inputValue());
  }
  expect(shown.size).toBe(3);
});

test("undoing a merge or a focus keeps the zoom", async ({ viewer }) => {
  for (const [transform, zoom] of [["merge:parse", "cc;lex"], ["focus:parse", "parse;lex"]]) {
    await viewer.show(`#url=../../small.folded&view=flame&transform=${transform}&zoom=${zoom}`);
    await viewer.press("u");
    await expect(viewer.crumbs).toContainText(/cc.*parse.*lex.*30\.0%/);
  }
});

test("a match that is too thin for a box is painted, in any case", async ({ viewer, page }) => {
  await viewer.show("#url=../../wide.folded&view=flame");
  const hasMatch = () =>
    page.locator(".flame canvas").evaluate((canvas) => {
      const wanted = getComputedStyle(canvas).getPropertyValue("--frame-match").trim();
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const pixel = new Uint32Array(Uint8Array.from([1, 3, 5].map((at) => parseInt(wanted.slice(at, at + 2), 16)).concat(255)).buffer)[0];
      return new Uint32Array(data.buffer).includes(pixel);
    });
  await viewer.search("nothing");
  expect(await hasMatch()).toBe(false);
  await viewer.search('"F777"');
  await expect(page.locator(".matches")).toContainText("1 match");
  expect(await hasMatch()).toBe(true);
});

test("changes say which file is which", async ({ viewer }) => {
  await viewer.open("changed.folded", "small.folded");
  await expect(viewer.main.locator(".sides")).toContainText(/Before.*changed\.folded.*After.*small\.folded/);
});
