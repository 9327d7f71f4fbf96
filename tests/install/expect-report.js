// Checks the JSON report of the first Rust or C example in docs/instrumenting.md.
//
// usage: node tests/install/expect-report.js REPORT
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

const report = JSON.parse(readFileSync(process.argv[2], "utf8"));
const columns = (rows, ...keys) => rows.map((row) => keys.map((key) => row[key]));

assert.deepEqual(columns(report.passes, "name", "calls"), [
  ["compile", 2],
  ["emit", 2],
]);
assert.deepEqual(columns(report.ops, "name", "count"), [["add", 300]]);
assert.deepEqual(columns(report.procedures, "name", "total"), [["log", 300]]);
assert.deepEqual(columns(report.callsites, "caller", "calls", "unique_evals", "lazy_candidates"), [
  ["main", 1000, [1000, 100], [1]],
]);
assert.deepEqual(columns(report.phases, "name").flat(), ["START -> run", "run -> END"]);
assert.equal(report.profiles.find((profile) => profile.name === "guest: gas").total, 300);
