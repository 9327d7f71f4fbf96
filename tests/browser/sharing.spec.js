import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, file, perfolio, report, test, weights } from "./support/viewer.js";

test("a link opens elsewhere on the same zoom, selection and numbers, at each budget @firefox", async ({ viewer, elsewhere }) => {
  await viewer.start("#url=samples/cranelift.perfolio");
  await viewer.settled();
  await viewer.select("Pass", "Register allocation");
  await viewer.click("Flamegraph");
  await viewer.clickFrame(0.05, 4);
  await expect(viewer.crumbs).toContainText("regalloc2");
  const [crumbs, chips] = [await viewer.crumbs.innerText(), await viewer.chips.allInnerTexts()];
  await viewer.click("Share");
  for (const [budget, most] of [["Chat", 3_000], ["GitHub", 60_000], ["Largest", 1_000_000]]) {
    const address = await viewer.link(budget);
    expect(address.length).toBeLessThanOrEqual(most);
    await expect(viewer.page.getByRole("dialog")).toContainText(address.length.toLocaleString("en-US"));
    const other = await elsewhere(address);
    await other.settled();
    const withoutTrunk = (text) => text.replace(/\s*\w+ trunks$/, "");
    expect(withoutTrunk(await other.crumbs.innerText()), budget).toBe(withoutTrunk(crumbs));
    expect(await other.chips.allInnerTexts()).toEqual(chips);
  }
});

test("the terminal's link keeps its total, tells what went, and says when it was cut @firefox", async ({ elsewhere }) => {
  const address = perfolio("share", "wide.folded", "--base-url", process.env.TEST_SITE).trim();
  const other = await elsewhere(address);
  await expect(other.main).toContainText("Cut to fit a link");
  expect((await other.weights()).main[1]).toBe(5_000_050_000);
  await expect((await elsewhere(address.slice(0, 2000))).alert).toContainText("cut short");
});

test("the dialog warns that data from a newer version is dropped", async ({ viewer }) => {
  await viewer.open("newer-section.perfolio");
  await viewer.click("Share");
  await expect(viewer.page.getByRole("dialog")).toContainText("section NEXT");
});

test("a link of the first release still opens", async ({ viewer }) => {
  await viewer.start(readFileSync(file("format-1.link"), "utf8").trim());
  await expect(viewer.crumbs).toContainText(/parse.*lex.*30/);
  await expect(viewer.chips).toContainText("emit");
  expect((await viewer.weights()).cc).toEqual([0, 85]);
});

test("what goes along is shown, and each part can be removed", async ({ viewer, page, elsewhere }) => {
  await viewer.open("split.perfolio");
  await viewer.click("Share");
  await expect(page.getByRole("checkbox", { name: /^Source text/ })).not.toBeChecked();
  const whole = await elsewhere(await viewer.link("GitHub"));
  await expect(whole.body).toContainText("./split 600");
  for (const name of [/^Host name/, /^Command line/, /^Paths/]) await page.getByRole("checkbox", { name }).uncheck();
  const redacted = await elsewhere(await viewer.link("GitHub"));
  await redacted.settled();
  await expect(redacted.body).not.toContainText("split 600");
  await expect(redacted.main.getByText("Host", { exact: true })).toHaveCount(0);
  expect(await redacted.tabs()).not.toContain("Source");
  expect(await redacted.weights()).toEqual(weights(report("split.perfolio").profiles[0]));
});

test("machine code travels under the switch for source text, in a link and in an HTML file", async ({ viewer, page, elsewhere }, testInfo) => {
  const instructions = (viewer) => viewer.page.getByRole("table", { name: "Instructions" }).locator("tbody");
  await viewer.open("loops.perfolio");
  await viewer.click("Source");
  await viewer.rows("Machine code").filter({ hasText: "either" }).click();
  await expect(page.getByRole("heading", { name: "either" })).toBeVisible();
  const listing = await instructions(viewer).textContent();
  await viewer.click("Share");
  await page.getByRole("checkbox", { name: /^Source text and machine code/ }).uncheck();
  const without = await elsewhere(await viewer.link("GitHub"));
  await without.settled();
  expect(await without.tabs()).not.toContain("Source");
  await page.getByRole("checkbox", { name: /^Source text and machine code/ }).check();
  const small = await elsewhere(await viewer.link("Chat"));
  await expect(instructions(small)).toHaveText(listing);

  perfolio("export", "loops.perfolio", "--format", "html", "-o", testInfo.outputPath("code.html"));
  const offline = await elsewhere(`${pathToFileURL(testInfo.outputPath("code.html")).href}#view=source&function=either`, { offline: true });
  await expect(instructions(offline)).toHaveText(listing);
});

test("an HTML file opens from disk with the network off, from the page or the terminal", async ({ viewer, elsewhere }, testInfo) => {
  await viewer.open("split.perfolio");
  await viewer.click("Flamegraph");
  await viewer.clickFrame(0.3, 3);
  const crumbs = await viewer.crumbs.innerText();
  const fromPage = await elsewhere(pathToFileURL(await viewer.exported("HTML file", testInfo)).href, { offline: true });
  await expect(fromPage.crumbs).toHaveText(crumbs, { useInnerText: true });
  perfolio("export", "split.perfolio", "--format", "html", "-o", testInfo.outputPath("terminal.html"));
  const fromTerminal = await elsewhere(pathToFileURL(testInfo.outputPath("terminal.html")).href, { offline: true });
  await fromTerminal.settled();
  expect(await fromTerminal.weights()).toEqual(weights(report("split.perfolio").profiles[0]));
});

test("the Export menu's files read back whole", async ({ viewer }, testInfo) => {
  await viewer.open("small.folded");
  for (const format of ["Perfolio bundle", "Folded stacks", "pprof", "speedscope"]) {
    expect(weights(report(await viewer.exported(format, testInfo)).profiles[0]), format).toEqual(weights(report("small.folded").profiles[0]));
  }
  expect(readFileSync(await viewer.exported("SVG", testInfo), "utf8")).toMatch(/<svg[^]*gvn/);
});

test("two files are compared, with what only one of them has", async ({ viewer, page }) => {
  await viewer.open("small.folded");
  await Promise.all([page.waitForEvent("filechooser").then((chooser) => chooser.setFiles(file("changed.folded"))), viewer.button("Compare").click()]);
  await expect(viewer.main).toContainText("--repeat");
  await viewer.hoverFrame(0.2, 2);
  await expect(viewer.tooltip).toContainText(/opt.*Before.*45.*After.*90.*\+100\.0%/);
  await page.getByRole("button", { name: /^Functions, self/ }).click();
  const { tables } = JSON.parse(perfolio("diff", "small.folded", "changed.folded", "--format", "json"));
  const expected = tables.find((table) => table.table === "functions_self").rows;
  const shown = await viewer.table();
  expect(shown.map((row) => [row.Name, row.Before, row.After]).sort()).toEqual(expected.map((row) => [row.name, `${row.before ?? ""}`, `${row.after ?? ""}`]).sort());
  await expect(viewer.rows("Changes").filter({ hasText: "link" })).toContainText("new");
  await viewer.click("Normalised");
  await expect(viewer.rows("Changes").filter({ hasText: "gvn" })).toContainText(/40\.0%.*60\.0%/);
  await expect(page).toHaveURL(/mode=functions_self/);
  await viewer.click("gvn");
  await expect(page.locator(".matches")).toContainText("2 matches");
});

test("repeats show their spread, and get verdicts in a comparison", async ({ viewer }) => {
  await viewer.open("repeats.perfolio");
  await viewer.click("Spread");
  await expect(viewer.main).toContainText("over 3 runs");
  await viewer.open("repeats.perfolio", "repeats.perfolio");
  await expect(viewer.main).toContainText("no evidence");
});
