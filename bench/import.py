#!/usr/bin/env python3
"""The CPU time and peak memory of reading folded stacks.

Perfolio and inferno-flamegraph each turn the same file into an SVG flamegraph. `perfolio import`,
which makes a bundle, is measured alone: no other tool does that job.

usage: import.py [FOLDED_FILE...]

With no files it makes two, of 30,000 and 300,000 lines, and keeps them in the cache.
PERFOLIO names the release binary; inferno-flamegraph must be on PATH.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROUNDS = 5
TIME_TARGET = 1 / 2
# For the largest file: on small ones, both programs' fixed costs decide.
MEMORY_TARGET = 1 / 3


def generated(lines: int) -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    path = Path(os.environ.get("PERFOLIO_CACHE", home / "perfolio"), "bench", f"{lines}.folded")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        generator = Path(__file__).with_name("make_profile.py")
        partial = path.with_suffix(".partial")
        with partial.open("wb") as out:
            subprocess.run([sys.executable, generator, str(lines)], stdout=out, check=True)
        partial.replace(path)
    return path


def measure(command: list[str]) -> tuple[float, float]:
    """One run's CPU time in seconds and peak resident memory in MB."""
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    _, status, usage = os.wait4(
        os.posix_spawnp(command[0], command, os.environ, file_actions=quiet), 0
    )
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def show(what: str, unit: str, ours: float, theirs: float, target: float | None) -> None:
    ratio = ours / theirs
    verdict = f", target {target:.2f}: {'met' if ratio <= target else 'MISSED'}" if target else ""
    print(f"  {what}: {ours:.2f} {unit} against {theirs:.2f} {unit}, ratio {ratio:.2f}{verdict}")


def compare(file: Path, is_largest: bool, scratch: str) -> None:
    perfolio = os.environ.get("PERFOLIO", "target/release/perfolio")
    commands = (
        [perfolio, "export", str(file), "--format", "svg", "-o", "-"],
        ["inferno-flamegraph", "--deterministic", str(file)],
        [perfolio, "import", str(file), "-o", f"{scratch}/out.perfolio"],
    )
    # The commands take turns, so that a change in load hits all. The first round fills the page
    # cache, and is left out.
    rounds = [[measure(command) for command in commands] for _ in range(ROUNDS + 1)][1:]
    by_command = list(zip(*rounds, strict=True))
    seconds = [statistics.median(cpu for cpu, _ in runs) for runs in by_command]
    memory = [max(peak for _, peak in runs) for runs in by_command]
    megabytes = file.stat().st_size / 1e6
    print(f"{file.name} ({megabytes:.0f} MB) to SVG, Perfolio against inferno-flamegraph")
    show(f"median CPU time of {ROUNDS}", "s", seconds[0], seconds[1], TIME_TARGET)
    show("peak memory", "MB", memory[0], memory[1], MEMORY_TARGET if is_largest else None)
    speed = f"{megabytes / seconds[2]:.0f} MB/s"
    print(f"  to a bundle, with no peer: {seconds[2]:.2f} s, {speed}, {memory[2]:.0f} MB")


def main() -> None:
    files = [Path(name) for name in sys.argv[1:]] or [generated(30_000), generated(300_000)]
    largest = max(files, key=lambda file: file.stat().st_size)
    with tempfile.TemporaryDirectory() as scratch:
        for file in files:
            compare(file, file == largest, scratch)


if __name__ == "__main__":
    main()
