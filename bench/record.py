#!/usr/bin/env python3
"""The cost of `perfolio record`, beside `perf record --call-graph dwarf` at the same rate.

usage: bench/record.py [cost] [crowd] [tracing] [counting] [size] [loss] [deep] [memory]

By default it runs all but `memory`, in two to three minutes. `memory` takes six more.
`loss` and `deep` want an idle machine; the other parts may run beside other work.

PERFOLIO names the program. ROUNDS says how often the first four use each CPU, and WORKLOAD
chooses `g++` or `Python` alone. The quickest check of a change is:

    WORKLOAD=g++ ROUNDS=1 bench/record.py cost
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
ROUNDS = int(os.environ.get("ROUNDS", "2"))
CPUS = sorted(os.sched_getaffinity(0))

PYTHON = [sys.executable, str(SOURCES / "heavy.py")]
WORKLOADS = {
    "g++": ["g++", "-O2", "-DCOPIES=4", "-c", str(SOURCES / "heavy.cpp"), "-o", os.devnull],
    "Python": [*PYTHON, "50"],
}
RECORD = [PERFOLIO, "record", "-o", "run.perfolio"]
# perf at its cheapest: it neither watches BPF programs nor reads its file again for build ids.
PERF = [
    *("perf", "record", "-q", "-o", "perf.data", "-e", "cpu-clock", "-F", "999"),
    *("--call-graph", "dwarf", "--no-bpf-event", "--no-buildid", "--no-buildid-cache"),
]
TRACING_HERTZ = 127
SHORT_PAIRS = 100
# Student's t for a two-sided 95% interval, from one degree of freedom on.
T_95 = [12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23]
# Twice what a sample takes in a bundle that is open.
FEW_BYTES = 22


@dataclass
class Times:
    wall: float
    cpu: float


@dataclass
class Estimate:
    """A mean, and the half width of its 95% interval."""

    mean: float
    margin: float

    @staticmethod
    def of(values: list[float]) -> "Estimate":
        if len(values) < 2:
            return Estimate(values[0], math.inf)
        t = T_95[min(len(values) - 1, len(T_95)) - 1]
        margin = t * statistics.stdev(values) / math.sqrt(len(values))
        return Estimate(statistics.mean(values), margin)

    def is_below(self, limit: float) -> bool | None:
        """None if the interval holds the limit."""
        return None if abs(self.mean - limit) <= self.margin else self.mean < limit

    def __str__(self) -> str:
        return f"{self.mean:+.2%} ± {self.margin:.2%}"


def timed(command: list[str], directory: str = ".") -> Times:
    """Its CPU time takes in that of all its children, and so both a recorder and its job."""
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    with subprocess.Popen(command, cwd=directory, stdout=quiet, stderr=quiet) as process:
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return Times(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)


def sharing_a_cpu(commands: list[list[str]]) -> list[list[Times]]:
    """Runs all the commands at once on one CPU, and gives their times for each such trial.

    One run's time varies by tens of percent. Commands that share a CPU take turns every few
    milliseconds, so they meet the same machine and vary together, whatever else it is doing.
    Each CPU has a trial of its own in each round, in a directory named by its number.
    """
    trials = []
    for cpu in CPUS:
        Path(str(cpu)).mkdir(exist_ok=True)
    with ThreadPoolExecutor(len(CPUS) * len(commands)) as pool:
        for _ in range(ROUNDS):
            running = []
            for cpu in CPUS:
                # Freeing an earlier round's file would be charged to perf.
                Path(f"{cpu}/perf.data").unlink(missing_ok=True)
                pinned = ["taskset", "-c", str(cpu), "setarch", "-R"]
                running.append([pool.submit(timed, pinned + each, str(cpu)) for each in commands])
            trials += [[command.result() for command in trial] for trial in running]
    return trials


def workloads() -> dict[str, list[str]]:
    name = os.environ.get("WORKLOAD")
    if name is not None and name not in WORKLOADS:
        sys.exit(f"there is no workload `{name}`; there are: {', '.join(WORKLOADS)}")
    return {name: WORKLOADS[name]} if name else WORKLOADS


def output(*arguments: str) -> str:
    return subprocess.run([PERFOLIO, *arguments], check=True, capture_output=True, text=True).stdout


def report(bundle: str = "run.perfolio") -> Any:
    return json.loads(output("report", bundle, "--format", "json"))


def share(pattern: str, bundle: str = "run.perfolio") -> float:
    lines = output("export", bundle, "--format", "folded").splitlines()
    weights = [(int(line.rsplit(" ", 1)[1]), re.search(pattern, line)) for line in lines]
    return sum(weight for weight, found in weights if found) / sum(weight for weight, _ in weights)


def samples(hertz: int = 999) -> int:
    return round(int(report()["profiles"][0]["total"]) * hertz / 1e9)


def judge(what: str, figure: str, target: str, is_met: bool | None) -> None:
    verdict = {True: "met", False: "MISSED", None: "NOT RESOLVED, take more ROUNDS"}[is_met]
    print(f"  {what:36} {figure:>17}   target {target}: {verdict}")


def cost() -> None:
    """All the CPU time that recording adds, the recorder's own too.

    Sharing a CPU triples the wall time, and with it the work that a recorder does by the clock.
    """
    for name, job in workloads().items():
        cost_of(name, job)


def crowd() -> None:
    """The same for one busy thread beside a thousand that sleep, whose stacks Perfolio catches."""
    build("waits")
    cost_of("1,000 sleeping threads", [os.path.abspath("waits"), "crowd", "400"])


def cost_of(name: str, job: list[str]) -> None:
    trials = sharing_a_cpu([job, [*PERF, "--", *job], [*RECORD, "--", *job]])
    alone = statistics.mean(bare.cpu for bare, _, _ in trials)
    print(f"{name}: {alone:.2f} s of CPU time alone. Added, at 95%, in {len(trials)} trials:")
    by_perf = [perf.cpu / bare.cpu - 1 for bare, perf, _ in trials]
    by_us = [ours.cpu / bare.cpu - 1 for bare, _, ours in trials]
    print(f"  by perf record       {Estimate.of(by_perf)}")
    print(f"  by perfolio record   {Estimate.of(by_us)}")
    more = Estimate.of([ours - perf for ours, perf in zip(by_us, by_perf, strict=True)])
    judge("Perfolio's less perf's", str(more), "at most 0", more.is_below(0))

    # A recorder that loses samples or cuts stacks has done less work.
    bundle = f"{CPUS[-1]}/run.perfolio"
    summary, cut = report(bundle), share(r"\[cut stack\]", bundle)
    run, profile = summary["runs"][0], summary["profiles"][0]
    own = trials[-1][2].cpu - (run["user_ns"] + run["system_ns"]) / 1e9
    print(
        f"  in the last trial the collector took {own:.2f} s; of {profile['samples']} samples, "
        f"{profile['lost_samples']} were lost and {cut:.2%} have a cut stack"
    )


def tracing() -> None:
    """What sampling by tracing adds at its default rate, measured as in `cost`.

    The tracer samples by the clock, so its job, which has half of the CPU, would be stopped twice as
    often for its work as when alone. The rate is halved to make up for that.
    """
    traced = [*RECORD, "--sampler", "trace", "-F", str(TRACING_HERTZ // 2), "--"]
    print(f"Sampling by tracing at {TRACING_HERTZ} Hz adds, at 95%:")
    for name, job in workloads().items():
        trials = sharing_a_cpu([job, traced + job])
        added = Estimate.of([after.cpu / bare.cpu - 1 for bare, after in trials])
        judge(f"to {name}, {len(trials)} trials", str(added), "at most 10%", added.is_below(0.1))
        taken = report(f"{CPUS[-1]}/run.perfolio")["profiles"][0]["samples"]
        print(f"    with {taken / trials[-1][0].cpu:.0f} samples for each second of the job")


def counting() -> None:
    """What `--no-sample` adds, measured as in `cost`.

    The time that it only waits, for the kernel and the disk, is taken from many short runs.
    """
    counted = [*RECORD, "--no-sample", "--"]
    pairs = [(timed(["true"]), timed([*counted, "true"])) for _ in range(SHORT_PAIRS)]
    fixed = statistics.median(after.wall - before.wall for before, after in pairs)
    waited = max(0, fixed - statistics.median(after.cpu - before.cpu for before, after in pairs))
    print(f"--no-sample adds {fixed * 1000:.1f} ms to a command that does nothing, and at 95%:")
    for name, job in workloads().items():
        trials = sharing_a_cpu([job, counted + job])
        added = Estimate.of([(after.cpu + waited) / bare.cpu - 1 for bare, after in trials])
        judge(f"to {name}, {len(trials)} trials", str(added), "under 1%", added.is_below(0.01))


def size() -> None:
    """Against perf's smallest file, which it compresses with zstd."""
    print("The size of a recording:")
    for name, job in workloads().items():
        with ThreadPoolExecutor() as pool:
            list(pool.map(timed, [[*PERF, "-z", "--", *job], [*RECORD, "--", *job]]))
        ours, perfs = (Path(file).stat().st_size for file in ("run.perfolio", "perf.data"))
        what = f"{name}: {ours / 1e3:.0f} kB, perf -z {perfs / 1e3:.0f} kB"
        judge(what, f"1/{perfs / ours:.0f}", "at most 1/100", perfs >= 100 * ours)


def loss() -> None:
    print("Every CPU busy:")
    for name, workload in workloads().items():
        timed([*RECORD, "--", "sh", "-c", '"$@" & ' * len(CPUS) + "wait", "-", *workload])
        lost = [warning for warning in report()["warnings"] if " lost" in warning]
        judge(f"lost of {samples()} samples of {name}", " ".join(lost) or "0", "0", not lost)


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
    for elapsed, (count, heap) in zip((seconds // 10, seconds), points, strict=True):
        print(f"  {elapsed} s: {count} samples, {heap / 1e6:.1f} MB")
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
    functions = (cost, crowd, tracing, counting, size, loss, deep, memory)
    parts = {part.__name__: part for part in functions}
    chosen = sys.argv[1:] or [name for name in parts if name != "memory"]
    if not set(chosen) <= set(parts):
        sys.exit(__doc__)
    os.environ["PYTHONHASHSEED"] = "0"
    for name in chosen:
        with tempfile.TemporaryDirectory() as directory:
            os.chdir(directory)
            parts[name]()
            sys.stdout.flush()


if __name__ == "__main__":
    main()
