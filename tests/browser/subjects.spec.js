import { Viewer, expect, report, test, weights } from "./support/viewer.js";

const PASS = "compile function";

const subjectsOf = (report, pass) => report.passes.find(({ name }) => name === pass).subjects;
const figures = (row) => [row.Subject, ...[row.Total, row.Self, row.Calls].map(Number)];
const reported = (entry) => [entry.subject, entry.total_ns, entry.self_ns, entry.calls];

async function choosePass(viewer, pass) {
  await viewer.click("Passes");
  await viewer.click("Subjects");
  await viewer.page.getByRole("combobox", { name: "Subjects of" }).selectOption(pass);
  await viewer.settled();
}

test("a click on a subject shows its native flamegraph, which a small link keeps", async ({ viewer, browser }) => {
  const subjects = subjectsOf(report("demo.perfolio"), PASS);
  await viewer.open("demo.perfolio");
  await choosePass(viewer, PASS);
  expect((await viewer.table()).map(figures)).toEqual(subjects.map(reported));
  await viewer.rows("Subjects").first().getByRole("button").click();
  await viewer.settled();
  await expect(viewer.chips.last()).toContainText(subjects[0].subject);
  const [inside] = report("demo.perfolio", "--pass", PASS, "--subject", subjects[0].subject).profiles;
  expect(inside.total).toBeGreaterThan(0);
  expect(inside.total).toBeLessThan(report("demo.perfolio", "--pass", PASS).profiles[0].total);

  await viewer.click("Share");
  await viewer.page.getByRole("button", { name: "Chat" }).click();
  await expect(viewer.button("Copy link")).toBeEnabled();
  await viewer.settled();
  const address = await viewer.page.getByRole("textbox", { name: "Link" }).inputValue();
  await viewer.press("Escape");
  expect(await viewer.weights()).toEqual(weights(inside));

  const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"] });
  const other = new Viewer(await context.newPage());
  await other.page.goto(address);
  await other.settled();
  const selfWeights = Object.values(await other.weights()).map(([own]) => own);
  expect(selfWeights.reduce((a, b) => a + b)).toBe(inside.total);
  await context.close();
});

test("a header is ranked across files, with the headers that include it", async ({ viewer, page }) => {
  await viewer.open("traces.perfolio");
  await expect(viewer.main).toContainText("<map>: 60.0 ms in 2 files");
  await page.getByRole("button", { name: /^<map>\s/ }).click();
  await viewer.settled();
  const details = page.getByRole("complementary", { name: "The chosen subject" });
  await expect(details).toContainText("/usr/include/c++/12/map");
  await expect(details).toContainText("inside src/ir.h");
  await viewer.click("Self");
  await expect(viewer.rows("Subjects").first()).toContainText("<map>");
});

test("the instantiations of a template can be grouped, and count once", async ({ viewer }) => {
  await viewer.open("traces.perfolio");
  await choosePass(viewer, "InstantiateClass");
  await expect(viewer.rows("Subjects")).toHaveText([/List<List<int>>/, /List<int>/]);
  await viewer.click("By template");
  expect((await viewer.table()).map(figures)).toEqual([["List<…>", 20_000_000, 20_000_000, 4]]);
});

test("a comparison shows the subject that grew, and leads to its flamegraph", async ({ viewer }) => {
  await viewer.open("a.json", "b.json");
  await viewer.click("Subjects");
  await expect(viewer.rows("Changes").first()).toContainText(/src\/ir.h.*Source.*new/);
  await viewer.rows("Changes").filter({ hasText: "<map>" }).getByRole("button").click();
  await viewer.settled();
  await expect(viewer.chips).toHaveText([/Source/, /<map>/]);
  await expect(viewer.crumbs).toBeVisible();
});
