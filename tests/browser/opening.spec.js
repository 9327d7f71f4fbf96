import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Viewer, expect, file, percent, report, test, weights } from "./support/viewer.js";

test("a recorded program is dropped, zoomed, and has the terminal's numbers", async ({ viewer, page }) => {
  const [profile] = report("split.perfolio").profiles;
  await viewer.start();
  await expect(viewer.body).toHaveAttribute("data-state", "empty");
  await expect(viewer.main).toContainText("never leave this machine");
  await viewer.drop("split.perfolio");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("split 600");
  await viewer.click("Flamegraph");
  for (let row = 1; !(await viewer.crumbs.innerText()).includes("three_quarters"); row++) {
    expect(row).toBeLessThan(10);
    await viewer.clickFrame(0.3, row);
  }
  const share = percent(weights(profile).three_quarters[1], profile.total);
  expect(Math.abs(parseFloat(share) - 75)).toBeLessThan(8);
  await expect(viewer.crumbs).toContainText(share);
  expect(await viewer.weights()).toEqual(weights(profile));
});

test("each sample run opens from the start page", async ({ viewer, page }) => {
  for (const [name, tab] of [[/demo/i, "Callsites"], [/C build/, "Processes"], [/faster/, "Changes"], [/Cranelift/, "Passes"], [/Lua/, "Ops"], [/Miden/, "Ops"], [/Noir/, "Source"], [/RISC-V/, "Source"]]) {
    await viewer.start();
    await page.locator(".samples").getByRole("button", { name }).click();
    await viewer.settled();
    expect(await viewer.tabs()).toContain(tab);
  }
});

test("other tools' files have the same numbers here as in the terminal", async ({ viewer }) => {
  const everyday = ["utf16-crlf.folded", "spaces.perf.txt", "clang19-async.trace.json", "default-type.pb.gz"];
  for (const name of [...everyday.map((name) => `everyday/${name}`), "seed-tools/noir-ledger.beta26.json"]) {
    await viewer.open(name);
    expect(await viewer.weights(), name).toEqual(weights(report(name).profiles[0]));
  }
});

test("a bad file names its cause and leaves the open profile in place", async ({ viewer }, testInfo) => {
  await viewer.open("small.folded");
  writeFileSync(testInfo.outputPath("cut.perfolio"), readFileSync(file("split.perfolio")).subarray(0, 200));
  await viewer.choose(testInfo.outputPath("cut.perfolio"));
  await expect(viewer.body).toHaveAttribute("data-state", "error");
  await expect(viewer.alert).toContainText(/cut\.perfolio.*cut short/);
  await viewer.click("Dismiss");
  expect((await viewer.weights()).cc).toEqual([0, 100]);
});

test("a load shows progress and can be cancelled", async ({ viewer, page }) => {
  await viewer.open("small.folded");
  await page.route("**/never.perfolio", () => {});
  await page.evaluate(() => (location.hash = "url=never.perfolio"));
  await expect(viewer.body).toHaveAttribute("data-state", "loading");
  await expect(page.getByRole("progressbar")).toBeVisible();
  await viewer.click("Cancel");
  expect((await viewer.weights()).cc).toEqual([0, 100]);
});

test("a hosted file opens with the view beside it, and a 404 is explained", async ({ viewer }) => {
  await viewer.start("#url=../../small.folded&view=flame&q=gvn");
  await expect(viewer.main).toContainText("40.0%");
  await viewer.start("#url=/missing.perfolio");
  await expect(viewer.alert).toContainText("404");
});

test.describe("another origin", () => {
  test.use({ otherOrigins: ["TEST_OTHER_ORIGIN"] });
  test("that does not allow the read is explained", async ({ viewer }) => {
    await viewer.start(`#url=${process.env.TEST_OTHER_ORIGIN}/small.folded`);
    await expect(viewer.alert).toContainText("CORS");
  });
});

test("perfolio view opens its file, and its token stays out of links", async ({ page }) => {
  const env = { ...process.env, PERFOLIO_VIEWER_URL: "" };
  const server = spawn(process.env.PERFOLIO, ["view", file("small.folded"), "--no-open"], { env });
  try {
    const address = String(await once(server.stdout, "data")).trim();
    const viewer = new Viewer(page);
    await page.goto(address);
    await viewer.settled();
    expect((await viewer.weights()).lex).toEqual([45, 45]);
    await viewer.click("Share");
    await expect(page.getByRole("dialog")).toContainText("nobody else");
    await expect(viewer.button("Save as HTML")).toBeVisible();
    await page.getByLabel("Viewer address").fill(process.env.TEST_SITE);
    const link = page.getByRole("textbox", { name: "Link" });
    await expect(link).toHaveValue(/data=/);
    expect(await link.inputValue()).not.toContain(path.basename(new URL(address).pathname));
  } finally {
    server.kill();
  }
});

test("estimated stacks say so where they are shown, and measured ones do not", async ({ viewer }) => {
  for (const name of ["real/callgrind.out", "real/cprofile.prof"]) {
    await viewer.open(name);
    expect(await viewer.weights(), name).toEqual(weights(report(name).profiles[0]));
    await viewer.click("Flamegraph");
    await expect(viewer.main).toContainText("The stacks are estimated");
  }
  await viewer.open("real/cachegrind.out");
  await viewer.click("Flamegraph");
  await expect(viewer.main).not.toContainText("estimated");
});
