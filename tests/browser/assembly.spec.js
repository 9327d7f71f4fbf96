import { expect, percent, report, test } from "./support/viewer.js";

const rows = (page, table, marked = "") => page.getByRole("table", { name: table }).locator(`tbody tr:not(.gap)${marked}`);
const addresses = (page, marked) => rows(page, "Instructions", marked).locator("td.line");
const hex = (instructions) => instructions.map(({ address }) => address.slice(2));

/** The terminal's listing of a function, and the instructions of its hottest loop. */
function annotated(name, ...flags) {
  const [code] = report("loops.perfolio", "--annotate", name, ...flags).code;
  const at = (address) => code.instructions.findIndex((instruction) => instruction.address === address);
  return { ...code, loop: code.instructions.slice(at(code.hottest_loop.first), at(code.hottest_loop.last) + 1) };
}

test("the view opens at the hottest loop, with the terminal's shares", async ({ viewer, page }) => {
  const churn = annotated("churn");
  await page.setViewportSize({ width: 1400, height: 560 });
  await viewer.open("loops.perfolio");
  await viewer.click("Source");
  await expect(addresses(page, ".looping")).toHaveText(hex(churn.loop));
  for (const row of await rows(page, "Instructions", ".looping").all()) await expect(row).toBeInViewport();
  const shares = churn.loop.map(({ self }) => (self ? percent(self, churn.self) : ""));
  await expect(rows(page, "Instructions", ".looping").locator("td:first-child")).toHaveText(shares);
  await expect(rows(page, "Instructions", ".looping").locator("path.looping")).toHaveCount(churn.loop.length);
  await expect(rows(page, "Instructions").filter({ hasText: /tell/ }).first()).toContainText(/call|bl/);
});

test("lines and instructions light each other", async ({ viewer, page }) => {
  const churn = annotated("churn");
  await viewer.open("loops.perfolio");
  await viewer.click("Source");
  const heavy = rows(page, "Source lines").filter({ hasText: "// HEAVY" });
  const number = Number(await heavy.locator(".line").innerText());
  await heavy.hover();
  const ofLine = churn.instructions.filter(({ inline_chain }) => inline_chain.some(({ line }) => line === number));
  await expect(addresses(page, ".lit")).toHaveText(hex(ofLine));

  await rows(page, "Instructions", ".looping").filter({ hasText: "mul" }).click();
  await expect(rows(page, "Source lines", "[aria-current]")).toContainText("// MIX");
  await page.getByRole("list", { name: "Inline chain" }).getByRole("button", { name: `loops.c:${number}` }).click();
  await expect(rows(page, "Source lines", "[aria-current]")).toContainText("// HEAVY");

  await rows(page, "Source lines").filter({ hasText: "// SECOND" }).click();
  await expect(page.getByRole("heading", { name: "either" })).toBeVisible();
});

test("a function leads to its code, which follows the selection", async ({ viewer, page }) => {
  await viewer.open("loops.perfolio");
  await viewer.click("Functions");
  await viewer.rows("Functions").filter({ hasText: "either" }).click();
  await viewer.settled();
  await viewer.main.getByRole("button", { name: "Source", exact: true }).click();
  for (const phase of ["START -> __SECOND__", "__SECOND__ -> END"]) {
    await viewer.select("Phase", phase);
    await expect(addresses(page, ".looping")).toHaveText(hex(annotated("either", "--phase", phase).loop));
  }
});
