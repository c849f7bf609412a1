#!/usr/bin/env python3
"""Measures what times cost: the size of a recording, and the reports that do and do not use them.

usage: bench/timeline.py
"""
import gzip
import subprocess
import sys
from pathlib import Path

from lib import measure, programs, workloads
from record import build, running

THREADS, SECONDS = 100, 60
MAX_MEGABYTES = 2
TIMES_TAG = workloads.varint(21364 << 3 | 2)


def record_workers() -> Path:
    path = programs.input_folder("timeline") / "workers.pb.gz"
    with running(build(programs.ROOT / "bench/record/workers.c"), str(THREADS)) as target:
        subprocess.run([programs.stacktop(), "record", f"-seconds={SECONDS}", f"-output={path}",
                        f"-pid={target.pid}"], check=True)
    return path


def without_times(timed: Path) -> Path:
    """The same samples, packed in the same way. The times are the last field."""
    content = gzip.decompress(timed.read_bytes())
    cut, plain = timed.with_name("cut.pb"), timed.with_name("plain.pb.gz")
    end = content.rindex(TIMES_TAG)
    while not any(content.startswith(workloads.varint(len(content) - end - len(TIMES_TAG) - size),
                                     end + len(TIMES_TAG)) for size in (3, 4)):
        end = content.rindex(TIMES_TAG, 0, end)
    cut.write_bytes(content[:end])
    subprocess.run([programs.stacktop(), "-proto", f"-output={plain}", cut], check=True,
                   capture_output=True)
    return plain


def report(*arguments: str | Path) -> measure.Command:
    return measure.Command([programs.stacktop(), *arguments])


def main() -> int:
    timed = record_workers()
    plain = without_times(timed)
    megabytes = timed.stat().st_size / 1e6
    print(f"\n{SECONDS} s of {THREADS} threads take {megabytes:.2f} MB (at most {MAX_MEGABYTES}), "
          f"and {plain.stat().st_size / 1e6:.2f} MB without their times.\n")
    gunzip = programs.require("libdeflate-gunzip", "install the package libdeflate-tools")
    commands = {"unpacking": measure.Command([gunzip, "-c", timed]),
                "-top, no times": report("-top", plain), "-top": report("-top", timed),
                "-time_range": report("-top", "-time_range=20s..30s", timed),
                "-timeline": report("-timeline", timed), "-slowest": report("-slowest=left", timed)}
    costs = measure.best_of(*commands.values())
    table = measure.Table("report", "time", "CPU", "memory")
    for name, cost in zip(commands, costs):
        table.row(name, measure.duration(cost.wall), measure.duration(cost.cpu),
                  f"{cost.memory:.0f} MB")
    unpacking, top_without, top = (cost.cpu for cost in costs[:3])
    is_slowed = top > top_without + unpacking
    if is_slowed:
        print("Times cost -top more than it takes to unpack them.")
    return is_slowed or megabytes > MAX_MEGABYTES


if __name__ == "__main__":
    sys.exit(main())
