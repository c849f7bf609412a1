#!/usr/bin/env python3
"""Times stacktop on large generated texts beside md5sum, which does little more than read them.

Then it measures the peak memory for 1 GB of each, which may be a quarter of that.

usage: bench/text.py [PATTERN]...    such as 'perf*'
"""
import fnmatch
import gzip
import hashlib
import itertools
import random
import re
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from lib import measure, programs
from lib.measure import Command, duration, ratio

FUNCTIONS, CALLEES, STACKS = 7000, 4, 30_000
WORDS = "parcel route depot label crate ledger ticket harbor pallet courier".split()
STATES = ["select", "chan receive", "IO wait", "semacquire, 12 minutes"]

FLAMEGRAPH_PL = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"

LEGEND = """\
wall and CPU are the peer's time over stacktop's: higher is better.
The peer is md5sum, and for the flame graph of the folded stacks flamegraph.pl.
"""

MEMORY_LEGEND = """
Peak memory and time for 1 GB: copies of each text, with other names and so other stacks in each.
"""

Stack = Sequence[int]  # Of functions, the leaf first.


def make_names(rng: random.Random) -> list[str]:
    def name(number: int) -> str:
        folder, package, noun, verb = rng.choices(WORDS, k=4)
        place = rng.choice(["", "example.com/freight/", f"example.com/freight/internal/{folder}/"])
        return f"{place}{package}.(*{noun.title()}Keeper).{verb}Step{number}"
    return [name(number) for number in range(FUNCTIONS)]


def make_stacks(rng: random.Random) -> Iterator[Stack]:
    """Walks through one call graph, without end. A few are common, and most are rare."""
    callees = [rng.sample(range(FUNCTIONS), CALLEES) for _ in range(FUNCTIONS)]

    def walk() -> Stack:
        stack = [rng.randrange(20)]
        for _ in range(rng.randint(10, 50)):
            stack.append(rng.choice(callees[stack[-1]]))
        return stack[::-1]

    stacks = [walk() for _ in range(STACKS)]
    while True:
        yield stacks[int(STACKS * rng.random() ** 2)]


def folded(number: int, stack: Stack, names: list[str]) -> str:
    return ";".join(names[function] for function in reversed(stack)) + " 1\n"


def perf_script(number: int, stack: Stack, names: list[str]) -> str:
    heading = f"freight {400 + number % 24} [001] {number / 1000:.6f}:          1 cycles:u: \n"
    # A function has one call site for each callee, as far as their numbers differ.
    sites = ((function, callee % CALLEES * 16) for function, callee in zip(stack, [0, *stack]))
    return heading + "".join(f"\t{0x400000 + function * 256 + offset:16x} {names[function]}"
                             f"+{offset:#x} (/srv/freight)\n" for function, offset in sites) + "\n"


def goroutines(number: int, stack: Stack, names: list[str]) -> str:
    frames = "".join(f"{names[function]}({0xc000000000 + number * 64:#x}, 0x1)\n"
                     f"\t/src/freight/part{function % 90}.go:{function % 700 + 1} +0x4a\n"
                     for function in stack[:8])
    return (f"goroutine {number + 1} [{STATES[stack[0] % len(STATES)]}]:\n{frames}"
            "created by main.main in goroutine 1\n\t/src/freight/main.go:30 +0x1f\n\n")


Writer = Callable[[int, Stack, list[str]], str]

# Each record counts 1. The numbers are megabytes.
CASES: dict[str, tuple[Writer, int]] = {
    "folded": (folded, 100), "perf-script": (perf_script, 100), "goroutines": (goroutines, 200)}


def generate(case: str) -> tuple[Path, int]:
    """The text and its number of records. It is made again whenever this file has changed."""
    path = programs.input_folder("text") / case
    version = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()
    stamp = path.with_suffix(".stamp")
    if not stamp.exists() or stamp.read_text().split()[0] != version:
        (write, megabytes), rng = CASES[case], random.Random(1)
        names, stacks, size = make_names(rng), make_stacks(rng), 0
        with path.open("w") as text:
            for number in itertools.count():
                if size >= megabytes * 10**6:
                    break
                size += text.write(write(number, next(stacks), names))
        stamp.write_text(f"{version} {number}")
    return path, int(stamp.read_text().split()[1])


def compare(case: str, report: Path, table: measure.Table) -> bool:
    path, records = generate(case)
    md5sum = programs.require("md5sum", "install the package coreutils")
    ours, theirs = measure.best_of(Command([programs.stacktop(), "-top", path], report),
                                   Command([md5sum, path]))
    if not re.search(f" of {records} total", report.read_text()):
        print(f"{case}: the total is not {records}")
        return False
    table.row(case, f"{path.stat().st_size / 10**6:.0f} MB", duration(ours.wall),
              duration(theirs.wall), ratio(theirs.wall, ours.wall), ratio(theirs.cpu, ours.cpu))
    return True


def compare_flame_graphs(picture: Path, table: measure.Table) -> None:
    path, _ = generate("folded")
    ours, theirs = measure.best_of(Command([programs.stacktop(), "-flamegraph", path], picture),
                                   Command(["perl", FLAMEGRAPH_PL, path], picture))
    table.row("flame graph", f"{path.stat().st_size / 10**6:.0f} MB", duration(ours.wall),
              duration(theirs.wall), ratio(theirs.wall, ours.wall), ratio(theirs.cpu, ours.cpu))


def measure_memory(case: str, report: Path, table: measure.Table) -> bool:
    path, records = generate(case)
    copies = -(-10**9 // path.stat().st_size)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        plain, packed = Path(folder) / "text", Path(folder) / "text.gz"
        with plain.open("wb") as whole, gzip.open(packed, "wb", 1) as packing:
            for number in range(copies):
                copy = path.read_bytes().replace(b"Step", b"St%02d" % number)
                whole.write(copy)
                packing.write(copy)
        size, top = plain.stat().st_size, [programs.stacktop(), "-top"]
        ways: dict[str, Sequence[str | Path]] = {
            "file": [*top, plain], "gzip": [*top, packed],
            "pipe": ["sh", "-c", 'cat "$0" | "$@" -', plain, *top]}
        is_sound = True
        for way, argv in ways.items():
            cost, = measure.best_of(Command(argv, report))
            share = cost.memory * 2**20 / size
            table.row(case, way, duration(cost.wall), f"{cost.memory:.0f} MB", f"{share:.0%}")
            if share > 1 / 4 or f" of {records * copies} total" not in report.read_text():
                print(f"{case}: too much memory, or the total is not {records * copies}")
                is_sound = False
    return is_sound


def main(patterns: list[str]) -> int:
    chosen = [case for case in CASES if any(fnmatch.fnmatch(case, pattern) for pattern in patterns)]
    if not chosen:
        sys.exit(f"{__doc__}\nThe cases are: {' '.join(CASES)}")
    print(LEGEND)
    table = measure.Table("case", "size", "stacktop", "peer", "wall", "CPU")
    with tempfile.TemporaryDirectory() as scratch:
        results = [compare(case, Path(scratch) / "report", table) for case in chosen]
        if "folded" in chosen:
            compare_flame_graphs(Path(scratch) / "picture", table)
        print(MEMORY_LEGEND)
        table = measure.Table("case", "from", "time", "memory", "of input")
        results += [measure_memory(case, Path(scratch) / "report", table) for case in chosen]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or ["*"]))
