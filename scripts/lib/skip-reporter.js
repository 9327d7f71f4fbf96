// Adds the browser tests that were skipped to the list that tests/skip describes.
import { appendFileSync } from "node:fs";

export default class SkipReporter {
  /**
   * @param {import("@playwright/test/reporter").TestCase} test
   * @param {import("@playwright/test/reporter").TestResult} result
   */
  onTestEnd(test, result) {
    const list = process.env.PERFOLIO_SKIPS;
    if (result.status !== "skipped" || !list) return;
    const reason = test.annotations.find(({ description }) => description)?.description ?? "no reason is given";
    appendFileSync(list, `setup\t${reason.replace(/\s+/g, " ")}\t${test.title}\n`);
  }
}
