// A small link shows less than the sender saw, and never something else. Redaction leaves no folder.
import { readFileSync, writeFileSync } from "node:fs";
import { expect, file, perfolio, report, test } from "./support/viewer.js";

const verdicts = (viewer) => viewer.main.locator(".verdicts :is(.summary, .figures)").allInnerTexts();

/** Everything in the bundles of a link, as the terminal reports it, and the view beside them. */
function contents(link, testInfo) {
  const [view, data] = link.split("#")[1].split("data=");
  writeFileSync(testInfo.outputPath("sent.perfolio"), Buffer.from(data.slice(0, -1), "base64url"));
  return decodeURIComponent(view) + JSON.stringify(report(testInfo.outputPath("sent.perfolio")));
}

test("repeats arrive with the sender's verdict, means and spread @firefox", async ({ viewer, elsewhere }) => {
  perfolio("record", "--repeat", "10", "-o", "ten.perfolio", "--", "./split", "30");
  await viewer.open("ten.perfolio", "repeats.perfolio");
  const sent = await verdicts(viewer);
  const other = await elsewhere(await viewer.link("Chat"));
  await other.settled();
  expect(await verdicts(other)).toEqual(sent);
  await viewer.press("Escape");
  const spreads = [];
  for (const each of [viewer, other]) {
    await each.click("Spread");
    await each.click("Before");
    await expect(each.main).toContainText("over 10 runs");
    spreads.push({ ...(await each.table()).find((row) => row.Name === "wall time"), unit: "" });
  }
  expect(spreads[1]).toEqual(spreads[0]);
  const fromTerminal = await elsewhere(perfolio("share", "ten.perfolio", "--max-chars", "3000", "--base-url", process.env.TEST_SITE).trim());
  await expect(fromTerminal.main).toContainText(/Wall time[^]*± [^]* a run/);
  expect(await fromTerminal.tabs()).toContain("Spread");
});

test("a sample compared with itself arrives unchanged", async ({ viewer, elsewhere }) => {
  await viewer.show("#url=samples/miden.perfolio&compare=samples/miden.perfolio&mode=ops");
  const other = await elsewhere(await viewer.link("Chat"));
  await other.settled();
  const rows = await other.table();
  expect(rows.length).toBeGreaterThan(5);
  expect(new Set(rows.map((row) => row.Verdict))).toEqual(new Set(["unchanged"]));
});

test("without the command line, processes are still paired with themselves", async ({ viewer, page, elsewhere }) => {
  for (const name of ["a", "b", "c"]) writeFileSync(`${process.env.TEST_FILES}/${name}.c`, readFileSync(file("wide.folded")));
  const build = (...names) => ["--", "sh", "-c", names.map((name) => `gzip -9 -k -f ${name}.c; `).join("") + "true"];
  perfolio("record", "-o", "ac.perfolio", ...build("a", "c"));
  perfolio("record", "-o", "cb.perfolio", ...build("c", "b"));
  await viewer.show("#url=../../ac.perfolio&compare=../../cb.perfolio&mode=processes");
  const values = async (each) => (await each.table()).filter((row) => row.Name.startsWith("gzip")).map((row) => [row.Before, row.After]);
  const sent = await values(viewer);
  expect(sent).toHaveLength(3);
  await viewer.click("Share");
  await page.getByRole("checkbox", { name: "Command line" }).uncheck();
  for (const budget of ["Chat", "Largest"]) {
    const other = await elsewhere(await viewer.link(budget));
    await other.settled();
    await expect(other.body).not.toContainText(/\b[abc]\.c/);
    expect(await values(other), budget).toEqual(sent);
  }
});

test("a frame that the wheel has zoomed to keeps its name", async ({ viewer, page, elsewhere }) => {
  await viewer.show("#url=../../wide.folded&view=flame");
  await viewer.hoverFrame(0.5, 3);
  for (let step = 0; step < 12; step++) await page.mouse.wheel(0, -400);
  await expect(page).toHaveURL(/span=/);
  await viewer.hoverFrame(0.51, 3);
  const sent = await viewer.tooltip.innerText();
  expect(sent).toMatch(/^f\d+/);
  const other = await elsewhere(await viewer.link("Chat"));
  await other.settled();
  await other.hoverFrame(0.51, 3);
  await expect(other.tooltip).toHaveText(sent, { useInnerText: true });
});

test("a zoomed timeline, a lazy candidate and a source file arrive", async ({ viewer, elsewhere }) => {
  const received = async (fragment) => {
    await viewer.show(fragment);
    const link = await viewer.link("Chat");
    await viewer.press("Escape");
    const other = await elsewhere(link);
    await other.settled();
    return other;
  };
  const timeline = await received("#url=../../split.perfolio&view=timeline&window=100000000_140000000");
  await timeline.press("ArrowDown");
  // On a busy machine, the first block may be a wait.
  await expect(timeline.tooltip).toContainText(/Sampled for about|Off the CPU for/);

  const callsites = await received("#url=samples/demo.perfolio&view=callsites");
  expect(await callsites.main.locator(".lazy").allInnerTexts()).toEqual(await viewer.main.locator(".lazy").allInnerTexts());

  const source = await received("#url=samples/noir.perfolio&view=source");
  expect((await source.table("Copy source files"))[0]).toEqual((await viewer.table("Copy source files"))[0]);
  const selfWeights = async (each) => (await each.table("Copy lines")).map((row) => [row.Line, row.Self.replace("≥ ", "")]).filter(([, own]) => own !== "0");
  expect(await selfWeights(source)).toEqual(await selfWeights(viewer));
});

test("a total that lacks its part of [other] says so", async ({ viewer, elsewhere }) => {
  await viewer.show("#url=samples/cranelift.perfolio&view=functions");
  const sent = new Map((await viewer.table()).map((row) => [row.Function, row]));
  const other = await elsewhere(await viewer.link("Chat"));
  await other.settled();
  const rows = (await other.table()).filter((row) => row.Function !== "[other]");
  expect(rows.slice(0, 5).map((row) => [row.Function, row.Self])).toEqual([...sent.values()].slice(0, 5).map((row) => [row.Function, row.Self]));
  expect(rows.filter((row) => row.Total !== sent.get(row.Function).Total && !row.Total.startsWith("≥"))).toEqual([]);
  await expect(other.rows("Functions").filter({ hasText: "≥" }).first()).toBeVisible();
});

test("a link that is cut anywhere says so, and leaves no selection behind @firefox", async ({ viewer, page }) => {
  await viewer.show("#url=../../small.folded&compare=../../changed.folded&transform=drop:lex");
  const link = await viewer.link("Chat");
  const last = link.lastIndexOf("&data=");
  const ofFirstRelease = `${process.env.TEST_SITE}${readFileSync(file("format-1.link"), "utf8").trim()}&compare-`;
  for (const cut of [ofFirstRelease, ...[link.indexOf("#") + 3, last + 6, last + 3, last, last - 9, link.indexOf("&compare-")].map((end) => link.slice(0, end))]) {
    await page.goto("about:blank");
    await page.goto(cut);
    await expect(viewer.alert, cut.slice(-20)).toContainText("cut short");
  }
  await viewer.choose("small.folded");
  await expect(viewer.body).toHaveAttribute("data-state", "ready");
  await expect(viewer.chips).toHaveCount(0);
});

test("no folder goes along, in a subject or in the filter", async ({ viewer, page }, testInfo) => {
  await viewer.show("#url=../../secrets.json&view=passes&mode=subjects&filter=secret%20work");
  expect(contents(await viewer.link("GitHub"), testInfo)).toContain("Some Body");
  await page.getByRole("dialog").locator("summary").click();
  await expect(page.getByRole("dialog")).toContainText("../../vendor/secret/a.h");
  await page.getByRole("checkbox", { name: "Paths" }).uncheck();
  const sent = contents(await viewer.link("GitHub"), testInfo);
  expect(sent).toContain("b.h");
  expect(sent.replaceAll("secrets.json", "")).not.toMatch(/secret|Body|vendor/);
  await expect(page.getByRole("dialog")).toContainText("filter or chip stays behind");
});

test("the dialog remembers its settings, checks the address, and knows which link was copied @firefox", async ({ viewer, page }) => {
  await viewer.show("#url=../../split.perfolio");
  const link = await viewer.link("GitHub");
  await viewer.click("Copy link");
  await expect(viewer.button("Copied")).toBeVisible();
  expect(await viewer.clipboard()).toBe(link);
  await page.getByRole("checkbox", { name: "Host name" }).uncheck();
  await expect(viewer.button("Copy link")).toBeEnabled();
  await expect(viewer.body).not.toContainText("Copied");
  await page.getByLabel("Viewer address").fill("my viewer");
  await expect(page.getByRole("dialog")).toContainText("is not the address of a viewer");
  await page.getByLabel("Viewer address").fill("https://example.org/p/");
  await page.reload();
  await viewer.settled();
  expect(await viewer.link("GitHub")).toMatch(/^https:\/\/example\.org\/p\/#/);
  await expect(page.getByRole("checkbox", { name: "Host name" })).not.toBeChecked();
});

// The file is never written again: if this fails, the code is wrong.
test("a stored link to a folded comparison opens with its sender's verdict", async ({ viewer }) => {
  await viewer.show(readFileSync(file("folded-comparison.link"), "utf8").trim());
  await expect(viewer.main).toContainText("CPU time +3.9% (+3.5% to +4.2%), most of it in optimise.");
  await expect(viewer.main).toContainText(/20 pairs[^]*87\.9 ms → 91\.3 ms/);
  await expect(viewer.main).toContainText("Cut to fit a link");
});
