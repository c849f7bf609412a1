#!/usr/bin/env python3
"""Times stacktop beside pprof on generated profiles, after checking that their outputs agree.

usage: bench/engine.py [PATTERN]...    such as 'large-*'. $PPROF names the peer, and $RELEASED
the last release.
"""
import fnmatch
import sys
import tempfile
from pathlib import Path

from lib import measure, programs, workloads
from lib.measure import Command, duration, ratio

CASES = {
    "small-top": "-top small.pb.gz",
    "small-dot": "-dot small.pb.gz",
    "large-top": "-top large.pb.gz",
    "large-tree": "-tree large.pb.gz",
    "large-dot": "-dot large.pb.gz",
    "large-focus": "-top -focus=Parcel.*Weigh large.pb.gz",
    "large-diff": "-top -diff_base=base.pb.gz large.pb.gz",
    "large-proto": "-proto large.pb.gz",
    "heap-top": "-top -sample_index=alloc_space heap.pb.gz",
    "heap-traces": "-traces heap.pb.gz",
    "fleet-top": "-top fleet/*.pb.gz",
    "fleet-proto": "-proto fleet/*.pb.gz",
}
SHELL_COMMANDS = 10
MAX_GROWTH = 11

LEGEND = """\
wall, CPU and memory are pprof's figure over stacktop's: higher is better.
floor is stacktop's wall time over that of only unpacking the input on one core: lower is better.
release is the last release's wall time over this build's: higher is better.
"""


def expand(line: str, inputs: Path) -> list[str]:
    return [name for word in line.split()
            for name in (sorted(map(str, inputs.glob(word))) if "/*" in word else [word])]


def content(output: Path, is_profile: bool) -> bytes:
    """Two profiles may differ in their bytes, but not in what pprof reads from them."""
    if not is_profile:
        return output.read_bytes()
    report = output.with_suffix(".top")
    measure.run(Command([programs.pprof(), "-top", "-lines", "-nodefraction=0", output], report))
    return report.read_bytes()


def compare(name: str, inputs: Path, scratch: Path, table: measure.Table) -> bool:
    arguments = expand(CASES[name], inputs)
    files = [word.split("=")[-1] for word in arguments if word.endswith(".gz")]
    gunzip = programs.require("libdeflate-gunzip", "install the package libdeflate-tools")
    ours, theirs, released, floor = measure.best_of(
        Command([programs.stacktop(), *arguments], scratch / "ours", folder=inputs),
        Command([programs.pprof(), *arguments], scratch / "theirs", folder=inputs),
        Command([programs.released(), *arguments], scratch / "released", folder=inputs),
        Command([gunzip, "-c", *files], folder=inputs))
    is_profile = "-proto" in arguments
    if content(scratch / "ours", is_profile) != content(scratch / "theirs", is_profile):
        print(f"{name}: the outputs differ, for {CASES[name]}")
        return False
    table.row(name, duration(ours.wall), f"{ours.memory:.0f} MB", duration(theirs.wall),
              *map(ratio, theirs, ours), ratio(ours.wall, floor.wall),
              ratio(released.wall, ours.wall), f"{released.memory:.0f} MB")
    return True


def time_shell(inputs: Path) -> bool:
    shell = [programs.stacktop(), str(inputs / "large.pb.gz")]
    load, session = measure.best_of(Command(shell), Command(shell, stdin=b"top\n" * SHELL_COMMANDS))
    top = (session.wall - load.wall) / SHELL_COMMANDS
    print(f"\nIn the shell, large.pb.gz loads in {duration(load.wall)}, and top then takes "
          f"{duration(top)}" + (": longer than the load." if top > load.wall else "."))
    return top <= load.wall


def time_growth(inputs: Path) -> bool:
    print("\nFrom 300,000 stacks to 3,000,000")
    table, worst = measure.Table("report", "time", "growth", "memory", "growth"), 0.0
    for report in "-top", "-tree", "-dot", "-proto":
        large, huge = measure.best_of(*(Command([programs.stacktop(), report, path])
                                        for path in (inputs / "large.pb.gz", workloads.huge())),
                                      min_runs=5)
        table.row(report, duration(huge.wall), ratio(huge.wall, large.wall),
                  f"{huge.memory:.0f} MB", ratio(huge.memory, large.memory))
        worst = max(worst, huge.wall / large.wall, huge.memory / large.memory)
    return worst <= MAX_GROWTH


OTHERS = {"shell": time_shell, "growth": time_growth}


def main(patterns: list[str]) -> int:
    chosen = [name for name in [*CASES, *OTHERS]
              if any(fnmatch.fnmatch(name, pattern) for pattern in patterns)]
    if not chosen:
        sys.exit(f"{__doc__}\nThe cases are: {' '.join([*CASES, *OTHERS])}")
    inputs = workloads.folder()
    print(f"The peer is {programs.pprof()}\n{LEGEND}")
    table = measure.Table("case", "stacktop", "its peak", "pprof", "wall", "CPU", "memory", "floor",
                          "release", "its peak")
    with tempfile.TemporaryDirectory() as scratch:
        results = [OTHERS[name](inputs) if name in OTHERS
                   else compare(name, inputs, Path(scratch), table) for name in chosen]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or ["*"]))
