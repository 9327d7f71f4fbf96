#!/usr/bin/env python3
"""The cost of `perfolio record --compiler-passes`, beside each compiler's own tracing.

usage: bench/compilers.py [cost] [memory]

By default it runs `cost`, in a few minutes. `memory` compiles a C++ file 1,000 times, which takes
half an hour on two cores; FILES sets another number. PERFOLIO and ROUNDS are as for record.py.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from record import (
    CPUS,
    PERFOLIO,
    RECORD,
    ROOT,
    SOURCES,
    Estimate,
    heap_bytes,
    sharing_a_cpu,
)

WITH_PASSES = [PERFOLIO, "record", "--compiler-passes", "-o", "passes.perfolio"]
CLANG = ["clang++", "-std=c++17", "-O2", "-c", str(SOURCES / "heavy.cpp")]
MEMORY_BUDGET = 1e9


def printed(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout


def rustc() -> list[str]:
    """What `cargo check` does for regex-lite, which Perfolio depends on."""
    packages = json.loads(printed("cargo", "metadata", "--format-version=1"))["packages"]
    manifest = next(each["manifest_path"] for each in packages if each["name"] == "regex-lite")
    return [
        printed("rustc", "--print", "sysroot").strip() + "/bin/rustc",
        str(Path(manifest).with_name("src") / "lib.rs"),
        *("--crate-type=lib", "--edition=2021", "--emit=metadata", "--cap-lints=allow"),
        *('--cfg=feature="std"', '--cfg=feature="string"'),
    ]


def timing_into(file: str) -> list[str]:
    """A prefix that adds a command's CPU time to a file. Inside a recording, that is the job's."""
    return ["/usr/bin/time", "--append", "--output", file, "--format", "%U %S"]


def take_times(file: str) -> list[float]:
    """What `timing_into` has written, in the order of the trials."""
    paths = [Path(f"{cpu}/{file}") for cpu in CPUS]
    rounds = list(zip(*(path.read_text().splitlines() for path in paths), strict=True))
    for path in paths:
        path.unlink()
    return [sum(map(float, line.split())) for lines in rounds for line in lines]


def compare(name: str, command: list[str], own_ways: dict[str, list[str]]) -> None:
    ways = {
        "alone": command,
        **own_ways,
        "`record`": [*RECORD, "--", *timing_into("plain"), *command],
        "`record --compiler-passes`": [*WITH_PASSES, "--", *timing_into("passes"), *command],
    }
    # They share a folder, so each writes an output of its own.
    commands = [[*words, "-o", f"out{number}"] for number, words in enumerate(ways.values())]
    trials = sharing_a_cpu(commands)
    print(f"{name} takes {trials[0][0].cpu:.2f} s of CPU time alone. Added by")
    for number, way in list(enumerate(ways))[1:]:
        added = Estimate.of([trial[number].cpu / trial[0].cpu - 1 for trial in trials])
        print(f"  {way}: {added}")
    for way, file in (("record", "plain"), ("record --compiler-passes", "passes")):
        pairs = zip(take_times(file), trials, strict=True)
        added = Estimate.of([cpu / trial[0].cpu - 1 for cpu, trial in pairs])
        print(f"  `{way}`, without the collector: {added}")


def cost() -> None:
    trace = [*CLANG, "-ftime-trace"]
    every_call = [*trace, "-ftime-trace-granularity=0"]
    compare("clang", CLANG, {"its own trace": trace, "the same, with every call": every_call})
    check = rustc()
    profile = ["env", "RUSTC_BOOTSTRAP=1", *check, "-Zself-profile"]
    subjects = [*profile, "-Zself-profile-events=default,llvm,args"]
    compare("rustc", check, {"its own profile": profile, "the same, with subjects": subjects})


def memory() -> None:
    files = int(os.environ.get("FILES", "1000"))
    targets = " ".join(f"{number}.o" for number in range(files))
    # The macro gives each file templates of its own.
    rule = f"%.o:\n\t{' '.join(CLANG)} -DToken=Token$* -o $@\n"
    Path("Makefile").write_text(f"all: {targets}\n{rule}")
    command, peak = [*WITH_PASSES, "--", "make", "-s", f"-j{len(CPUS)}"], 0
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as recording:
        while recording.poll() is None:
            peak = max(peak, heap_bytes(recording.pid))
            time.sleep(0.02)
    size = Path("passes.perfolio").stat().st_size
    verdict = "met" if peak < MEMORY_BUDGET else "MISSED"
    print(f"{files} files: a bundle of {size / 1e6:.1f} MB")
    print(f"  the collector's peak heap: {peak / 1e6:.0f} MB (target: under 1 GB, {verdict})")


def main() -> None:
    parts = {part.__name__: part for part in (cost, memory)}
    chosen = sys.argv[1:] or ["cost"]
    if not set(chosen) <= set(parts):
        sys.exit(__doc__)
    for name in chosen:
        with tempfile.TemporaryDirectory() as directory:
            os.chdir(directory)
            parts[name]()
            sys.stdout.flush()


if __name__ == "__main__":
    main()
