"""Runs a command on a terminal of its own, presses a key, resizes, and prints what it saw.

usage: screen.py COMMAND...
       screen.py --program     a full-screen program to be that command
"""

import curses
import os
import pty
import select
import sys
import termios


def program(window: curses.window) -> None:
    def say(text: str) -> None:
        os.write(1, f"<{text}>\n".encode())

    say("ready")
    say(f"key {window.getkey()}")
    # A resize that comes just before `getch` does not wake it.
    window.timeout(100)
    while window.getmaxyx() != (40, 100):
        window.getch()
    say("resized")


def drive(command: list[str]) -> None:
    child, terminal = pty.fork()
    if child == 0:
        os.execvpe(command[0], command, {**os.environ, "TERM": "vt100"})
    seen = b""

    def expect(text: bytes) -> None:
        nonlocal seen
        while text not in seen:
            if not select.select([terminal], [], [], 30)[0]:
                sys.exit(f"no {text!r} in {seen!r}")
            seen += os.read(terminal, 4096)

    expect(b"<ready>")
    os.write(terminal, b"q")
    expect(b"<key q>")
    termios.tcsetwinsize(terminal, (40, 100))
    expect(b"<resized>")
    status = os.waitpid(child, 0)[1]
    is_restored = bool(termios.tcgetattr(terminal)[3] & termios.ICANON)
    doubled = b"\r\r\n" in seen
    print(f"status {status}, restored {is_restored}, doubled {doubled}")


if sys.argv[1] == "--program":
    curses.wrapper(program)
else:
    drive(sys.argv[1:])
