"""Keeps a Python interpreter busy. The argument scales the work."""

import json
import re
import sys


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def main(rounds: int) -> None:
    for _ in range(rounds):
        rows = [{"id": row, "name": f"row {row * 7919 % 1000}"} for row in range(20_000)]
        text = json.dumps(sorted(rows, key=lambda row: str(row["name"])))
        json.loads(text)
        re.findall(r"row (\d+)", text)
        fibonacci(27)


if __name__ == "__main__":
    main(int(sys.argv[1]))
