// A view follows every chip, or says that it does not.
import { readFileSync, writeFileSync } from "node:fs";
import { expect, file, perfolio, report, test, weights } from "./support/viewer.js";

test("the overview does not name a dropped function", async ({ viewer }) => {
  await viewer.show("#url=../../small.folded&transform=drop:lex");
  await expect(viewer.main).toContainText("gvn is the hottest function: 72.7%");
});

test("each view says which chips it does not follow", async ({ viewer }) => {
  const [demo, repeats] = ["#url=samples/demo.perfolio", "#url=../../repeats.perfolio"];
  for (const [fragment, notice] of [
    [`${demo}&view=timeline&thread=1`, /thread does not apply to the counters beneath/],
    [`${demo}&view=ops&transform=merge:x`, /Transforms do not apply/],
    [`${repeats}&view=spread&run=split`, /always takes all runs/],
    [`${repeats}&compare=../../repeats.perfolio&time=0_50000000`, /time range does not apply to wall time/],
    ["#url=../../build.perfolio&view=processes&mode=waterfall&cpu=0", /CPU does not apply to the waterfall/],
  ]) {
    await viewer.show(fragment);
    await expect(viewer.main).toContainText(notice);
  }
});

test("counters follow a phase, and the row of a repeated phase opens that one", async ({ viewer }) => {
  const script = "for n in 40 120; do echo __GO__; ./split $n >/dev/null; echo __REST__; done";
  perfolio("record", "--phase-tokens", "-o", "phases.perfolio", "--", "sh", "-c", script);
  await viewer.show("#url=../../phases.perfolio&view=counters");
  const rows = await viewer.table();
  const second = rows.find((row) => /GO.*REST.* #2$/.test(row.Phase));
  await viewer.click(second.Phase);
  const all = report("phases.perfolio", "--phase", second.Phase.replace(" #2", "")).profiles[0].total;
  const total = Object.values(await viewer.weights()).reduce((sum, [own]) => sum + own, 0);
  expect(total).toBe(report("phases.perfolio", "--phase", second.Phase).profiles[0].total);
  expect(total).toBeLessThan(all);
  await viewer.click("Counters");
  expect((await viewer.table()).map((row) => row.Phase)).toEqual([second.Phase]);
});

test("under a time range, the slowest calls are ranked by their part in it", async ({ viewer }) => {
  await viewer.show("#url=../../calls.json&view=passes&item=opt&time=38000000_47000000");
  await expect(viewer.main.locator("section", { hasText: "Slowest calls" }).locator("li")).toHaveText([/short.*6\.00 ms.*75\.0%/, /long.*2\.00 ms.*25\.0%/]);
});

test("a counter that was not counted has no chart", async ({ viewer }, testInfo) => {
  const lines = [1, 2].flatMap((second) => [`${second}.0,${second}00,,page-faults,100,100.00,,`, `${second}.0,<not counted>,,cycles,0,0.00,,`]);
  writeFileSync(testInfo.outputPath("stat.csv"), lines.join("\n") + "\n");
  await viewer.open(testInfo.outputPath("stat.csv"));
  await viewer.click("Counters");
  await expect(viewer.page.getByRole("img", { name: /over time, peak/ })).toHaveAccessibleName(/^page-faults/);
});

test("exports follow the transforms and the selection, and keep their unit", async ({ viewer }, testInfo) => {
  await viewer.show("#url=../../split.perfolio&view=flame&transform=focus:three_quarters");
  const shown = await viewer.weights();
  for (const format of ["Folded stacks", "pprof", "speedscope"]) {
    const [profile] = report(await viewer.exported(format, testInfo)).profiles;
    expect([profile.unit, weights(profile)], format).toEqual(["nanoseconds", shown]);
  }
  await viewer.show("#url=../../calls.json&pass=opt&time=38000000_47000000");
  const { traceEvents } = JSON.parse(readFileSync(await viewer.exported("Chrome trace", testInfo), "utf8"));
  expect(traceEvents.filter((event) => event.ph === "X").map((event) => [event.name, event.dur])).toEqual([["opt", 2000], ["opt", 6000]]);
});

test("the exports of a comparison hold both sides, or say which one", async ({ viewer, page }, testInfo) => {
  await viewer.open("small.folded", "changed.folded");
  const both = JSON.parse(perfolio("diff", await viewer.exported("Perfolio bundle", testInfo), "--format", "json"));
  expect(both.tables).toEqual(JSON.parse(perfolio("diff", file("small.folded"), file("changed.folded"), "--format", "json")).tables);
  expect(readFileSync(await viewer.exported("Folded stacks", testInfo), "utf8")).toContain("cc;emit;lex 15 0\n");
  expect(readFileSync(await viewer.exported("SVG", testInfo), "utf8")).toContain("before and after");
  await viewer.click("Export");
  await expect(page.getByRole("button", { name: "pprof (After only)" })).toBeVisible();
});
