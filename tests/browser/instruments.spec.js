import { expect, percent, report, test, weights } from "./support/viewer.js";

let demo;

test.beforeEach(async ({ viewer }) => {
  demo ??= report("demo.perfolio");
  await viewer.open("demo.perfolio");
});

const grouped = (number) => number.toLocaleString("en-US");

test("each line of the overview leads to its evidence", async ({ viewer, page }) => {
  for (const [card, tab] of [["Passes", "Passes"], ["Functions", "Functions"], ["Ops", "Ops"], ["Phases", "Flamegraph"], ["Lazy", "Callsites"], ["CPUs", "Counters"]]) {
    await viewer.click("Overview");
    const heading = page.getByRole("heading", { name: new RegExp(`^${card}`) });
    await page.locator(".card", { has: heading }).getByRole("listitem").getByRole("button").first().click();
    await expect(page.locator('.tabs [aria-current="page"]'), card).toHaveText(tab);
    while (await viewer.chips.count()) await viewer.chips.getByRole("button").first().click();
  }
  await viewer.click("Overview");
  for (const warning of demo.warnings) await expect(viewer.main).toContainText(warning);
});

test("one click on a pass shows the native flamegraph of only that pass", async ({ viewer }) => {
  await viewer.click("Passes");
  await viewer.click("Flat");
  const shown = (await viewer.table()).map((row) => [row.Pass, ...[row.Total, row.Self, row["On CPU"], row.Calls].map(Number)]);
  expect(shown).toEqual(demo.passes.map((pass) => [pass.name, pass.total_ns, pass.self_ns, pass.cpu_ns, pass.calls]));
  await viewer.click("optimize");
  await expect(viewer.chips).toContainText("optimize");
  await expect(viewer.crumbs).toBeVisible();
  const [inside] = report("demo.perfolio", "--pass", "optimize").profiles;
  expect(inside.total).toBeLessThan(demo.profiles[0].total);
  expect(await viewer.weights()).toEqual(weights(inside));
});

test("a pass has its durations and slowest calls", async ({ viewer, page }) => {
  await viewer.click("Passes");
  await viewer.rows("Passes").filter({ hasText: "compile function" }).locator("td").last().click();
  const details = page.getByRole("complementary", { name: "The chosen pass" });
  await expect(details).toContainText("Duration of one call");
  await expect(details).toContainText(demo.passes.find((pass) => pass.name === "compile function").slowest[0].subject);
});

test("a phase has its counters per CPU, and leads to its flamegraph", async ({ viewer, page }) => {
  const phase = demo.phases[1];
  await viewer.click("Counters");
  const faults = (phase) => phase.counters.find((counter) => counter.event === "page-faults");
  expect((await viewer.table()).map((row) => Number(row["page-faults"]))).toEqual(demo.phases.map((phase) => faults(phase).total));
  await page.getByRole("combobox", { name: "Event" }).selectOption("page-faults");
  await expect(page.locator(".heatmap tbody tr").nth(1).locator("td")).toHaveText(Object.values(faults(phase).per_cpu).map(grouped));
  await viewer.rows("Phases").nth(1).getByRole("button").click();
  expect(await viewer.weights()).toEqual(weights(report("demo.perfolio", "--phase", phase.name).profiles[0]));
});

test("a click on an op shows the procedures that run it", async ({ viewer }) => {
  await viewer.click("Ops");
  const rows = await viewer.table();
  expect(Object.fromEntries(rows.map((row) => [row.Op, Number(row.Count)]))).toEqual(Object.fromEntries(demo.ops.map((op) => [op.name, op.count])));
  await viewer.rows("Ops").first().locator("td").last().click();
  const counts = demo.procedures.flatMap((procedure) => procedure.ops.filter((op) => op.name === rows[0].Op).map((op) => op.count));
  await expect(viewer.rows("Procedures")).toHaveCount(counts.length);
  await expect(viewer.rows("Procedures").filter({ hasText: grouped(Math.max(...counts)) })).toHaveCount(1);
});

test("the slider marks the lazy candidates that the terminal finds", async ({ viewer, page }) => {
  await viewer.click("Callsites");
  for (const threshold of ["0.4", "0.95", "0"]) {
    await page.getByRole("slider").fill(threshold);
    const { callsites } = report("demo.perfolio", "--lazy-threshold", threshold);
    await expect(page.locator("tr.lazy")).toHaveCount(callsites.flatMap((site) => site.lazy_candidates).length);
  }
});

test("the program's own instruments appear", async ({ viewer, page }) => {
  await viewer.click("Metrics");
  const counter = demo.instruments.find((instrument) => !instrument.values && instrument.unit !== "bytes");
  await expect(viewer.main).toContainText(grouped(counter.total));
  for (const { name } of demo.instruments) await expect(viewer.main).toContainText(name);
  await page.getByRole("textbox", { name: "Filter" }).fill("nothing is called so");
  await expect(viewer.main).toContainText("No such metric");
});

test("threads and CPUs each split the total, and a view says when it cannot follow", async ({ viewer, page }) => {
  await viewer.click("Functions");
  const ownTime = async () => (await viewer.table()).reduce((sum, row) => sum + Number(row.Self), 0);
  for (const facet of ["Thread", "CPU"]) {
    await viewer.click("Select");
    const count = await page.getByRole("combobox", { name: facet }).getByRole("option").count();
    await viewer.press("Escape");
    let sum = 0;
    for (let index = 1; index < count; index++) {
      await viewer.select(facet, { index });
      sum += await ownTime();
    }
    expect(sum, facet).toBe(demo.profiles[0].total);
    await viewer.click("Ops");
    await expect(viewer.main).toContainText("does not apply");
    await viewer.chips.getByRole("button").click();
    await viewer.click("Functions");
  }
});

test("a range dragged on the strip restricts every view", async ({ viewer, page }) => {
  const box = await page.locator(".strip .surface").boundingBox();
  await page.mouse.move(box.x + box.width * 0.6, box.y + box.height * 0.6);
  await page.mouse.down();
  await page.mouse.move(box.x + box.width * 0.8, box.y + box.height * 0.6, { steps: 3 });
  await page.mouse.up();
  await expect(viewer.chips).toContainText("Time");
  const part = Object.values(await viewer.weights()).reduce((sum, [own]) => sum + own, 0);
  expect(parseFloat(percent(part, demo.profiles[0].total))).toBeGreaterThan(2);
  expect(parseFloat(percent(part, demo.profiles[0].total))).toBeLessThan(60);
});

test("the timeline shows each thread's passes, and zooms", async ({ viewer, page }) => {
  await viewer.click("Timeline");
  const box = await page.locator(".timeline").boundingBox();
  const names = demo.passes.map((pass) => pass.name);
  const isOnPass = async () => (await viewer.tooltip.isVisible()) && names.includes(await viewer.tooltip.locator("strong").innerText());
  for (let y = 20; !(await isOnPass()); y += 10) {
    expect(y).toBeLessThan(200);
    await page.mouse.move(box.x + box.width * 0.2, box.y + y);
    await viewer.settled();
  }
  await page.mouse.wheel(0, -400);
  await viewer.click("Select this time");
  await expect(viewer.chips).toContainText("Time");
});

test("the keyboard picks a block of the timeline, and the address keeps its lanes", async ({ viewer, page }) => {
  await viewer.click("Timeline");
  for (let presses = 0; !(await viewer.tooltip.allInnerTexts()).join().includes("Pass, for"); presses++) {
    expect(presses).toBeLessThan(5);
    await viewer.press("ArrowDown");
  }
  const first = await viewer.tooltip.innerText();
  await viewer.press("ArrowRight");
  expect(await viewer.tooltip.innerText()).not.toBe(first);
  const pass = await viewer.tooltip.locator("strong").innerText();
  await viewer.press("Enter");
  await viewer.click("Flamegraph of every call of this pass");
  await expect(viewer.chips).toContainText(pass);
  await page.goBack();
  await viewer.click("Whole stacks");
  await viewer.press("Shift+ArrowDown");
  await expect(page).toHaveURL(/view=timeline&scroll=100&mode=whole$/);
});
