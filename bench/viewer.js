#!/usr/bin/env node
// Compares the viewer with speedscope in headless Chromium, from choosing a file to its painted flamegraph.
//
// usage: viewer.js [--all] [FOLDED_FILE...]
//
// Both open folded text, and then each opens the same profile in its own file format. Speedscope starts in
// its left-heavy view, which merges stacks as our flamegraph does and is its fastest.
// It takes minutes over a file of more than 200 MB, or crashes, so it gets such a file only with --all.
//
// With no files it makes two, and keeps them in the cache, as import.py does.
// PERFOLIO names the release binary.
import { execFileSync } from "node:child_process";
import { closeSync, cpSync, existsSync, mkdirSync, mkdtempSync, openSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import path from "node:path";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import { chromium } from "@playwright/test";
import { chromiumOptions, serve, settled } from "../scripts/lib/browser.js";

/** @typedef {import("@playwright/test").Page} Page */
/** @typedef {{ seconds: number, megabytes: number }} Cost */

const { values: flags, positionals } = parseArgs({ options: { all: { type: "boolean" } }, allowPositionals: true });
const perfolio = process.env.PERFOLIO ?? "target/release/perfolio";
const cache = process.env.PERFOLIO_CACHE ?? path.join(process.env.XDG_CACHE_HOME ?? path.join(homedir(), ".cache"), "perfolio");
/** A larger file is opened only once. */
const LARGE_BYTES = 200e6;
const ROUNDS = 3;
/** How long speedscope may take before it is stopped. */
const PATIENCE_SECONDS = 120;

/** @param {number} lines */
function generated(lines) {
  const [file, partial] = ["folded", "partial"].map((extension) => path.join(cache, "bench", `${lines}.${extension}`));
  if (!existsSync(file)) {
    mkdirSync(path.dirname(file), { recursive: true });
    const out = openSync(partial, "w");
    execFileSync("python3", [path.join(import.meta.dirname, "make_profile.py"), `${lines}`], { stdio: ["ignore", out, "inherit"] });
    closeSync(out);
    renameSync(partial, file);
  }
  return file;
}

/** Resolves with the milliseconds from the choice of a file to the frame after the flamegraph is painted. */
function timeLoad() {
  const isShown = () => document.body.dataset.state === "ready" || (/ - speedscope/.test(document.title) && document.querySelectorAll("canvas").length > 1);
  return new Promise((done) => {
    const watch = async () => {
      const began = performance.now();
      do await new Promise(requestAnimationFrame);
      while (!isShown());
      await new Promise(requestAnimationFrame);
      done(performance.now() - began);
    };
    document.addEventListener("change", watch, { capture: true, once: true });
  });
}

/**
 * Opens a file in a new browser. Memory is the peak resident size of the page's process, workers included.
 * When the tab crashes or is stopped, the time is that until then, and the memory is not a number.
 * @param {string} address
 * @param {string} file
 * @param {(page: Page) => Promise<void>} [afterwards]
 * @returns {Promise<Cost>}
 */
async function open(address, file, afterwards) {
  const browser = await chromium.launch(chromiumOptions());
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    await page.goto(address, { waitUntil: "networkidle" });
    await page.evaluate(() => new PerformanceObserver((tasks) => tasks.getEntries().forEach((task) => performance.mark("blocked", { detail: task.duration }))).observe({ type: "longtask" }));
    const loaded = Promise.all([page.evaluate(timeLoad), page.locator("input[type=file]").setInputFiles(file, { timeout: 0 })]);
    const began = performance.now();
    const stopped = setTimeout(PATIENCE_SECONDS * 1000, undefined, { ref: false });
    const [milliseconds] = (await Promise.race([loaded.catch(ignoreCrash), stopped])) ?? [];
    if (milliseconds === undefined) return { seconds: (performance.now() - began) / 1000, megabytes: NaN };
    const { processInfo } = await (await browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
    const peaks = processInfo.filter(({ type }) => type === "renderer").map(({ id }) => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${id}/status`, "utf8"))?.[1]));
    await afterwards?.(page);
    return { seconds: milliseconds / 1000, megabytes: (Math.max(...peaks) * 1024) / 1e6 };
  } finally {
    await browser.close();
  }
}

/** @param {unknown} error */
function ignoreCrash(error) {
  if (!/crashed|closed/.test(String(error))) throw error;
  return undefined;
}

/**
 * Zooms or hovers once per frame, and gives the times between frames, ascending.
 * @param {string} gesture
 */
async function frameTimes(gesture) {
  const surface = /** @type {Element} */ (document.querySelector(".flame"));
  const box = surface.getBoundingClientRect();
  const times = [];
  for (let step = 0, before = await new Promise(requestAnimationFrame); step < 240; step++) {
    const at = { bubbles: true, cancelable: true, clientX: box.x + (gesture === "zoom" ? 400 : 5 * step), clientY: box.y + 150 };
    surface.dispatchEvent(gesture === "zoom" ? new WheelEvent("wheel", { ...at, deltaY: step < 120 ? -30 : 30 }) : new PointerEvent("pointermove", { ...at, pointerType: "mouse" }));
    const now = await new Promise(requestAnimationFrame);
    times.push(now - before);
    before = now;
  }
  return times.sort((a, b) => a - b);
}

/** @param {Page} page */
async function interact(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  const busy = async () => (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN;
  for (const gesture of ["zoom", "hover"]) {
    const before = await busy();
    const times = await page.evaluate(frameTimes, gesture);
    const work = (1000 * ((await busy()) - before)) / times.length;
    const late = times.filter((time) => time > 25).length;
    console.log(`  ${gesture}: ${work.toFixed(1)} ms of main-thread work a frame, ${verdict(work <= 16, "16 ms")}; ${late} of ${times.length} frames late`);
    await settled(page);
  }
  const longest = await page.evaluate(() => Math.max(0, ...performance.getEntriesByName("blocked").map((mark) => /** @type {PerformanceMark} */ (mark).detail)));
  console.log(`  longest main-thread task, loading included: ${longest || "under 50"} ms, ${verdict(longest < 100, "100 ms")}`);
}

/**
 * @param {boolean} met
 * @param {string} target
 */
function verdict(met, target) {
  return `target ${target}: ${met ? "met" : "MISSED"}`;
}

/** @param {Cost[]} costs */
function median(costs) {
  return costs.toSorted((a, b) => a.seconds - b.seconds)[costs.length >> 1];
}

/** @param {Cost} cost */
function describe(cost) {
  return Number.isNaN(cost.megabytes) ? `crashed or stopped after ${cost.seconds.toFixed(0)} s` : `${cost.seconds.toFixed(2)} s, ${cost.megabytes.toFixed(0)} MB`;
}

/**
 * @param {string} origin
 * @param {string} file
 * @param {string} scratch
 */
async function compare(origin, file, scratch) {
  const { size } = statSync(file);
  const isLarge = size > LARGE_BYTES;
  const withPeer = !isLarge || flags.all;
  console.log(`${path.basename(file)}, ${(size / 1e6).toFixed(0)} MB`);
  const [bundle, json] = ["input.perfolio", "input.speedscope.json"].map((name) => path.join(scratch, name));
  execFileSync(perfolio, ["import", file, "-o", bundle], { stdio: "ignore" });
  if (withPeer) execFileSync(perfolio, ["export", bundle, "--format", "speedscope", "-o", json], { stdio: "ignore" });
  const jobs = [
    { what: "as text", ourFile: file, theirFile: file, target: 5, afterwards: isLarge ? interact : undefined },
    { what: "in each one's own format", ourFile: bundle, theirFile: json, target: 15, afterwards: undefined },
  ];
  for (const { what, ourFile, theirFile, target, afterwards } of jobs) {
    const ourCosts = [];
    const theirCosts = [];
    for (let round = 0; round < (isLarge ? 1 : ROUNDS); round++) {
      ourCosts.push(await open(`${origin}/perfolio/#view=flame`, ourFile, afterwards));
      if (withPeer) theirCosts.push(await open(`${origin}/speedscope/#view=left-heavy`, theirFile));
    }
    const ours = median(ourCosts);
    if (Number.isNaN(ours.megabytes)) throw new Error(`Perfolio did not open ${ourFile}`);
    console.log(`  ${what}: Perfolio ${describe(ours)}${isLarge ? `, ${verdict(ours.megabytes < 600, "600 MB")}` : ""}`);
    if (withPeer) {
      const theirs = median(theirCosts);
      const ratio = theirs.seconds / ours.seconds;
      const atLeast = Number.isNaN(theirs.megabytes) ? "at least " : "";
      console.log(`    speedscope ${describe(theirs)}: ${atLeast}${ratio.toFixed(1)} times as long, ${verdict(ratio >= target, `${target}`)}`);
    }
  }
}

const files = positionals.length > 0 ? positionals : [30_000, 300_000].map(generated);
const root = mkdtempSync(path.join(tmpdir(), "perfolio-bench-"));
const server = await serve(root);
try {
  execFileSync(perfolio, ["site", path.join(root, "perfolio")], { stdio: "ignore" });
  cpSync(path.join(import.meta.dirname, "../node_modules/speedscope/dist/release"), path.join(root, "speedscope"), { recursive: true });
  const parts = readdirSync(path.join(root, "perfolio")).filter((name) => name !== "samples");
  const compressed = parts.reduce((sum, name) => sum + execFileSync("gzip", ["-9c", path.join(root, "perfolio", name)], { maxBuffer: 1 << 26 }).length, 0);
  console.log(`The site: ${(compressed / 1e3).toFixed(0)} kB gzipped, ${verdict(compressed < 1.5e6, "1.5 MB")}`);
  for (const file of files) await compare(server.origin, file, root);
} finally {
  server.close();
  rmSync(root, { recursive: true });
}
