import { expect, report, test, weights } from "./support/viewer.js";

test("a function has its callers and callees, and the call tree opens", async ({ viewer }) => {
  await viewer.open("small.folded");
  await viewer.click("Functions");
  await viewer.rows("Functions").filter({ hasText: "walk" }).click();
  await expect(viewer.rows("Callers")).toHaveText([/opt.*45/, /walk.*40/]);
  await expect(viewer.rows("Callees")).toHaveText([/gvn.*40/, /walk.*40/]);
  await viewer.click("Call tree");
  await expect(viewer.rows("Functions").first()).toContainText(/cc.*100/);
  await expect(viewer.rows("Functions").filter({ hasText: "parse" })).toContainText("40");
});

test("functions of one name stay apart, and unnamed time is told by named caller", async ({ viewer }) => {
  await viewer.open("namesakes.txt");
  await viewer.click("Functions");
  await expect(viewer.rows("Named callers")).toHaveText([/work \(two\).*5/, /work \(one\).*3/]);
  await viewer.rows("Functions").filter({ hasText: /^work \(one\)/ }).click();
  await expect(viewer.rows("Callees")).toHaveText([/libx\.so.*3/]);
  await viewer.press("d");
  await expect(viewer.rows("Functions").first()).toContainText(/libx\.so.*5/);
  await expect(viewer.rows("Functions").filter({ hasText: "(one)" })).toHaveCount(0);
});

test("a tree's open rows and its order are in the address", async ({ viewer, page }) => {
  await viewer.start("#url=../../small.folded&view=functions&mode=tree&sort=name&future=1");
  const rows = viewer.rows("Functions");
  await expect(rows.nth(1)).toContainText("emit");
  await rows.filter({ hasText: "opt" }).getByRole("button", { name: "Collapse" }).click();
  await expect(page).toHaveURL(/&open=-[0-9a-f]+$/);
  await page.reload();
  await expect(rows).toHaveText([/^cc/, /^emit/, /^lex/, /^opt/, /^parse/, /^lex/]);
});

test("a build's processes lead to their flamegraphs, also through a link", async ({ viewer, page }) => {
  await viewer.open("build.perfolio");
  await viewer.click("Processes");
  const [profile] = report("build.perfolio", "--process", "split").profiles;
  const split = (await viewer.table()).find((row) => row.Process === "split");
  expect(Number(split.Total)).toBe(profile.total);
  await viewer.click("split");
  await expect(viewer.chips).toContainText("split");
  expect(await viewer.weights()).toEqual(weights(profile));
  await viewer.press("m");
  await viewer.click("Processes");
  await expect(viewer.main).toContainText("Transforms do not apply");
  await viewer.press("u");
  await viewer.click("Functions");
  await viewer.click("Share");
  const link = await page.getByRole("textbox", { name: "Link" }).inputValue();
  await page.goto("about:blank");
  await page.goto(link);
  await viewer.settled();
  expect(await viewer.weights()).toEqual(weights(profile));
});

test("100,000 rows sort, filter and copy, with few of them in the page", async ({ viewer, page }) => {
  await viewer.open("wide.folded");
  await viewer.click("Functions");
  const rows = viewer.rows("Functions");
  await expect(rows.first()).toContainText(/f99999.*100,000/);
  expect(await rows.count()).toBeLessThan(200);
  await page.getByRole("treegrid", { name: "Functions" }).getByRole("button", { name: "Total" }).click();
  await expect(rows.first()).toContainText(/main.*5,000,050,000/);
  await page.getByRole("treegrid", { name: "Functions" }).press("End");
  await expect(rows.last()).toContainText(/^f0/);
  await page.getByRole("textbox", { name: "Filter", exact: true }).fill("f1234");
  await expect(rows).toHaveCount(11);
  expect(await viewer.table()).toHaveLength(11);
  expect(await viewer.copied("Markdown")).toMatch(/\| f12349 \|.*12,350/);
});

test("embedded sources show the cost of each line", async ({ viewer, page }) => {
  await viewer.open("seed-tools/noir-ledger.beta26.json");
  await viewer.click("Source");
  const [{ functions }] = report("seed-tools/noir-ledger.beta26.json").profiles;
  const { total } = functions.find((row) => row.name === "main.nr:42:34::isqrt(total)");
  await viewer.rows("Source files").filter({ hasText: "main.nr" }).click();
  const line = page.getByRole("table", { name: "Source lines" }).getByRole("row").filter({ hasText: "isqrt(total)" });
  expect(Number(await line.getByRole("cell").nth(1).innerText())).toBeGreaterThanOrEqual(total);
  await viewer.open("split.perfolio");
  await viewer.click("Source");
  await expect(viewer.rows("Source files").filter({ hasText: "split.c" })).toHaveCount(1);
});

test("a stack 30,000 frames deep works in every view", async ({ viewer }) => {
  await viewer.open("everyday/deep.folded");
  for (const step of ["Flamegraph", "Inverted", "Top-down"]) await viewer.click(step);
  await viewer.search("leaf");
  await viewer.click("Next match");
  await expect(viewer.crumbs).toContainText(/leaf.*71\.4%/);
  expect((await viewer.weights()).e[1]).toBe(7);
  for (const step of ["Call tree", "Inverted", "Overview", "Share"]) await viewer.click(step);
  await expect(viewer.page.getByRole("textbox", { name: "Link" })).toHaveValue(/data=/);
});

test("a frame named like markup or a formula is only text", async ({ viewer, page }) => {
  await viewer.open("evil.folded");
  await expect(viewer.main).toContainText("<img src=x onerror=window.ran=1>");
  await viewer.click("Flamegraph");
  await viewer.hoverFrame(0.3, 2);
  await expect(viewer.tooltip).toContainText("<img src=x");
  await viewer.press("Enter", "f");
  await expect(viewer.chips).toContainText("<img");
  await viewer.press("u");
  expect(Object.keys(await viewer.weights())).toContain("'=1+1");
  expect(await viewer.copied("Markdown")).not.toContain("<img");
  await expect(page.locator("img")).toHaveCount(0);
  expect(await page.evaluate(() => window.ran)).toBeUndefined();
});
