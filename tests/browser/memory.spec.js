import { Viewer, expect, report, test } from "./support/viewer.js";

const profileOf = (name) => report("heap.perfolio").profiles.find((profile) => profile.name === name);
const holders = async (viewer) => (await viewer.table()).map((row) => [row.Holder, Number(row.Amount)]);

test("the overview names the holder of the peak, whose figure a small link keeps", async ({ viewer, browser }) => {
  const expected = profileOf("heap-peak").holders.map(({ name, total }) => [name, total]);
  await viewer.open("heap.perfolio");
  await viewer.page.getByRole("button", { name: /heap peaked at about .* hold_large held most/ }).click();
  await viewer.settled();
  expect(await holders(viewer)).toEqual(expected);

  await viewer.click("Share");
  await viewer.page.getByRole("button", { name: "Chat" }).click();
  await expect(viewer.button("Copy link")).toBeEnabled();
  await viewer.settled();
  const address = await viewer.page.getByRole("textbox", { name: "Link" }).inputValue();
  const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"] });
  const other = new Viewer(await context.newPage());
  await other.page.goto(address);
  await other.settled();
  expect((await holders(other)).slice(0, 2)).toEqual(expected.slice(0, 2));
  await context.close();
});

test("a moment of the timeline shows what was live then", async ({ viewer, page }) => {
  const { duration_ns, memory } = report("heap.perfolio");
  const showMoment = async (time_ns) => {
    await viewer.open("heap.perfolio");
    await viewer.click("Timeline");
    const box = await page.locator(".timeline").boundingBox();
    await page.mouse.click(box.x + (box.width * time_ns) / duration_ns, box.y + box.height - 10);
    await viewer.settled();
    await expect(viewer.main).toContainText("heap-live is what was live at");
    return viewer.weights();
  };
  const peak_ns = memory[0].heap_peak_ns;
  expect((await showMoment(peak_ns * 0.97)).hold_large[1]).toBeGreaterThan(100e6);
  expect((await showMoment(peak_ns * 0.1)).hold_large).toBeUndefined();
});
