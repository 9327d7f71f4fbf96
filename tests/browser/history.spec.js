// Comparisons that `perfolio compare` recorded, and trends.
import { writeFileSync } from "node:fs";
import path from "node:path";
import { expect, perfolio, test } from "./support/viewer.js";

test("what compare wrote opens as a comparison, with the terminal's sentence", async ({ viewer }) => {
  perfolio("compare", "--runs", "3", "--warmup", "0", "-o", "pairs.perfolio", "./split 20", "./split 60");
  const { summary } = JSON.parse(perfolio("diff", "pairs.perfolio", "--format", "json"));
  await viewer.open("pairs.perfolio");
  await expect(viewer.main).toContainText(summary);
  await expect(viewer.main).toContainText("3 pairs in random order");
  await expect(viewer.main.locator(".verdicts .figures dt")).toHaveText(["wall time", "CPU time", "peak memory"]);
});

test("a trend marks its step, and a click on that opens the comparison", async ({ viewer, page }) => {
  const names = Array.from({ length: 12 }, (_, run) => `history-${run}.folded`);
  for (const [run, name] of names.entries()) {
    const stacks = `cc;lex ${3000 + (run % 3)}\ncc;colour ${(run < 7 ? 6000 : 7500) + (run % 2)}\n`;
    writeFileSync(path.join(process.env.TEST_FILES, name), stacks);
  }
  await viewer.open(...names);
  await viewer.click("Trend");
  await expect(viewer.main).toContainText(JSON.parse(perfolio("trend", ...names, "--format", "json")).summary);
  await page.getByRole("combobox", { name: "Table" }).selectOption({ index: 1 });
  await expect(page.getByRole("combobox", { name: "Row" })).toHaveValue("colour");
  await viewer.click("+25.0%");
  await expect(page).toHaveURL(/runs=6-6_7-7/);
  await expect(viewer.main.locator(".verdicts")).toContainText("9,000 → 10,502");
  await page.goBack();
  await expect(page.getByRole("combobox", { name: "Row" })).toHaveValue("colour");
});
