"""Keeps the interpreter busy in `inner`, under `outer`: first in a forked child, and then itself."""

import os
import time


def inner() -> int:
    return sum([turn * turn for turn in range(20000)])


def outer() -> None:
    while time.process_time() < 0.3:
        inner()


if os.fork() == 0:
    outer()
    os._exit(0)
os.wait()
outer()
