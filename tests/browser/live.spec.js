// `record --live`: the page follows a recording, and holds still meanwhile.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { test as base, expect, report, Viewer } from "./support/viewer.js";

const test = base.extend({
  /** A recording that lasts until `stop` is called. */
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
  recording: async ({}, use, testInfo) => {
    const [bundle, flag] = ["live.perfolio", "running"].map((name) => testInfo.outputPath(name));
    writeFileSync(flag, "");
    const words = ["record", "--live", "-o", bundle, "--", "sh", "-c", 'while [ -e "$0" ]; do ./split 100; done', flag];
    const child = spawn(process.env.PERFOLIO, words, { cwd: process.env.TEST_FILES, env: { ...process.env, BROWSER: "true", PERFOLIO_VIEWER_URL: process.env.TEST_SITE }, stdio: ["ignore", "ignore", "pipe"] });
    let messages = "";
    child.stderr.on("data", (text) => (messages += text));
    await expect.poll(() => messages).toMatch(/Live view: \S+\n/);
    const stop = async () => {
      rmSync(flag, { force: true });
      await expect.poll(() => messages, { timeout: 30_000 }).toContain("finished recording");
    };
    await use({ address: /Live view: (\S+)/.exec(messages)[1], bundle, stop });
    rmSync(flag, { force: true });
    child.kill("SIGKILL");
    await once(child, "exit");
  },
});

const SLOW = { timeout: 30_000 };

/** The weight of the zoomed frame, in milliseconds. */
async function weight(viewer) {
  const [, number, unit] = /([\d.]+) (ms|s)/.exec(await viewer.crumbs.innerText());
  return Number(number) * (unit === "s" ? 1000 : 1);
}

test("a live flamegraph grows, and keeps its zoom and its search until it is the finished bundle", async ({ page, recording, elsewhere }) => {
  const viewer = new Viewer(page);
  await page.goto(recording.address);
  const search = page.getByRole("textbox", { name: "Search" });
  await search.fill("three_quarters", SLOW);
  await expect(page.locator(".matches")).toContainText(/\d match/, SLOW);
  await search.press("Enter");
  const zoomed = viewer.crumbs.locator("[aria-current]");
  await expect(zoomed).toHaveText("three_quarters");
  const address = page.url();
  for (let update = 0; update < 2; update++) {
    const before = await weight(viewer);
    await expect.poll(() => weight(viewer), SLOW).toBeGreaterThan(before);
  }
  await expect(zoomed).toHaveText("three_quarters");
  await expect(search).toBeFocused();
  expect(page.url()).toBe(address);

  await viewer.click("Pause");
  await page.waitForTimeout(500);
  await viewer.settled();
  const paused = await weight(viewer);
  const other = await elsewhere(await viewer.link("GitHub"));
  await other.settled();
  await viewer.press("Escape");
  await page.waitForTimeout(2000);
  expect([await weight(viewer), await weight(other)]).toEqual([paused, paused]);
  await expect(other.page.getByRole("group", { name: "Live view" })).toHaveCount(0);

  await viewer.click("Resume");
  await viewer.click("Last 5 s");
  const start = () => Number(/time=(\d+)_/.exec(page.url())?.[1] ?? 0);
  await expect.poll(start, SLOW).toBeGreaterThan(2e9);
  expect(await weight(viewer)).toBeLessThan(5100);
  await viewer.click("Last 5 s");
  await expect(viewer.chips).toHaveCount(0);

  await recording.stop();
  await expect(page.getByRole("group", { name: "Live view" })).toHaveCount(0, SLOW);
  await expect(zoomed).toHaveText("three_quarters");
  const total = Object.values(await viewer.weights()).reduce((sum, [own]) => sum + own, 0);
  expect(total).toBe(report(recording.bundle).profiles[0].total);
});

test("a browser that asks and never reads holds nothing up, and the token guards the data", async ({ recording, request }) => {
  const { hostname, port, pathname, origin } = new URL(recording.address);
  const stalled = connect(Number(port), hostname).pause();
  stalled.on("error", () => {});
  stalled.write(`GET ${pathname}perfolio-viewer_bg.wasm HTTP/1.1\r\nHost: x\r\n\r\n`.repeat(20));
  await expect.poll(async () => Number(await (await request.get(`${origin}${pathname}live.txt`)).text()), SLOW).toBeGreaterThan(1);
  expect((await request.get(`${origin}/0.perfolio`)).status()).toBe(404);
  await recording.stop();
  expect(report(recording.bundle).profiles[0].total).toBeGreaterThan(0);
  stalled.destroy();
});
