#!/usr/bin/env python3
"""Times each key of -tui on a large profile, and measures the CPU time of the live view.

usage: bench/tui.py [keys [PROFILE] | live]
"""
import contextlib
import fcntl
import os
import select
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Iterator

from lib import programs, workloads

ROUNDS = 5
KEY_TARGET = 0.1
LIVE_TARGET = 0.05
LIVE_SECONDS = 15
UP, DOWN, RIGHT, LEFT = (f"\x1bO{letter}" for letter in "ABCD")

# Each is typed in one go, and changes the screen.
KEYS = {
    "move": DOWN, "zoom": "\r", "zoom out": "\x7f", "invert": "i", "invert back": "i",
    "search": "/e", "longer search": "r", "end the search": "\x15\r",
    "table": "2", "sort": RIGHT, "sample type, in table": "s",
    "calls of a root": "4", "source": "5", "tree": "3",
    "stacks": "6", "fold the stacks": LEFT, "sample type, in stacks": "s", "flame graph": "1",
    "sample type": "s", "labels": "f", "close the labels": "f", "focus": ":focus=e.*e\r",
    "hide": ":hide=runtime\r", "undo": "u",
}

BUSY_PROGRAM = """
import json, threading, time
for _ in range(20):
    threading.Thread(target=time.sleep, args=(1000,), daemon=True).start()
while True:
    json.loads(json.dumps([{"key": str(i)} for i in range(1000)]))
"""


class Screen:
    def __init__(self, fd: int, pid: int) -> None:
        self.fd, self.pid = fd, pid

    def answer(self, keys: str, silence: float = 0.05) -> float:
        """The seconds until the last byte of the answer."""
        start = end = time.monotonic()
        os.write(self.fd, keys.encode())
        while select.select([self.fd], [], [], silence if end > start else 30)[0]:
            os.read(self.fd, 1 << 16)
            end = time.monotonic()
        return end - start

    def cpu_seconds(self) -> float:
        return time.clock_gettime(~self.pid << 3 | 2)  # As clock_getcpuclockid() names it.


@contextlib.contextmanager
def open_screen(source: str) -> Iterator[Screen]:
    outer, inner = os.openpty()
    fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
    env = {**os.environ, "TERM": "xterm-256color", "LANG": "C.UTF-8"}
    with subprocess.Popen([programs.stacktop(), "-tui", source], stdin=inner, stdout=inner,
                          stderr=subprocess.DEVNULL, env=env) as process:
        try:
            screen = Screen(outer, process.pid)
            screen.answer("", silence=0.5)
            yield screen
        finally:
            process.terminate()
            os.close(inner)
    os.close(outer)


def time_keys(profile: str) -> bool:
    walls: dict[str, list[float]] = {name: [] for name in KEYS}
    cpus: dict[str, list[float]] = {name: [] for name in KEYS}
    for _ in range(ROUNDS):
        with open_screen(profile) as screen:
            for name, keys in KEYS.items():
                used = screen.cpu_seconds()
                walls[name].append(screen.answer(keys))
                cpus[name].append(screen.cpu_seconds() - used)
    print(f"From a key to the end of its picture, at 200x50; the target is {KEY_TARGET} s")
    for name in KEYS:
        wall, cpu = min(walls[name]), min(cpus[name])
        print(f"{name:24} {wall * 1000:4.0f} ms, CPU {cpu * 1000:4.0f} ms"
              + "  MISSED" * (wall > KEY_TARGET))
    return all(min(each) <= KEY_TARGET for each in walls.values())


def measure_live() -> bool:
    with subprocess.Popen([sys.executable, "-c", BUSY_PROGRAM]) as target:
        try:
            with open_screen(f"pid:{target.pid}") as screen:
                for _ in range(10):  # Until the view holds as much as it ever will.
                    screen.answer("")
                start, used = time.monotonic(), screen.cpu_seconds()
                while time.monotonic() < start + LIVE_SECONDS:
                    screen.answer("")
                share = (screen.cpu_seconds() - used) / (time.monotonic() - start)
        finally:
            target.kill()
    print(f"Live view of a busy Python with 21 threads, recording included: {share:.1%} of a core; "
          f"the target is {LIVE_TARGET:.0%}")
    return share <= LIVE_TARGET


def main() -> int:
    part, *files = sys.argv[1:] or [""]
    results = []
    if part != "live":
        results.append(time_keys(files[0] if files else str(workloads.folder() / "large.pb.gz")))
    if part != "keys":
        results.append(measure_live())
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
