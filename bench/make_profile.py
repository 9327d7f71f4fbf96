#!/usr/bin/env python3
"""Print a large folded profile of an imaginary compiler.

usage: make_profile.py LINES [SEED]

Its stacks are some forty frames deep, share most of their callers and come in no order.
The same arguments give the same bytes; 30,000 lines are about 50 MB.
"""

import itertools
import random
import sys

STAGES = ("syntax", "names", "types", "borrow", "lowering", "inline", "backend", "support")
ACTIONS = ("scan", "rewrite", "solve", "collect", "encode", "verify", "lookup", "expand")
SUBJECTS = ("call", "scope", "binding", "impl", "value", "lifetime", "constant", "branch")
FUNCTION_COUNT = 20_000
# How often a function calls each of its callees: a few take most of the calls.
CALLEE_ODDS = list(itertools.accumulate((55, 25, 11, 5, 2, 2)))
MAX_SHARED_DEPTH = 70


def function_name(rng: random.Random, number: int) -> str:
    stage, action = rng.choice(STAGES), rng.choice(ACTIONS)
    module, subject = rng.sample(SUBJECTS, 2)
    return f"{stage}::{module}::Visitor<K{number}>::{action}_{subject}"


def streak(rng: random.Random, odds: float) -> int:
    """How many times in a row something with these odds happens."""
    return next(count for count in itertools.count() if rng.random() >= odds)


def main(line_count: int, seed: int = 1) -> None:
    rng = random.Random(seed)
    functions = range(FUNCTION_COUNT)
    names = [function_name(rng, number) for number in functions]
    calls = [rng.sample(functions, len(CALLEE_ODDS)) for _ in functions]
    seen: list[tuple[int, ...]] = [(0,)]
    while len(seen) <= line_count:
        earlier = rng.choice(seen)
        shared = min(len(earlier) - streak(rng, 0.6), MAX_SHARED_DEPTH)
        path = list(earlier[: max(shared, 1)])
        for _ in range(1 + streak(rng, 0.82)):
            path += rng.choices(calls[path[-1]], cum_weights=CALLEE_ODDS)
        seen.append(tuple(path))
        samples = round(1 / rng.uniform(1e-5, 1))
        sys.stdout.write(f"{';'.join(map(names.__getitem__, path))} {samples}\n")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*map(int, sys.argv[1:]))
