#!/usr/bin/env python3
"""The cost of `perfolio record --heap` on a clang compile, beside heaptrack, and their two answers.

usage: bench/heap.py

PERFOLIO and ROUNDS are as for record.py.
"""

import os
import re
import statistics
import subprocess
import tempfile

from record import CPUS, PERFOLIO, RECORD, SOURCES, Estimate, judge, report, sharing_a_cpu

CLANG = ["clang++", "-std=c++17", "-O2", "-DCOPIES=4", "-c", str(SOURCES / "heavy.cpp")]
JOB = [*CLANG, "-o", os.devnull]
WAYS = {
    "alone": JOB,
    "`record`": [*RECORD, "--", *JOB],
    "`record --heap`": [PERFOLIO, "record", "--heap", "-o", "heap.perfolio", "--", *JOB],
    "heaptrack": ["heaptrack", "-o", "peer", *JOB],
}


def heaptracks_peak() -> str:
    command = f"heaptrack_print {CPUS[0]}/peer.*"
    text = subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout
    return str(re.findall(r"peak heap memory consumption: (\S+)", text)[0])


def main() -> None:
    trials = sharing_a_cpu(list(WAYS.values()))
    alone = statistics.mean(trial[0].cpu for trial in trials)
    print(f"clang takes {alone:.2f} s of CPU time alone. Added, in {len(trials)} trials, by")
    for number, way in list(enumerate(WAYS))[1:]:
        print(f"  {way}: {Estimate.of([trial[number].cpu / trial[0].cpu - 1 for trial in trials])}")
    more = Estimate.of([trial[2].cpu / trial[1].cpu - 1 for trial in trials])
    judge("`--heap` over `record`", str(more), "at most 5%", more.is_below(0.05))

    process = report(f"{CPUS[0]}/heap.perfolio")["memory"][0]
    peak, error = process["heap_peak_bytes"] / 1e6, process["heap_peak_error_bytes"] / 1e6
    print(f"The peak: {peak:.1f} ± {error:.1f} MB, and {heaptracks_peak()} by heaptrack.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        main()
