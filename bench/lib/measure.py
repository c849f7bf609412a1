"""Measures the time and memory of whole commands, and prints tables of the results."""
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lib import programs

MAX_ROUNDS = 30


class Command(NamedTuple):
    argv: Sequence[str | Path]
    output: Path = Path(os.devnull)
    stdin: bytes = b""
    folder: Path | None = None


class Cost(NamedTuple):
    wall: float  # Seconds.
    cpu: float  # Seconds, user and system.
    memory: float  # The peak of resident memory, in MB.


def _run(command: Command, wrapper: Sequence[str] = ()) -> tuple[float, float]:
    """Gives wall and CPU seconds. The home folder is empty, so nothing is cached between runs."""
    with tempfile.TemporaryDirectory() as home, command.output.open("wb") as output:
        env = {"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": home, "TZ": "UTC"}
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        start = time.perf_counter()
        done = subprocess.run([*wrapper, *command.argv], input=command.stdin, stdout=output,
                              stderr=subprocess.PIPE, cwd=command.folder, env=env)
        wall = time.perf_counter() - start
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        sys.exit(f"{command.argv[0]} ended with status {done.returncode}:\n"
                 + done.stderr.decode(errors="replace"))
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def run(command: Command) -> Cost:
    """Runs a command once, and exits if it fails."""
    # A child's peak starts at its parent's size, so a small parent has to start it.
    gnu_time = programs.require("time", "install the package time")
    with tempfile.NamedTemporaryFile("r") as peak:
        wall, cpu = _run(command, [gnu_time, "--format=%M", f"--output={peak.name}"])
        return Cost(wall, cpu, int(peak.read()) / 1024)


def best_of(*commands: Command, seconds: float = 2, min_runs: int = 1) -> list[Cost]:
    """The least cost of each command. They take turns, until each has run for `seconds`."""
    runs = [[run(command)] for command in commands]
    for _ in range(MAX_ROUNDS):
        for command, costs in zip(commands, runs):
            if len(costs) < min_runs or sum(cost.wall for cost in costs) < seconds:
                costs.append(Cost(*_run(command), costs[0].memory))
    return [Cost._make(map(min, zip(*costs))) for costs in runs]


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"


def ratio(numerator: float, denominator: float) -> str:
    return f"{numerator / denominator:.1f}x" if denominator else "-"


class Table:
    """Prints each row as it comes, since a benchmark takes a while."""

    def __init__(self, *headings: str, first_width: int = 16) -> None:
        self.widths = [max(len(heading), 9) for heading in headings[1:]]
        self.first_width = first_width
        self.row(*headings)

    def row(self, name: str, *cells: str) -> None:
        print(name.ljust(self.first_width), *map(str.rjust, cells, self.widths), sep="  ",
              flush=True)
