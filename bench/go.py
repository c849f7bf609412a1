#!/usr/bin/env python3
"""Measures recordings of Go: their shares, their cost, and a server's beside Go's own profile.

usage: [GO=path] bench/go.py
"""
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from lib import measure, programs
from record import cpu_load, running

MAX_SHARE_ERROR = 3.0  # Points.
MAX_PARKED_LOAD = 7.0  # Percent of a core.
MIN_WHOLE = 97.0  # Percent of the time.
PARKED = 10000
SERVER_SECONDS = 8
TOP = 10
FOLDER = programs.input_folder("go")
PROFILE = FOLDER / "recorded.pb.gz"
RECORD = programs.stacktop(), "record", f"-output={PROFILE}"

Stacks = list[tuple[list[str], float]]


def build(name: str) -> Path:
    go = programs.require(os.environ.get("GO", "go"), "install the package golang-go")
    subprocess.run([go, "build", "-ldflags=-s -w", "-o", FOLDER / name,
                    programs.ROOT / f"bench/go/{name}.go"], check=True)
    return FOLDER / name


def read(*arguments: str | Path) -> Stacks:
    text = subprocess.check_output([programs.stacktop(), "-folded", *arguments], text=True,
                                   stderr=subprocess.DEVNULL)
    rows = (line.rpartition(" ") for line in text.splitlines())
    return [(stack.split(";"), float(value)) for stack, _, value in rows]


def weight(stacks: Stacks, function: str | None = None) -> float:
    return sum(value for stack, value in stacks if function is None or function in stack)


def whole_share(stacks: Stacks) -> float:
    lost = weight(stacks, "[incomplete]") + weight(stacks, "[unsampled]")
    return 100 * (1 - lost / weight(stacks))


def flat_shares(stacks: Stacks) -> Counter[str]:
    shares: Counter[str] = Counter()
    for stack, value in stacks:
        shares[stack[-1]] += round(value)
    return shares


def measure_phases(program: Path) -> tuple[float, float]:
    """The recorder's load while all are parked, and then the worst error of a phase's share."""
    with running(program, str(PARKED)) as target:
        with running(*RECORD, f"-pid={target.pid}") as recorder:
            load = cpu_load(recorder.pid)
            assert target.stdin and target.stdout
            print(file=target.stdin, flush=True)
            truth = {name: int(nanos) for name, nanos in map(str.split, target.stdout)}
            recorder.wait()
    stacks = read(PROFILE)
    error = max(abs(weight(stacks, name) - nanos) for name, nanos in truth.items())
    return load, 100 * error / sum(truth.values())


def measure_server(program: Path) -> tuple[Stacks, Stacks, Stacks]:
    """Under load: our wall profile, our CPU profile, and Go's CPU profile."""
    wrk = programs.require("wrk", "install the package wrk")
    seconds = f"-seconds={SERVER_SECONDS}"
    with running(program) as server:
        assert server.stdout
        url = f"http://{server.stdout.readline().strip()}"
        with running(wrk, "-t1", "-c50", "-d1h", url):
            time.sleep(1)
            ours = []
            for mode in "-mode=wall", "-mode=cpu":
                subprocess.run([*RECORD, mode, seconds, f"-pid={server.pid}"], check=True,
                               capture_output=True)
                ours.append(read(PROFILE))
            return ours[0], ours[1], read(seconds, f"{url}/debug/pprof/profile")


def compare_tops(ours: Stacks, theirs: Stacks) -> float:
    """Prints the flat shares of Go's top functions, and returns the largest difference."""
    table = measure.Table("flat CPU time", "stacktop", "Go's own", first_width=50)
    our_flat, worst = flat_shares(ours), 0.0
    for name, value in flat_shares(theirs).most_common(TOP):
        shares = 100 * our_flat[name] / weight(ours), 100 * value / weight(theirs)
        table.row(name, *(f"{share:.1f}%" for share in shares))
        worst = max(worst, abs(shares[0] - shares[1]))
    return worst


def main() -> int:
    load, error = measure_phases(build("phases"))
    print(f"{PARKED} parked goroutines take {load:.1f}% of a core (at most {MAX_PARKED_LOAD}).")
    print(f"Among them, a share is off by {error:.1f} points (at most {MAX_SHARE_ERROR}).")
    wall, cpu, theirs = measure_server(build("server"))
    print(f"A server's stacks are whole for {whole_share(wall):.1f}% of wall time and "
          f"{whole_share(cpu):.1f}% of CPU time (at least {MIN_WHOLE}).\n")
    print(f"They differ by {compare_tops(cpu, theirs):.1f} points at most; both are samples.")
    is_whole = min(whole_share(wall), whole_share(cpu)) >= MIN_WHOLE
    return 0 if load <= MAX_PARKED_LOAD and error <= MAX_SHARE_ERROR and is_whole else 1


if __name__ == "__main__":
    sys.exit(main())
