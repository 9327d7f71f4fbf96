#!/usr/bin/env python3
"""The cost of ops and guest stacks in real Lua, beside the same Lua without hooks.

usage: bench/lua.py [ROUNDS]

In each round a bare and a hooked Lua run at once on one CPU, and their own CPU times are compared.
PERFOLIO names the release program; the C library must lie beside it.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PERFOLIO = Path(os.environ.get("PERFOLIO", ROOT / "target/release/perfolio")).resolve()
ROUNDS = int(sys.argv[1]) if len(sys.argv) > 1 else 5
TARGET = 1.5

SCRIPTS = {
    "calls": """
        local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end
        assert(fib(34) == 5702887)""",
    "loops": """
        local primes = 0
        for _ = 1, 40 do
          local crossed = {}
          for n = 1, 200000 do crossed[n] = false end
          for n = 2, 200000 do
            if not crossed[n] then
              primes = primes + 1
              for multiple = n * n, 200000, n do crossed[multiple] = true end
            end
          end
        end
        assert(primes == 40 * 17984)""",
    "arithmetic": """
        local x = 1
        for n = 1, 40000000 do x = (x * 31 + n) & 0xffffff end
        assert(x > 0)""",
}
RECORD = [str(PERFOLIO), "record", "-o", "run.perfolio"]
# Each way to run Lua, and whether the target is for it.
WAYS = {
    "ops and stacks, with samples": ([*RECORD, "--", "{pin}", "./hooked"], True),
    "ops and stacks, --no-sample": ([*RECORD, "--no-sample", "--", "{pin}", "./hooked"], True),
    "lines too, with samples": ([*RECORD, "--", "{pin}", "./lines"], False),
    "hooks switched off": (["{pin}", "./hooked"], False),
}


def build() -> None:
    library = str(PERFOLIO.with_name("libperfolio_c.a"))
    for arguments in ["bare", "bare"], ["hooked", library], ["lines", library, "-DPROFILE_LINES"]:
        subprocess.run([str(ROOT / "examples/lua/build"), *arguments], check=True)


def start(words: list[str], script: str) -> subprocess.Popen[bytes]:
    pin = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
    command = [part for word in words for part in (pin if word == "{pin}" else [word])]
    return subprocess.Popen([*command, script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def slowdown(words: list[str], script: str) -> float:
    pair = [start(words, script), start(["{pin}", "./bare"], script)]
    hooked, bare = (float(process.communicate()[0]) for process in pair)
    return hooked / bare


def main() -> None:
    build()
    for name, text in SCRIPTS.items():
        Path(f"{name}.lua").write_text(f"{text}\nprint(os.clock())\n")
        print(f"Lua, {name}: CPU time against bare Lua, median and range of {ROUNDS} rounds")
        for way, (words, has_target) in WAYS.items():
            ratios = [slowdown(words, f"{name}.lua") for _ in range(ROUNDS)]
            median = statistics.median(ratios)
            verdict = f", target {TARGET}: {'met' if median <= TARGET else 'MISSED'}"
            spread = f"({min(ratios):.2f} to {max(ratios):.2f})"
            print(f"  {way}: {median:.2f} {spread}{verdict if has_target else ''}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
