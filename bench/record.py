#!/usr/bin/env python3
"""The cost of `perfolio record`, beside `perf record --call-graph dwarf` at the same rate.

usage: bench/record.py [cost] [counting] [loss] [deep] [memory]     all by default

`memory` takes six minutes, and may run beside other work. The others take about four together, and
want an idle machine. PERFOLIO names the program, and ROUNDS says how often each command is timed.
"""

import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "tests" / "workloads"
PROGRAM = os.environ.get("PERFOLIO", str(ROOT / "target" / "release" / "perfolio"))
PERFOLIO = os.path.abspath(shutil.which(PROGRAM) or PROGRAM)
ROUNDS = int(os.environ.get("ROUNDS", "3"))
CPUS = sorted(os.sched_getaffinity(0))

PYTHON = [sys.executable, str(SOURCES / "heavy.py")]
WORKLOADS = {
    "g++": ["g++", "-O2", "-DCOPIES=4", "-c", str(SOURCES / "heavy.cpp"), "-o", os.devnull],
    "Python": [*PYTHON, "50"],
}
RECORD = [PERFOLIO, "record", "-o", "run.perfolio"]
PERF = ["perf", "record", "-q", "-o", "perf.data", "-e", "cpu-clock", "-F", "999"]
RECORDERS = {
    "alone": [],
    "perf": [*PERF, "--call-graph", "dwarf", "--"],
    "perfolio": [*RECORD, "--"],
}
SHORT_PAIRS = 100
# Student's t for a two-sided 95% interval, from one degree of freedom on.
T_95 = [12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23]
# Twice what a sample takes in a bundle that is open.
FEW_BYTES = 22


@dataclass
class Times:
    wall: float
    cpu: float


def timed(command: list[str]) -> Times:
    """Its CPU time takes in that of all its children."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return Times(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)


def output(*arguments: str) -> str:
    return subprocess.run([PERFOLIO, *arguments], check=True, capture_output=True, text=True).stdout


def report() -> Any:
    return json.loads(output("report", "run.perfolio", "--format", "json"))


def samples(hertz: int = 999) -> int:
    return round(int(report()["profiles"][0]["total"]) * hertz / 1e9)


def judge(what: str, figure: str, target: str, is_met: bool | None) -> None:
    verdict = {True: "met", False: "MISSED", None: "NOT RESOLVED, take more ROUNDS"}[is_met]
    print(f"  {what:36} {figure:>16}   target {target}: {verdict}")


def cost() -> None:
    for name, workload in WORKLOADS.items():
        times: dict[str, list[Times]] = {recorder: [] for recorder in RECORDERS}
        # Taking turns spreads the machine's drift evenly.
        for _ in range(ROUNDS):
            Path("perf.data").unlink(missing_ok=True)
            for recorder, prefix in RECORDERS.items():
                times[recorder].append(timed(prefix + workload))
        print(f"{name}, {ROUNDS} rounds, seconds as median (least to most):")
        median = {}
        for recorder, each in times.items():
            walls, cpu = [run.wall for run in each], statistics.median(run.cpu for run in each)
            median[recorder] = statistics.median(walls)
            spread = f"{min(walls):.3f} to {max(walls):.3f}"
            print(f"  {recorder:9} {median[recorder]:.3f} ({spread}), CPU time {cpu:.3f}")
        bundle, perf_data = (Path(file).stat().st_size for file in ("run.perfolio", "perf.data"))
        print(f"  bundle {bundle / 1e3:.0f} kB, perf.data {perf_data / 1e6:.1f} MB")
        ratio, shrink = median["perfolio"] / median["perf"], perf_data / bundle
        judge("time against perf record", f"{ratio:.3f}", "at most 1", ratio <= 1)
        judge("size against perf.data", f"1/{shrink:.0f}", "at most 1/100", shrink >= 100)


def counted(command: list[str], cpu: int = 0) -> list[str]:
    return [PERFOLIO, "record", "-o", f"counts-{cpu}.perfolio", "--no-sample", "--", *command]


def side_by_side(workload: list[str]) -> list[tuple[Times, Times]]:
    """On each CPU, the workload alone and counted at once, so that both meet the same machine."""
    commands = [
        ["taskset", "-c", str(cpu), "setarch", "-R", *command]
        for cpu in CPUS
        for command in (workload, counted(workload, cpu))
    ]
    with ThreadPoolExecutor(len(commands)) as pool:
        times = list(pool.map(timed, commands))
    return list(zip(times[::2], times[1::2], strict=True))


def counting() -> None:
    """One run's time varies by far more than 1%, but two that share a CPU vary together.

    All CPU time that counting adds is charged, the collector's too, as if no other CPU were free.
    That errs high: sharing a CPU doubles the wall time, and with it the collector's readings.
    The time that it only waits, for the kernel and the disk, is taken from many short runs.
    """
    pairs = [(timed(["true"]), timed(counted(["true"]))) for _ in range(SHORT_PAIRS)]
    fixed = statistics.median(after.wall - before.wall for before, after in pairs)
    waited = max(0, fixed - statistics.median(after.cpu - before.cpu for before, after in pairs))
    print(f"--no-sample adds {fixed * 1000:.1f} ms to a command that does nothing, and at 95%:")
    for name, workload in WORKLOADS.items():
        pairs = [pair for _ in range(max(ROUNDS, 2)) for pair in side_by_side(workload)]
        added = [(after.cpu + waited) / before.cpu - 1 for before, after in pairs]
        t = T_95[min(len(added) - 1, len(T_95)) - 1]
        mean, margin = statistics.mean(added), t * statistics.stdev(added) / math.sqrt(len(added))
        is_met = None if abs(mean - 0.01) <= margin else mean < 0.01
        judge(f"to {name}, {len(added)} pairs", f"{mean:+.2%} ± {margin:.2%}", "under 1%", is_met)


def loss() -> None:
    print("Every CPU busy:")
    for name, workload in WORKLOADS.items():
        timed([*RECORD, "--", "sh", "-c", '"$@" & ' * len(CPUS) + "wait", "-", *workload])
        lost = [warning for warning in report()["warnings"] if " lost" in warning]
        judge(f"lost of {samples()} samples of {name}", " ".join(lost) or "0", "0", not lost)


def share(pattern: str) -> float:
    lines = output("export", "run.perfolio", "--format", "folded").splitlines()
    weights = [(int(line.rsplit(" ", 1)[1]), re.search(pattern, line)) for line in lines]
    return sum(weight for weight, found in weights if found) / sum(weight for weight, _ in weights)


def build(name: str) -> None:
    timed(["cc", "-O2", "-fomit-frame-pointer", "-o", name, str(SOURCES / f"{name}.c")])


def deep() -> None:
    print("Stacks of 100 kB under two callers that take turns:")
    build("callers")
    for left, right in (
        (100, 100),
        (2970, 30),
        (12_000, 4000),
        (60_000, 20_000),
        (600_000, 200_000),
    ):
        timed([*RECORD, "--", "./callers", str(left), str(right), "1600"])
        whole, wrong = share("^_start;"), share(";left;.*;right_leaf|;right;.*;left_leaf")
        turns = f"{left / 1000:g} and {right / 1000:g} ms"
        print(f"  {turns:18} {whole:6.1%} completed, {wrong:5.1%} under the wrong caller")


def heap_bytes(pid: int) -> int:
    """Leaves out the rings, whose size is fixed."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith("RssAnon:"))


def growth(workload: list[str], seconds: int, hertz: int) -> float:
    """Bytes for each sample after the first tenth of a recording, so that its start cancels out."""
    Path("run.perfolio").unlink(missing_ok=True)
    command = [*RECORD, "-F", str(hertz), "--duration", str(seconds), "--", *workload]
    start, peak = time.monotonic(), 0
    points: list[tuple[int, int]] = []
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as recording:
        while recording.poll() is None:
            peak = max(peak, heap_bytes(recording.pid))
            if not points and time.monotonic() - start >= seconds / 10:
                # The output file holds the latest checkpoint.
                points.append((samples(hertz), peak))
            time.sleep(0.02)
    points.append((samples(hertz), peak))
    for elapsed, (count, size) in zip((seconds // 10, seconds), points, strict=True):
        print(f"  {elapsed} s: {count} samples, {size / 1e6:.1f} MB")
    (few, little), (many, much) = points
    return (much - little) / (many - few)


def memory() -> None:
    print("The collector's peak heap, for a program with a few stacks only, at 5000 Hz:")
    build("split")
    each = growth(["./split", "1000000"], 60, 5000)
    judge("bytes a further sample", f"{each:.0f}", f"a few, here {FEW_BYTES}", each <= FEW_BYTES)
    print("For Python, which keeps showing new stacks and functions:")
    each = growth([*PYTHON, "1000000"], 300, 999)
    print(f"  {each:.0f} bytes a further sample, those included")


def main() -> None:
    parts = {part.__name__: part for part in (cost, counting, loss, deep, memory)}
    chosen = sys.argv[1:] or list(parts)
    if not set(chosen) <= set(parts):
        sys.exit(__doc__)
    os.environ["PYTHONHASHSEED"] = "0"
    for name in chosen:
        with tempfile.TemporaryDirectory() as directory:
            os.chdir(directory)
            # perf keeps a copy of each binary under the home directory.
            os.environ["HOME"] = directory
            parts[name]()
            sys.stdout.flush()


if __name__ == "__main__":
    main()
