// The page as a user drives it, and the terminal's numbers to check it against.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { test as base, expect } from "@playwright/test";
import { settled } from "../../../scripts/lib/browser.js";

const ROW_HEIGHT = 20;

/** The path of a file that the set-up made, or of one of the repository's fixtures. */
export function file(name) {
  const made = path.resolve(process.env.TEST_FILES, name);
  return existsSync(made) ? made : path.join(import.meta.dirname, "../../fixtures", name);
}

export function perfolio(...words) {
  return execFileSync(process.env.PERFOLIO, words, { cwd: process.env.TEST_FILES, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 });
}

export function report(name, ...flags) {
  return JSON.parse(perfolio("report", file(name), "--format", "json", ...flags));
}

/** Self and total by name, from a profile of the JSON report. */
export function weights(profile) {
  return Object.fromEntries(profile.functions.map((row) => [row.label ?? row.name, [row.self, row.total]]));
}

export function percent(part, whole) {
  return part === whole ? "100%" : `${((100 * part) / whole).toFixed(1)}%`;
}

function parseCsv(text) {
  const field = (match) => match[1]?.replaceAll('""', '"') ?? match[2];
  const lines = text.trimEnd().split("\n");
  const [header, ...rows] = lines.map((line) => [...`${line},`.matchAll(/(?:"((?:[^"]|"")*)"|([^,]*)),/g)].map(field));
  const names = header.map((name) => name.replace(/ \((?!%).*\)$/, ""));
  return rows.map((row) => Object.fromEntries(names.map((name, at) => [name, row[at]])));
}

export class Viewer {
  constructor(page) {
    this.page = page;
    this.body = page.locator("body");
    this.main = page.getByRole("main");
    this.crumbs = page.getByRole("group", { name: "Zoomed frame" });
    this.tooltip = page.getByRole("tooltip");
    this.chips = page.locator(".chip");
    this.alert = page.getByRole("alert");
  }

  async start(fragment = "") {
    await this.page.goto(process.env.TEST_SITE + fragment);
    await this.page.getByRole("banner").waitFor();
  }

  /** Starts anew at an address that names a profile. */
  async show(fragment) {
    await this.page.goto("about:blank");
    await this.start(fragment);
    await this.settled();
  }

  async choose(...names) {
    await this.page.locator("input[type=file]").setInputFiles(names.map(file));
  }

  async open(...names) {
    await this.start();
    await this.choose(...names);
    await this.settled();
  }

  async drop(name) {
    const make = ([name, base64]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], name));
      return transfer;
    };
    const dataTransfer = await this.page.evaluateHandle(make, [name, readFileSync(file(name), "base64")]);
    for (const event of ["dragover", "drop"]) await this.body.dispatchEvent(event, { dataTransfer });
    await this.settled();
  }

  settled() {
    return settled(this.page);
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true }).first();
  }

  async click(name) {
    await this.button(name).click();
    await this.settled();
  }

  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await this.settled();
    }
  }

  tabs() {
    return this.page.locator(".tabs button").allInnerTexts();
  }

  async select(facet, option) {
    await this.click("Select");
    await this.page.getByRole("combobox", { name: facet }).selectOption(option);
    await this.press("Escape");
  }

  /** The point of the flamegraph at a share of its width, in a row; the root's row is 0. */
  async flamePoint(share, row) {
    const box = await this.page.locator(".flame").boundingBox();
    return [box.x + share * box.width, box.y + (row + 0.5) * ROW_HEIGHT];
  }

  async hoverFrame(share, row) {
    await this.page.mouse.move(...(await this.flamePoint(share, row)));
    await this.settled();
  }

  async clickFrame(share, row, options) {
    await this.page.mouse.click(...(await this.flamePoint(share, row)), options);
    await this.settled();
  }

  async search(text) {
    await this.page.getByRole("textbox", { name: "Search" }).fill(text);
    await this.settled();
  }

  rows(table) {
    return this.page.getByRole("treegrid", { name: table }).locator("tbody tr[aria-rowindex]");
  }

  /** Firefox refuses a read that a write overtakes, so it is made again. */
  async clipboard() {
    let text;
    const read = async () => (text = await this.page.evaluate(() => navigator.clipboard.readText()));
    await expect(read).toPass({ timeout: 10_000 });
    return text;
  }

  async copied(format, button = "Copy the table") {
    await this.page.evaluate(() => navigator.clipboard.writeText("-"));
    await this.click(button);
    await this.page.getByRole("button", { name: format }).click();
    await expect.poll(() => this.clipboard()).not.toBe("-");
    return this.clipboard();
  }

  /** The main table with every digit, or the one that this button copies. */
  async table(button) {
    return parseCsv(await this.copied("CSV", button));
  }

  /** In the Share dialog, the link at a budget. */
  async link(budget) {
    if (!(await this.page.getByRole("dialog").isVisible())) await this.click("Share");
    await this.page.getByRole("button", { name: budget }).click();
    await this.settled();
    await expect(this.page.getByRole("button", { name: /^Cop(y link|ied)/ })).toBeEnabled();
    return this.page.getByRole("textbox", { name: "Link" }).inputValue();
  }

  async exported(format, testInfo) {
    await this.click("Export");
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.page.getByRole("button", { name: format }).click()]);
    await download.saveAs(testInfo.outputPath(download.suggestedFilename()));
    return testInfo.outputPath(download.suggestedFilename());
  }

  /** Like `weights`, from the Functions view. */
  async weights() {
    await this.click("Functions");
    return Object.fromEntries((await this.table()).map((row) => [row.Function, [Number(row.Self), Number(row.Total)]]));
  }
}

/** Every test also fails on an error in the page, and on a request that leaves its origin. */
export const test = base.extend({
  otherOrigins: [[], { option: true }],
  /** Opens an address for someone else, who shares nothing with the test's own page. */
  elsewhere: async ({ browser, permissions }, use) => {
    const contexts = [];
    await use(async (address, options) => {
      contexts.push(await browser.newContext({ permissions, ...options }));
      const viewer = new Viewer(await contexts.at(-1).newPage());
      await viewer.page.goto(address);
      return viewer;
    });
    for (const context of contexts) await context.close();
  },
  viewer: async ({ page, otherOrigins }, use) => {
    const faults = [];
    const allowed = [process.env.TEST_SITE, ...otherOrigins.map((name) => process.env[name])].map((url) => new URL(url).origin);
    page.on("pageerror", (error) => faults.push(error.message));
    page.context().on("request", (request) => {
      const { protocol, origin } = new URL(request.url());
      if (protocol.startsWith("http") && (!allowed.includes(origin) || request.method() !== "GET")) faults.push(request.url());
    });
    await use(new Viewer(page));
    expect(faults).toEqual([]);
  },
});

export { expect };
