#!/usr/bin/env python3
"""How often `perfolio diff --fail-above 5` is wrong on real recordings, with ten runs a side.

usage: bench/gate.py [TRIALS]

PERFOLIO names the release program; the C library must lie beside it.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PERFOLIO = Path(os.environ.get("PERFOLIO", ROOT / "target/release/perfolio")).resolve()
TRIALS = int(sys.argv[1]) if len(sys.argv) > 1 else 40
RISK = 0.05


def build() -> None:
    sources = [ROOT / "bench/gate.c", PERFOLIO.with_name("libperfolio_c.a")]
    command = ["cc", "-O2", "-Wall", "-Wextra", "-Werror", "-I", str(ROOT / "instrument/c/include")]
    libraries = ["-lpthread", "-ldl", "-lm"]
    subprocess.run([*command, *map(str, sources), *libraries, "-o", "compiler"], check=True)


def record(name: str, percent: int) -> str:
    """Ten runs whose pass `optimise` does this much of its usual work."""
    command = [str(PERFOLIO), "record", "--repeat", "10", "-o", name, "--", "./compiler"]
    environment = {**os.environ, "OPTIMISE_PERCENT": str(percent)}
    subprocess.run(command, check=True, env=environment, stderr=subprocess.DEVNULL)
    return name


def regressions(before: str, after: str) -> list[tuple[str, str]]:
    command = [str(PERFOLIO), "diff", before, after, "--fail-above", "5", "--format", "json"]
    output = subprocess.run(command, check=False, capture_output=True).stdout
    return [(row["table"], row["name"]) for row in json.loads(output)["regressions"]]


def show(what: str, count: int, target: str, is_met: bool) -> None:
    print(f"  {what}: {count} of {TRIALS}, target {target}: {'met' if is_met else 'MISSED'}")


def main() -> None:
    build()
    alarms = found = 0
    for _ in range(TRIALS):
        # Each pair that is compared is recorded one straight after the other.
        first, second, slow = record("first", 100), record("second", 100), record("slow", 120)
        alarms += bool(regressions(first, second))
        found += ("passes", "optimise") in regressions(second, slow)
    print("The gate, on a C program of four passes")
    show("identical programs fail", alarms, "at most 5%", alarms <= RISK * TRIALS)
    show("a pass slower by 20% is named", found, "at least 95%", TRIALS - found <= RISK * TRIALS)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
