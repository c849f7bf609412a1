#!/usr/bin/env python3
"""Runs each main job at a usual size and at ten times that, and prints how its cost grows.

usage: bench/scale.py [DIMENSION]...
"""
import random
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lib import measure, programs
from lib.measure import Command, duration, ratio
from lib.workloads import CPU_TYPES, PERIOD, nested, numbers, varint

ALLOWED_GROWTH = 12
# Outgrowing a cache can cost a linear job more than is allowed, but not this much.
QUADRATIC_GROWTH = 30
# At both sizes, since the least of many runs is lower than the least of a few.
RUNS = 9

LEGEND = f"""\
CPU is user and system time. ! marks growth beyond {ALLOWED_GROWTH}-fold, and beyond \
{QUADRATIC_GROWTH}-fold the benchmark fails.
"""

Sample = tuple[Sequence[int], dict[str, str | int]]  # Functions, from 1 and leaf first; labels.


def encode(samples: Iterable[Sample], rng: random.Random, padding: str = "") -> bytes:
    """A CPU profile, in which each function has one location."""
    strings, functions = {"": 0}, set[int]()

    def string(text: str) -> int:
        return strings.setdefault(text, len(strings))

    def label(key: str, value: str | int) -> bytes:
        fields = (string(value), 0) if isinstance(value, str) else (0, value)
        return nested(3, numbers(string(key), *fields))

    kinds = [numbers(*map(string, kind)) for kind in CPU_TYPES]
    parts = [*(nested(1, kind) for kind in kinds), nested(11, kinds[-1]),
             numbers(*[0] * 11, PERIOD)]
    for stack, labels in samples:
        functions.update(stack)
        count = rng.randint(1, 9)
        parts.append(nested(2, nested(1, b"".join(map(varint, stack)))
                            + nested(2, varint(count) + varint(count * PERIOD))
                            + b"".join(label(*pair) for pair in labels.items())))
    for number in functions:
        name = string(f"shop/part{number // 50}.{padding}step{number}")
        parts.append(nested(5, numbers(number, name, name, string(f"shop/{number // 50}.go"))))
        parts.append(nested(4, numbers(number, 0, number * 64) + nested(4, numbers(number, 7))))
    return b"".join(parts + [nested(6, text.encode()) for text in strings])


def walk(rng: random.Random, depth: int, functions: int = 2000) -> list[int]:
    """A stack through a call graph in which each function has four callees."""
    stack = [1]
    for turn in rng.choices(range(4), k=depth - 1):
        stack.append((stack[-1] * 4 + turn) % functions + 1)
    return stack[::-1]


def many_stacks(count: int, rng: random.Random) -> bytes:
    return encode(((walk(rng, 20), {}) for _ in range(count)), rng)


def deep_stacks(depth: int, rng: random.Random) -> bytes:
    return encode(((walk(rng, depth), {}) for _ in range(200)), rng)


def many_functions(count: int, rng: random.Random) -> bytes:
    """One function calls all others, and all call one."""
    return encode((([2, number + 3, 1], {}) for number in range(count)), rng)


def long_chain(count: int, rng: random.Random) -> bytes:
    """A few stacks of distinct functions, which skip different ones."""
    return encode(((range(1, count, step), {}) for step in range(1, 6)), rng)


def wide_graph(count: int, rng: random.Random) -> bytes:
    return encode(((walk(rng, 12, count), {}) for _ in range(count)), rng)


def long_names(length: int, rng: random.Random) -> bytes:
    return encode(((walk(rng, 8, 200), {}) for _ in range(200)), rng, "a.(b)/c" * (length // 7))


def many_label_values(count: int, rng: random.Random) -> bytes:
    return encode(((walk(rng, 4), {"route": f"/{number}", "bytes": number + 1})
                   for number in range(count)), rng)


def many_label_keys(count: int, rng: random.Random) -> bytes:
    return encode(((walk(rng, 4), {"route": "/1", f"key{number}": "on", f"size{number}": 8})
                   for number in range(count)), rng)


def crowded_samples(count: int, rng: random.Random) -> bytes:
    """A few samples with all the labels."""
    return encode(((walk(rng, 4), {"route": "/1", **{f"key{key}": f"{number}" if key % 2 else key
                                                     for key in range(count)}})
                   for number in range(10)), rng)


def many_threads(count: int, rng: random.Random) -> bytes:
    """Half are in one pool, and half have names of their own."""
    names = (f"pool-{number}" if number % 2 else f"job{number}x" for number in range(count))
    return encode(((walk(rng, 8), {"thread": name, "tid": tid + 1})
                   for tid, name in enumerate(names)), rng)


def goroutines(count: int, rng: random.Random) -> Iterator[str]:
    for number in range(count):
        yield f"goroutine {number + 1} [select, {number % 90 + 1} minutes]:"
        for function in walk(rng, 8):
            yield f"shop.step{function}(0x{number:x})"
            yield f"\t/src/shop/part.go:{function} +0x1d"
        yield ""


def goroutines_in_log(count: int, rng: random.Random) -> Iterator[str]:
    return (f"2024-05-01T10:00:00.{number:06}Z stderr F {line}"
            for number, line in enumerate(goroutines(count, rng)))


def gdb_threads(count: int, rng: random.Random) -> Iterator[str]:
    for number in range(1, count + 1):
        yield f'\nThread {number} (Thread 0x7f{number:010x} (LWP {number}) "job{number}x"):'
        for depth, function in enumerate(walk(rng, 8)):
            yield f"#{depth}  0x{function:016x} in step{function} (n={number}) at shop.c:7"


def folded_lines(count: int, rng: random.Random) -> Iterator[str]:
    return (";".join(f"step{function}" for function in walk(rng, 12)[::-1]) + " 3"
            for _ in range(count))


def perf_samples(count: int, rng: random.Random) -> Iterator[str]:
    for number in range(count):
        yield f"shop  4100 [001] {100 + number / 1000:.6f}:     250000 cpu-clock:"
        yield from (f"\t{function * 64:16x} step{function}+0x1d (/srv/shop)"
                    for function in walk(rng, 8))
        yield ""


Maker = Callable[[int, random.Random], bytes]


def text(lines: Callable[[int, random.Random], Iterator[str]]) -> Maker:
    return lambda count, rng: "".join(f"{line}\n" for line in lines(count, rng)).encode()


class Dimension(NamedTuple):
    usual: int
    make: Maker
    jobs: Sequence[str]  # Flags. They can name `base`, a second input of the same size.
    counts_files: bool = False


VIEWS = ["-top", "-tree", "-dot", "-topdown", "-stacks", "-flamegraph", "-html", "-proto",
         "-compare -diff_base=base"]
ALL_JOBS = [*VIEWS, "-bottomup", "-traces", "-folded", "-callgrind", "-speedscope",
            "-dot -call_tree", "-callgrind -call_tree", "-peek=step1", "-list=step",
            "-top -focus=step1 -hide=step2"]
LABEL_JOBS = ["-tags", "-dot", "-html", "-proto", "-top -tagfocus=route=1", "-top -tagroot=route",
              "-stacks -diff_base=base"]

DIMENSIONS = {
    "stacks": Dimension(5000, many_stacks, ALL_JOBS),
    "depth": Dimension(300, deep_stacks, ALL_JOBS),
    "functions": Dimension(5000, many_functions, [*ALL_JOBS, "-tree -trim=false"]),
    "chain": Dimension(3000, long_chain, [*VIEWS, "-dot -trim=false", "-folded"]),
    "graph": Dimension(2000, wide_graph, ["-dot", "-dot -trim=false", "-dot -nodefraction=0"]),
    "name-length": Dimension(1000, long_names, VIEWS),
    "label-values": Dimension(5000, many_label_values, LABEL_JOBS),
    "label-keys": Dimension(2000, many_label_keys, LABEL_JOBS),
    "labels-each": Dimension(1000, crowded_samples, [*LABEL_JOBS, "-traces"]),
    "threads": Dimension(2000, many_threads, ["-topdown", "-topdown -split_threads", "-stacks",
                                              "-speedscope", "-html", "-tags"]),
    "files": Dimension(50, many_stacks, ["-top", "-proto"], counts_files=True),
    "goroutines": Dimension(5000, text(goroutines), ["-stacks", "-stacks -diff_base=base"]),
    "log": Dimension(2000, text(goroutines_in_log), ["-stacks"]),
    "gdb": Dimension(2000, text(gdb_threads), ["-stacks"]),
    "folded": Dimension(10000, text(folded_lines), ["-top", "-flamegraph"]),
    "perf-script": Dimension(5000, text(perf_samples), ["-top"]),
}


def generate(dimension: Dimension, size: int, folder: Path) -> None:
    """Makes the folder `input`, and the file `base` if a job needs it."""
    rng = random.Random(1)
    (folder / "input").mkdir(parents=True)
    for number, count in enumerate([200] * size if dimension.counts_files else [size]):
        (folder / f"input/{number}").write_bytes(dimension.make(count, rng))
    if any("=base" in job for job in dimension.jobs):
        (folder / "base").write_bytes(dimension.make(size, rng))


def measure_dimension(name: str, table: measure.Table) -> float:
    """Returns the largest growth."""
    dimension, worst = DIMENSIONS[name], 0.0
    with tempfile.TemporaryDirectory() as scratch:
        folders = {size: Path(scratch, str(size))
                   for size in (dimension.usual, 10 * dimension.usual)}
        for size, folder in folders.items():
            generate(dimension, size, folder)
        for job in dimension.jobs:
            argv = [programs.stacktop(), *job.split(), "input"]
            usual, tenfold = measure.best_of(
                *(Command(argv, folder=folder) for folder in folders.values()),
                seconds=0, min_runs=RUNS)
            growth = max(tenfold.cpu / usual.cpu, tenfold.memory / usual.memory)
            worst = max(worst, growth)
            table.row(f"{name}={dimension.usual} {job}", duration(usual.cpu), duration(tenfold.cpu),
                      ratio(tenfold.cpu, usual.cpu), f"{usual.memory:.0f} MB",
                      f"{tenfold.memory:.0f} MB", ratio(tenfold.memory, usual.memory),
                      *["!"] * (growth > ALLOWED_GROWTH))
    return worst


def main(names: list[str]) -> int:
    if not set(names) <= set(DIMENSIONS):
        sys.exit(f"{__doc__}\nThe dimensions are: {' '.join(DIMENSIONS)}")
    print(LEGEND)
    table = measure.Table("usual size and job", "CPU", "tenfold", "growth", "memory", "tenfold",
                          "growth", "", first_width=44)
    return int(max(measure_dimension(name, table) for name in names) > QUADRATIC_GROWTH)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(DIMENSIONS)))
