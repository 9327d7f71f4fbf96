#!/usr/bin/env python3
"""What profiling adds to a RISC-V executor's CPU time, and how its memory grows with the run.

usage: bench/riscv.py [ROUNDS]

The peer is the same executor with no profiler. The profiled time includes writing the bundle.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "adapters/riscv/target")).resolve()
EXECUTOR = str(TARGET / "release/examples/overhead")
ROUNDS = int(sys.argv[1]) if len(sys.argv) > 1 else 5
CYCLES = 200_000_000
# At least a million steps and a billion: the mean step of these guests costs under three cycles.
SHORT_CYCLES, LONG_CYCLES = 3_000_000, 3_000_000_000


def build_executor() -> None:
    command = ["cargo", "build", "--quiet", "--release", "--locked", "--example", "overhead"]
    subprocess.run([*command, "--target-dir", TARGET], cwd=ROOT / "adapters/riscv", check=True)


def build_guest(work: str) -> None:
    target = ["--target=riscv32-unknown-elf", "-march=rv32im", "-mabi=ilp32", "-mno-relax"]
    flags = ["-O2", "-g", "-ffreestanding", "-nostdlib", "-fuse-ld=lld", f"-DWORK={work}"]
    subprocess.run(["clang", *target, *flags, ROOT / "bench/riscv.c", "-o", work], check=True)


def cpu_seconds(*arguments: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([EXECUTOR, *arguments], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def peak_megabytes(guest: str, cycles: int) -> float:
    command = ["/usr/bin/time", "-f", "%M", EXECUTOR, guest, str(cycles), "out.perfolio"]
    return int(subprocess.run(command, check=True, capture_output=True).stderr) * 1024 / 1e6


def main() -> None:
    build_executor()
    print("guest          bare  profiled   ratio   peak, short run   long run")
    for guest in ["ledger", "recursion", "dispatch"]:
        build_guest(guest)
        bare, profiled = [], []
        for _ in range(ROUNDS):
            bare.append(cpu_seconds(guest, str(CYCLES)))
            profiled.append(cpu_seconds(guest, str(CYCLES), "out.perfolio"))
        short, long = peak_megabytes(guest, SHORT_CYCLES), peak_megabytes(guest, LONG_CYCLES)
        print(
            f"{guest:10} {min(bare):6.2f} s  {min(profiled):6.2f} s"
            f" {min(profiled) / min(bare):7.2f} {short:14.1f} MB {long:7.1f} MB"
        )
    print("Targets: a ratio of at most 1.5, and no more memory in the long run.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
