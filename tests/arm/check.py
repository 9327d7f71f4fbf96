#!/usr/bin/env python3
"""Judges the recordings of the emulated Arm machine.

usage: check.py PERFOLIO RESULTS
"""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

# What known.c runs. The emulator takes one cycle for each instruction.
INSTRUCTIONS = 400_000_000
SCENES = ["waits", "transfers", "signals", "job_control", "spawns", "privilege"]

perfolio, results = sys.argv[1], Path(sys.argv[2])
failures: list[str] = []


def judge(what: str, holds: bool) -> None:
    print(f"{'ok    ' if holds else 'FAILED'}  {what}")
    if not holds:
        failures.append(what)


def log(name: str) -> str:
    return (results / f"{name}.log").read_text()


def ask(name: str, *words: str) -> str:
    command = [perfolio, *words, str(results / f"{name}.perfolio")]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def check_counts(name: str, events: int, tolerance: float) -> None:
    rows = csv.DictReader(
        ask(name, "report", "--format", "csv", "--table", "counters").splitlines()
    )
    counts = [int(row["total"] or 0) for row in rows if row["event"].endswith(":u")]
    error = max(abs(count / INSTRUCTIONS - 1) for count in counts)
    judge(
        f"{name}: {len(counts)} counts, off by at most {error:.2%}",
        len(counts) == events and error < tolerance,
    )


def check_passes() -> None:
    """counted.c says what each pass runs, on each of its two threads."""
    passes = {
        row["name"]: row
        for row in json.loads(ask("passes", "report", "--format", "json"))["passes"]
    }

    def count(name: str, event: str, part: str = "self") -> int:
        return int(sum(row[part] for row in passes[name]["counters"] if row["event"] == event))

    for event in ["instructions", "cycles"]:
        found = count("loop", event)
        judge(f"passes: {found:,} {event} of a true 40,000,000", abs(found / 40e6 - 1) < 0.01)
    left = count("empty", "instructions") / 20_000
    judge(f"passes: an empty pass has {left:.0f} instructions", left < 100)
    judge(
        "passes: a total holds the passes inside",
        count("outer", "instructions", "total") > count("loop", "instructions"),
    )
    judge(f"passes: IPC {passes['loop']['ipc']:.2f}", abs(passes["loop"]["ipc"] - 1) < 0.01)
    judge(
        "passes: descriptors that the program takes over are left alone",
        log("closing").endswith("status 0\n") and "only some threads" in log("closing"),
    )


def read_stacks(name: str, *flags: str) -> list[tuple[list[str], int]]:
    lines = ask(name, "export", "--format", "folded", "-o", "-", *flags).splitlines()
    return [
        (stack.split(";"), int(weight)) for stack, weight in (line.rsplit(" ", 1) for line in lines)
    ]


def check_weight(name: str, profile: str, function: str, expected: float) -> None:
    stacks = read_stacks(name, "--profile", profile)
    found = sum(weight for frames, weight in stacks if function in frames and "main" in frames)
    judge(
        f"{profile}: {function} has {found / expected:.0%} of its true weight",
        abs(found / expected - 1) < 0.15,
    )


def check_split(name: str) -> None:
    stacks = read_stacks(name)
    # The emulator runs its CPUs in turns, which makes timers late and leaves some time unsampled.
    total = sum(weight for frames, weight in stacks if "[unsampled]" not in frames)
    sampled = total / sum(weight for _, weight in stacks)

    def share(function: str) -> float:
        return (
            sum(weight for frames, weight in stacks if function in frames and "main" in frames)
            / total
        )

    most, main = share("three_quarters"), share("main")
    judge(
        f"{name}: {most:.1%} of a true 75%, {main:.1%} under main, {sampled:.0%} sampled",
        sampled > 0.7 and abs(most - 0.75) < 0.05 and main > 0.95,
    )


check_counts("counters", 2, 0.01)
check_counts("multiplexed", 10, 0.05)
judge("multiplexed counts are called estimates", "is an estimate" in ask("multiplexed", "report"))
check_passes()
for recording in ["unwinding", "cycles", "tracing"]:
    check_split(recording)
check_weight("heap", "heap-peak", "hold_large", 20e6)
check_weight("sleeping", "off-cpu", "wait_for_lock", 0.6e9)
judge("a plain user gets the tracer", "Sampled by tracing" in log("tracing"))
for scene in SCENES:
    judge(
        f"traced {scene} are unharmed",
        log(scene).endswith("status 0\n") and "Samples" in log(scene),
    )
judge(
    "doctor advises the capability that works",
    "CAP_SYS_ADMIN" in log("doctor") and "CAP_PERFMON" not in log("doctor"),
)
judge("doctor's remedy allows tracepoints", bool(re.search(r"Tracepoints +yes", log("remedied"))))
if failures:
    sys.exit(f"the logs are in {results}")
