// Records real programs, and serves the site from a sub-path beside them.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { serve } from "../../../scripts/lib/browser.js";

/** A trace like clang's. Each call is a pass, a subject, and a start and length in milliseconds. */
function trace(...calls) {
  const templates = [["InstantiateClass", "List<List<int>>", 50, 10], ["InstantiateClass", "List<int>", 52, 4]];
  const event = ([name, detail, start, length]) => ({ ph: "X", pid: 1, tid: 1, name, ts: start * 1000, dur: length * 1000, args: { detail } });
  return JSON.stringify([...calls, ...templates].map(event));
}

const SECRETS = ["../../vendor/secret/a.h", "/Users/Some Body/secret work/b.h", "C:\\Users\\Some Body\\secret\\c.h"];

const WRITTEN = {
  "secrets.json": trace(...SECRETS.map((subject, at) => ["Source", subject, 10 * at, 9])),
  "calls.json": trace(["opt", "long", 0, 40], ["opt", "short", 41, 8], ["emit", "x", 70, 30]),
  "a.json": trace(["Source", "/usr/include/c++/12/map", 0, 20]),
  "b.json": trace(["Source", "./src/ir.h", 0, 45], ["Source", "/usr/bin/../include/c++/12/map", 1, 40]),
  "small.folded": "cc;parse;lex 30\ncc;parse 10\ncc;opt;walk;walk;walk;gvn 40\ncc;opt;walk 5\ncc;emit;lex 15\n",
  "changed.folded": "cc;parse;lex 30\ncc;parse 10\ncc;opt;walk;gvn 90\ncc;link 20\n",
  "namesakes.txt": [["one", 3], ["two", 5]]
    .map(([program, count]) => `cc 7 1.000000: ${count} cycles:\n\t10 [unknown] (/lib/libx.so)\n\t20 work+0x4 (/bin/${program})\n\t30 start+0x4 (/lib/libc.so)\n\n`)
    .join(""),
  "evil.folded": "main;<img src=x onerror=window.ran=1> 7\nmain;=1+1 3\n",
  "wide.folded": Array.from({ length: 100_000 }, (_, n) => `main;g${n % 50};f${n} ${n + 1}\n`).join(""),
  "trunk.folded": ["left 6", "right 4"].map((leaf) => `${Array.from({ length: 90 }, (_, n) => `t${n};`).join("")}${leaf}\n`).join(""),
};

export default async function setup() {
  if (!process.env.PERFOLIO) throw new Error("PERFOLIO must be the path of the program");
  const root = mkdtempSync(path.join(tmpdir(), "perfolio-browser-"));
  const run = (program, ...words) => execFileSync(program, words, { cwd: root, stdio: "pipe" });
  const perfolio = (...words) => run(process.env.PERFOLIO, ...words);

  // PERFOLIO_SITE tries a site that is not built into the program yet.
  if (process.env.PERFOLIO_SITE) cpSync(process.env.PERFOLIO_SITE, path.join(root, "tools/viewer"), { recursive: true });
  else perfolio("site", "tools/viewer");
  for (const [name, text] of Object.entries(WRITTEN)) writeFileSync(path.join(root, name), text);
  cpSync(path.join(import.meta.dirname, "../../fixtures/newer-section.perfolio"), path.join(root, "newer-section.perfolio"));
  const source = path.join(import.meta.dirname, "../../workloads/split.c");
  run("cc", "-O2", "-g", "-fomit-frame-pointer", source, "-o", "split");
  perfolio("record", "--sources", "-o", "split.perfolio", "--", "./split", "600");
  run("cc", "-O2", "-g", path.join(import.meta.dirname, "../../workloads/loops.c"), "-o", "loops");
  perfolio("record", "--assembly", "--sources", "--phase-tokens", "-o", "loops.perfolio", "--", "./loops", "200");
  perfolio("record", "--repeat", "3", "-o", "repeats.perfolio", "--", "./split", "200");
  const build = "./split 300 & gzip -9 <wide.folded >/dev/null; wait; ./split 100";
  perfolio("record", "-o", "build.perfolio", "--", "sh", "-c", build);
  run("cc", "-O2", "-pthread", path.join(import.meta.dirname, "../../workloads/heap.c"), "-o", "heap");
  perfolio("record", "--heap", "-o", "heap.perfolio", "--", "./heap", "peak");
  run("cc", "-O2", "-pthread", path.join(import.meta.dirname, "../../workloads/waits.c"), "-o", "waits");
  perfolio("record", "-o", "waits.perfolio", "--", "./waits", "kinds");
  perfolio("record", "-o", "steps.perfolio", "--", "sh", "-c", "sleep 0.6; ./split 300; true");
  perfolio("import", "a.json", "b.json", "-o", "traces.perfolio");
  perfolio("demo", "--no-open", "-o", "demo.perfolio");

  const servers = [await serve(root), await serve(root)];
  process.env.TEST_FILES = root;
  process.env.TEST_SITE = `${servers[0].origin}/tools/viewer/`;
  process.env.TEST_OTHER_ORIGIN = servers[1].origin;
  return () => {
    servers.forEach((server) => server.close());
    rmSync(root, { recursive: true });
  };
}
