#!/usr/bin/env python3
"""The cost of `perfolio record`, beside `perf record --call-graph dwarf` at the same rate.

usage: bench/record.py [cost] [loss] [memory]     all three by default

PERFOLIO names the program, and ROUNDS says how often each command is timed.
"""

import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
WORKLOADS = ROOT / "tests" / "workloads"
PROGRAM = os.environ.get("PERFOLIO", str(ROOT / "target" / "release" / "perfolio"))
PERFOLIO = os.path.abspath(shutil.which(PROGRAM) or PROGRAM)
ROUNDS = int(os.environ.get("ROUNDS", "5"))

COMPILE = ["g++", "-O2", "-DCOPIES=4", "-c", str(WORKLOADS / "heavy.cpp")]
INTERPRET = [sys.executable, str(WORKLOADS / "heavy.py"), "50"]
RECORD = [PERFOLIO, "record", "-o", "run.perfolio"]
PERF = ["perf", "record", "-q", "-o", "perf.data", "-e", "cpu-clock", "-F", "999"]
RECORDERS = {
    "alone": [],
    "perf": [*PERF, "--call-graph", "dwarf", "--"],
    "perfolio": [*RECORD, "--"],
    "counting": [PERFOLIO, "record", "-o", "counts.perfolio", "--no-sample", "--"],
}


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def report() -> Any:
    command = [PERFOLIO, "report", "run.perfolio", "--format", "json"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def samples() -> int:
    return round(int(report()["profiles"][0]["total"]) * 999 / 1e9)


def judge(what: str, figure: str, target: str, is_met: bool) -> None:
    print(f"  {what:34} {figure:>9}   target {target}: {'met' if is_met else 'MISSED'}")


def compare(name: str, workload: list[str]) -> None:
    times: dict[str, list[float]] = {recorder: [] for recorder in RECORDERS}
    cpu: dict[str, list[float]] = {recorder: [] for recorder in RECORDERS}
    # Taking turns spreads the machine's drift evenly.
    for _ in range(ROUNDS):
        Path("perf.data").unlink(missing_ok=True)
        for recorder, prefix in RECORDERS.items():
            before = children_cpu_seconds()
            times[recorder].append(seconds(prefix + workload))
            cpu[recorder].append(children_cpu_seconds() - before)
    print(f"{name}, {ROUNDS} rounds, seconds as median (least to most):")
    median = {recorder: statistics.median(each) for recorder, each in times.items()}
    for recorder, each in times.items():
        spread, used = f"{min(each):.3f} to {max(each):.3f}", statistics.median(cpu[recorder])
        print(f"  {recorder:9} {median[recorder]:.3f} ({spread}), CPU time {used:.3f}")
    bundle, perf_data = (Path(file).stat().st_size for file in ("run.perfolio", "perf.data"))
    print(f"  bundle {bundle / 1e3:.0f} kB, perf.data {perf_data / 1e6:.1f} MB")
    ratio = median["perfolio"] / median["perf"]
    judge("time against perf record", f"{ratio:.3f}", "at most 1", ratio <= 1)
    shrink = perf_data / bundle
    judge("size against perf.data", f"1/{shrink:.0f}", "at most 1/100", shrink >= 100)
    added = median["counting"] / median["alone"] - 1
    judge("added by --no-sample", f"{added:+.2%}", "under 1%", added < 0.01)


def cost() -> None:
    print("Around a command that does nothing, median of 15:")
    for recorder, prefix in RECORDERS.items():
        each = [seconds([*prefix, "true"]) for _ in range(15)]
        print(f"  {recorder:9} {statistics.median(each) * 1000:.0f} ms")
    compare("g++", COMPILE)
    compare("Python", INTERPRET)


def on_every_cpu(command: list[str]) -> list[str]:
    copies = len(os.sched_getaffinity(0))
    return ["sh", "-c", '"$@" & ' * copies + "wait", "-", *command]


def loss() -> None:
    print("Every CPU busy:")
    for name, workload in (("g++", [*COMPILE, "-o", os.devnull]), ("Python", INTERPRET)):
        seconds([*RECORD, "--", *on_every_cpu(workload)])
        lost = [warning for warning in report()["warnings"] if "lost" in warning]
        judge(f"lost of {samples()} samples of {name}", " ".join(lost) or "0", "0", not lost)


def heap_bytes(pid: int) -> int:
    """Leaves out the rings, whose size is fixed."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith("RssAnon:"))


def memory() -> None:
    print("The collector's peak heap while Python runs:")
    points = []
    for duration in (30, 300):
        command = [*RECORD, "--duration", str(duration), "--", *INTERPRET[:-1], "1000000"]
        peak = 0
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as recording:
            while recording.poll() is None:
                peak = max(peak, heap_bytes(recording.pid))
                time.sleep(0.05)
        points.append((samples(), peak))
        size = Path("run.perfolio").stat().st_size
        print(f"  {duration} s: {points[-1][0]} samples, {peak / 1e6:.1f} MB; bundle {size} bytes")
    (few, little), (many, much) = points
    print(f"  {(much - little) / (many - few):.0f} bytes for each further sample, stacks included")


def main() -> None:
    parts = {"cost": cost, "loss": loss, "memory": memory}
    chosen = sys.argv[1:] or list(parts)
    if not set(chosen) <= set(parts):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        # perf keeps a copy of each binary under the home directory.
        os.environ["HOME"] = directory
        for name in chosen:
            parts[name]()


if __name__ == "__main__":
    main()
