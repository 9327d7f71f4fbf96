// Every table can be copied whole, filtered and read, on any screen.
import { expect, report, test } from "./support/viewer.js";

test("callsites, the heatmap and a closed tree are copied whole @firefox", async ({ viewer }) => {
  await viewer.show("#url=samples/demo.perfolio&view=callsites");
  const sites = report("tools/viewer/samples/demo.perfolio").callsites;
  expect(new Set((await viewer.table()).map((row) => row.Callsite)).size).toBe(sites.length);
  await viewer.click("Counters");
  const phases = await viewer.table();
  expect((await viewer.table("Copy heatmap")).map((row) => row.Phase)).toEqual(phases.map((row) => row.Phase));
  await viewer.show("#url=../../small.folded&view=functions&mode=inverted");
  expect((await viewer.table()).filter((row) => row.Function === "cc")).toHaveLength(5);
});

test("a callsite is found by its title, and procedures have a filter", async ({ viewer, page }) => {
  await viewer.show("#url=samples/demo.perfolio&view=callsites");
  const titles = viewer.main.locator(".card h2");
  const title = await titles.first().innerText();
  await page.getByRole("textbox", { name: "Filter" }).fill(title);
  await expect(titles).toHaveText([title]);
  await viewer.click("Ops");
  await page.getByRole("textbox", { name: "Filter procedures" }).fill("longest");
  await expect(viewer.rows("Procedures")).toHaveText([/longest_collatz/]);
});

test("a text that is cut has a tooltip", async ({ viewer, page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  for (const view of ["overview", "functions", "passes", "passes&mode=subjects", "callsites"]) {
    await viewer.show(`#url=samples/demo.perfolio&view=${view}`);
    const untold = await page.locator(".clip, th, td").evaluateAll((all) => {
      const cut = all.filter((element) => element.scrollWidth > element.clientWidth);
      const lacksTip = (element) => element.dispatchEvent(new MouseEvent("mouseover", { bubbles: true })) && !element.closest("[title]")?.title;
      return cut.filter(lacksTip).map((element) => element.textContent);
    });
    expect(untold, view).toEqual([]);
  }
});

test("small screens have room for the graph, its trail and a line's own weight", async ({ viewer, page }) => {
  await page.setViewportSize({ width: 844, height: 390 });
  await viewer.show("#url=samples/demo.perfolio&view=flame");
  expect((await page.locator(".flame").boundingBox()).height).toBeGreaterThan(200);
  await page.setViewportSize({ width: 390, height: 844 });
  await viewer.show("#url=../../small.folded&view=flame&zoom=cc;opt;walk;walk;walk;gvn");
  const isWhole = (crumb) => crumb.scrollWidth <= crumb.clientWidth;
  await expect(viewer.crumbs.getByRole("button")).toHaveText(["all", "walk", "gvn"]);
  for (const crumb of await viewer.crumbs.getByRole("button").all()) expect(await crumb.evaluate(isWhole)).toBe(true);
  await viewer.show("#url=samples/noir.perfolio&view=source");
  await expect(page.getByRole("table", { name: "Source lines" }).getByRole("columnheader", { name: /^Self/ })).toBeVisible();
});

test("an error shows no backticks, and goes with the next step", async ({ viewer }) => {
  await viewer.open("small.folded");
  await viewer.choose("README.md");
  await expect(viewer.alert).toContainText("README.md");
  await expect(viewer.alert).not.toContainText("`");
  await viewer.button("Functions").click();
  await expect(viewer.alert).toHaveCount(0);
});

test("a small link has no tab without data", async ({ viewer, elsewhere }) => {
  await viewer.show("#url=samples/cranelift.perfolio&view=flame&pass=Register%20allocation&time=0_900000000");
  const other = await elsewhere(await viewer.link("Chat"));
  await other.settled();
  expect(await viewer.tabs()).toContain("Timeline");
  expect(await other.tabs()).not.toContain("Timeline");
});
