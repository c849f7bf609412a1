#!/usr/bin/env python3
"""Measures what recording costs: the time a busy thread loses, and the CPU that idle threads take.

usage: bench/record.py
"""
import contextlib
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from lib import measure, programs

MAX_SLOWDOWN = 2.5  # Percent of a busy thread's time, at 99 Hz.
MAX_IDLE_LOAD = 7.0  # Percent of a core.
IDLE_THREADS = 1000
SETTLING_SECONDS = 1
WINDOWS = 30


def build(source: Path) -> Path:
    program = programs.input_folder("record") / source.stem
    compiler = programs.require("cc", "install the package gcc")
    subprocess.run([compiler, "-O2", "-pthread", "-o", program, source], check=True)
    return program


@contextlib.contextmanager
def running(*command: str | Path) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as process:
        try:
            time.sleep(SETTLING_SECONDS)
            if process.poll() is not None:
                sys.exit(f"{command[0]} ended early:\n{process.communicate()[1]}")
            yield process
        finally:
            process.terminate()
            process.communicate()


def time_lost(target: "subprocess.Popen[str]") -> float:
    """The median, in percent, of several windows. The first reaches back to before the call."""
    assert target.stdin and target.stdout
    windows = []
    for _ in range(WINDOWS + 1):
        print(file=target.stdin, flush=True)
        windows.append(float(target.stdout.readline()))
        time.sleep(0.1)
    return statistics.median(windows[1:])


def cpu_load(pid: int) -> float:
    def used() -> int:
        return sum(int(path.read_text().split()[0])
                   for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))

    before, start = used(), time.monotonic_ns()
    time.sleep(3)
    return 100 * (used() - before) / (time.monotonic_ns() - start)


def main() -> int:
    busy = build(programs.ROOT / "bench/record/busy.c")
    refuse = build(programs.ROOT / "tests/fixtures/record/refuse.c")
    ways: dict[str, list[str | Path]] = {"default": [], "without perf": [refuse, "perf"]}
    print(f"At 99 Hz. A busy thread may lose {MAX_SLOWDOWN}% of its time, and {IDLE_THREADS} idle "
          f"threads may take {MAX_IDLE_LOAD}% of a core.\n")
    table = measure.Table("sampling", "busy thread loses", "idle threads take")
    is_within_targets = True
    for name, wrapper in ways.items():
        record = [*wrapper, programs.stacktop(), "record", "-output=/dev/null"]
        with running(busy, "0") as target:
            undisturbed = time_lost(target)
            with running(*record, f"-pid={target.pid}"):
                slowdown = time_lost(target) - undisturbed
        with running(busy, str(IDLE_THREADS)) as target:
            with running(*record, f"-pid={target.pid}") as recorder:
                load = cpu_load(recorder.pid)
        table.row(name, f"{slowdown:.2f}%", f"{load:.1f}%")
        is_within_targets &= slowdown <= MAX_SLOWDOWN and load <= MAX_IDLE_LOAD
    return 0 if is_within_targets else 1


if __name__ == "__main__":
    sys.exit(main())
