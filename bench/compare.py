#!/usr/bin/env python3
"""How well `perfolio compare` and `perfolio trend` tell a change from noise, beside hyperfine.

usage: bench/compare.py [gate] [smallest] [trend] [counters]     all four by default

PERFOLIO names the release program; the C library must lie beside it. TRIALS is how often each
comparison is made, and TIME how many seconds it lasts. With the defaults it takes an hour.
"""

import contextlib
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PERFOLIO = Path(os.environ.get("PERFOLIO", ROOT / "target/release/perfolio")).resolve()
TRIALS = int(os.environ.get("TRIALS", "20"))
TIME = float(os.environ.get("TIME", "30"))
RISK = 0.05
# `optimise` does 7/24 of the work of gate.c, so a tenth more of it is 2.9% more in all.
USUAL, SLOWER = "OPTIMISE_PERCENT=100 ./compiler", "OPTIMISE_PERCENT=110 ./compiler"
EMPTY_PASSES = 200_000


def build(source: Path, program: str) -> None:
    include, library = ROOT / "instrument/c/include", PERFOLIO.with_name("libperfolio_c.a")
    words = ["cc", "-O2", "-I", include, source, library, "-lpthread", "-ldl", "-lm", "-o", program]
    subprocess.run(list(map(str, words)), check=True)


def perfolio(*words: str) -> Any:
    command = [str(PERFOLIO), *words, "--format", "json"]
    return json.loads(subprocess.run(command, check=False, capture_output=True).stdout)


def compare(before: str, after: str, *flags: str) -> Any:
    return perfolio("compare", "--time", str(TIME), "--fail-above", "1", *flags, before, after)


def show(what: str, count: int, trials: int, is_wanted: bool) -> None:
    is_met = (trials - count if is_wanted else count) <= RISK * trials
    target = "at least 95%" if is_wanted else "at most 5%"
    print(f"  {what}: {count} of {trials}, target {target}: {'met' if is_met else 'MISSED'}")


@contextlib.contextmanager
def build_beside() -> Iterator[None]:
    """Compiles C++ over and over."""
    Path("beside.cpp").write_text('#include <regex>\nstd::regex pattern("a+");\n')
    script = "until [ -e stop ]; do g++ -O2 -c beside.cpp; done; rm stop"
    with subprocess.Popen(["sh", "-c", script]):
        try:
            yield
        finally:
            Path("stop").touch()


def gate() -> None:
    loads: dict[str, Callable[[], contextlib.AbstractContextManager[None]]] = {
        "alone": contextlib.nullcontext,
        "beside a build": build_beside,
    }
    for title, load in loads.items():
        alarms = found = 0
        with load():
            for _ in range(TRIALS):
                alarms += compare(USUAL, USUAL, "--together")["gate"] == "failed"
                slower = compare(USUAL, SLOWER, "--together")
                found += slower["gate"] == "failed" and " in optimise" in slower["summary"]
        print(f"compare --together --time {TIME:g} --fail-above 1, {title}")
        show("an unchanged program fails", alarms, TRIALS, is_wanted=False)
        show("2.9% more work fails, and its pass is named", found, TRIALS, is_wanted=True)


def by_perfolio(command: str, *flags: str) -> tuple[float, float]:
    """The change in CPU time that it sees between a command and itself, and its margin."""
    rows = compare(command, command, *flags)["tables"][0]["rows"]
    row = next(row for row in rows if row["name"] == "CPU time")
    return row["relative_change"], (row["interval"][1] - row["change"]) / row["before"]


def by_hyperfine(command: str) -> tuple[float, float]:
    """The same for wall time. It states no interval, so this is the 95% one of its two means."""
    start = time.monotonic()
    subprocess.run(command, shell=True, check=True, stdout=subprocess.DEVNULL)
    runs = max(3, round(TIME / 2 / (time.monotonic() - start)))
    flags = ["--shell=none", "--warmup=1", f"--runs={runs}", "--export-json=times.json"]
    subprocess.run(["hyperfine", *flags, command, command], check=True, capture_output=True)
    before, after = json.loads(Path("times.json").read_text())["results"]
    error = ((before["stddev"] ** 2 + after["stddev"] ** 2) / runs) ** 0.5
    return after["mean"] / before["mean"] - 1, 1.96 * error / before["mean"]


def smallest() -> None:
    """A change is found if it is beyond the margin, and beyond what no change can look like."""
    Path("map.cpp").write_text("#include <map>\nint f(std::map<int, int> &m) { return m[1]; }\n")
    trials = max(1, TRIALS // 5)
    for command in ["./compiler", "g++ -O2 -S map.cpp -o /dev/null"]:
        seen: dict[str, list[tuple[float, float]]] = {"compare --together": [], "hyperfine": []}
        for _ in range(trials):
            seen["compare --together"].append(by_perfolio(command, "--together"))
            seen["hyperfine"].append(by_hyperfine(command))
        print(f"The smallest change found in {TIME:g} s, {command}, {trials} trials")
        for tool, results in seen.items():
            worst = max(abs(change) for change, _ in results)
            margin = statistics.median(margin for _, margin in results)
            print(f"  {tool}: {max(worst, margin):.2%} (margin {margin:.2%}, off by {worst:.2%})")


def trend() -> None:
    """Traces of three passes with 1% of noise, one of which steps by 10%."""
    dice, trials, right = random.Random(1), 200, 0
    for _ in range(trials):
        step = dice.randrange(1, 20)
        for run in range(20):
            lengths = {"parse": 3e5, "regalloc": 6e5 * (1.1 if run >= step else 1), "emit": 1e5}
            events = [
                {"ph": "X", "name": name, "ts": at * 1e6, "dur": length * dice.gauss(1, 0.01)}
                for at, (name, length) in enumerate(lengths.items())
            ]
            Path(f"{run}.json").write_text(json.dumps(events))
        steps = perfolio("trend", *(f"{run}.json" for run in range(20)))["steps"]
        right += [(it["name"], it["run"]) for it in steps] == [("regalloc", step)]
    print("trend, on twenty runs with 1% of noise")
    show("a 10% step is placed, and no other is found", right, trials, is_wanted=True)


def counters() -> None:
    Path("empty.c").write_text(
        "#include <perfolio.h>\nint main(void) {"
        f'for (int n = 0; n < {EMPTY_PASSES}; n++) perfolio_pass_end(perfolio_pass_begin("e", 0));}}'
    )
    build(Path("empty.c"), "empty")
    print("An empty pass")
    for flags in [[], ["--pass-counters"]]:
        record = [str(PERFOLIO), "record", "--no-sample", "--repeat=5", *flags, "./empty"]
        subprocess.run(record, check=True, capture_output=True)
        report = perfolio("report", "run.perfolio")
        cost = min(run["user_ns"] + run["system_ns"] for run in report["runs"]) / EMPTY_PASSES
        print(f"  {'with' if flags else 'without'} counters: {cost:.0f} ns of CPU time")
    print(f"  counted in it: {report['passes'][0]['cpu_ns'] / 5 / EMPTY_PASSES:.0f} ns")


if __name__ == "__main__":
    PARTS = {"gate": gate, "smallest": smallest, "trend": trend, "counters": counters}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        build(ROOT / "bench/gate.c", "compiler")
        for part in sys.argv[1:] or PARTS:
            PARTS[part]()
