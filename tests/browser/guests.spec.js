import { expect, report, test } from "./support/viewer.js";

const LUA = "tools/viewer/samples/lua.perfolio";

test("ops have the report's times, and a click leads from an op to its host code and back", async ({ viewer, page }) => {
  await viewer.open(LUA);
  await expect(viewer.main).toContainText("distance words.lua:47 takes most time");
  await viewer.click("Ops");
  const times = (rows, name, time) => Object.fromEntries(rows.map((row) => [row[name], Number(row[time])]));
  expect(times(await viewer.table(), "Op", "Time")).toEqual(times(report(LUA).ops, "name", "time_ns"));

  await viewer.click("SETTABLE");
  await expect(viewer.chips).toHaveText([/Focus.*SETTABLE/]);
  await expect(page.getByRole("combobox", { name: "Profile" })).toHaveValue("guest-time");
  const functions = await viewer.weights();
  expect(functions.luaH_resize[1]).toBeGreaterThan(0);
  expect(functions.main).toBeUndefined();

  await viewer.start(`#url=samples/lua.perfolio&view=functions&item=luaH_resize`);
  await viewer.settled();
  await expect(viewer.rows("Guest code").first()).toContainText("distance words.lua:47 · SETTABLE");
  await viewer.click("Guest code");
  await expect(page.getByRole("combobox", { name: "Profile" })).toHaveValue("guest-time");
  await expect(page.locator(".matches")).toContainText("match");
});
