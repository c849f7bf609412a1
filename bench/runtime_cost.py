#!/usr/bin/env python3
"""Measures what recording costs Python, Java, Node and Go, and how true the shares are.

usage: [PYTHON3=path] [JAVA=path] [NODE=path] [GO=path] [PY_SPY=path] bench/runtime_cost.py
"""
import re
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from lib import measure, programs, runtimes
from lib.runtimes import FOLDER, SOURCES, Words
from record import MAX_IDLE_LOAD, MAX_SLOWDOWN, cpu_load, running

MAX_SHARE_ERROR = 3.0  # Points.
MAX_GROWTH = 1.0  # MB.
PARKED = 10000
ROUNDS = 20
PROFILE = FOLDER / "timed.pb.gz"
RECORD = programs.stacktop(), "record", f"-output={PROFILE}"


class Rounds(NamedTuple):
    lost: float  # The median, in percent of the spinning.
    spun: int  # In nanoseconds.
    slept: int


def run_rounds(target: "subprocess.Popen[str]", count: int = ROUNDS) -> Rounds:
    assert target.stdin and target.stdout
    print("\n" * count, end="", file=target.stdin, flush=True)
    lost, spun, slept = zip(*(map(int, target.stdout.readline().split()) for _ in range(count)))
    return Rounds(100 * statistics.median(map(lambda a, b: a / b, lost, spun)), sum(spun),
                  sum(slept))


def cpu_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0])
               for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def run_under(target: "subprocess.Popen[str]", *profiler: str | Path) -> tuple[Rounds, float]:
    """Also gives the profiler's CPU time since its start, in percent of the rounds' time."""
    with running(*profiler) as process:
        rounds = run_rounds(target)
        return rounds, 100e9 * cpu_seconds(process.pid) / (rounds.spun + rounds.slept)


def share_error(truth: Rounds) -> float:
    stacks = runtimes.read(PROFILE)
    errors = (sum(value for stack, value in stacks if re.search(pattern, ";".join(stack))) - nanos
              for pattern, nanos in [("phase_?[sS]pin", truth.spun),
                                     ("phase_?[sS]leep", truth.slept)])
    return 100 * max(abs(error) for error in errors) / (truth.spun + truth.slept)


def memory_growth(target: "subprocess.Popen[str]") -> float:
    """In MB, over as many samples as a minute gives at 99 Hz."""
    def resident_after_round() -> float:
        run_rounds(target, 1)
        status = Path(f"/proc/{recorder.pid}/status").read_text()
        return int(status.partition("RssAnon:")[2].split()[0]) / 1024

    with running(*RECORD, "-hz=3000", f"-pid={target.pid}") as recorder:
        run_rounds(target, ROUNDS + 5)  # The first partial file is written, which reads symbols.
        before, after = (min(resident_after_round() for _ in range(12)) for _ in range(2))
        return after - before


def measure_runtime(table: measure.Table, name: str, command: Words) -> bool:
    with running(*command) as target:
        undisturbed = run_rounds(target).lost
        rounds, load = run_under(target, *RECORD, f"-pid={target.pid}")
        lost, error, growth = rounds.lost - undisturbed, share_error(rounds), memory_growth(target)
        table.row(name, f"{lost:.2f}%", f"{load:.1f}%", f"{error:.1f}", f"{growth:.2f} MB")
        is_good = lost <= MAX_SLOWDOWN and error <= MAX_SHARE_ERROR and growth <= MAX_GROWTH
        if name == "Python":
            theirs, their_load = run_under(
                target, runtimes.py_spy(), "record", "--native", "--idle", "--rate=99",
                "--format=raw", f"--output={FOLDER}/timed.folded", f"--pid={target.pid}")
            table.row("  under py-spy", f"{theirs.lost - undisturbed:.2f}%", f"{their_load:.1f}%")
            is_good &= rounds.lost < theirs.lost and load <= their_load / 2
    return is_good


def main() -> int:
    print(f"At 99 Hz. A busy thread may lose {MAX_SLOWDOWN}% of its time, and a share be off by "
          f"{MAX_SHARE_ERROR} points.\nPython must lose less than under py-spy, for half of its "
          f"CPU time. Memory may grow by {MAX_GROWTH} MB.\n")
    go = runtimes.build_go("timed")
    commands: dict[str, Words] = {
        "Python": [runtimes.python(), SOURCES / "timed.py"], "Java": runtimes.build_java("Timed"),
        "Node": [runtimes.node(), SOURCES / "timed.cjs"], "Go": go}
    table = measure.Table("runtime", "busy thread loses", "profiler's CPU", "share is off by",
                          "memory grows by")
    are_good = [measure_runtime(table, name, command) for name, command in commands.items()]
    with running(*go, str(PARKED)) as target, running(*RECORD, f"-pid={target.pid}") as recorder:
        load = cpu_load(recorder.pid)
    print(f"\n{PARKED} parked goroutines take {load:.1f}% of a core (at most {MAX_IDLE_LOAD}).")
    return 0 if all(are_good) and load <= MAX_IDLE_LOAD else 1


if __name__ == "__main__":
    sys.exit(main())
