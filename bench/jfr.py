#!/usr/bin/env python3
"""Times stacktop beside `jfr print` on 100 MB that the JDK has recorded."""
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from lib import measure, programs
from lib.measure import Command, duration, ratio

MEGABYTES = 100
REMEDY = "install the package openjdk-17-jdk-headless"
SUBJECT = Path(__file__).with_name("Freight.java")

LEGEND = """\
wall, CPU and memory are the peer's over stacktop's: higher is better.
The peer is jfr print, which prints five frames of each event, to /dev/null.
"""


def record() -> Path:
    """It is made again whenever the program has changed. Small TLABs make events come fast."""
    path = programs.input_folder("jfr") / "freight.jfr"
    if not path.exists() or path.stat().st_mtime < SUBJECT.stat().st_mtime:
        print(f"Recording {path}", flush=True)
        subprocess.run([programs.require("java", REMEDY), "-Xmx256m", "-XX:TLABSize=4k",
                        "-XX:-ResizeTLAB", SUBJECT, path, str(MEGABYTES)], check=True)
    return path


def main() -> int:
    path, jfr = record(), programs.require("jfr", REMEDY)
    summary = subprocess.check_output([jfr, "summary", path], text=True)
    count = sum(map(int, re.findall(r"jdk\.ObjectAllocation\w+TLAB +(\d+)", summary)))
    with tempfile.NamedTemporaryFile("r") as report:
        ours, theirs = measure.best_of(
            Command([programs.stacktop(), "-top", "-sample_index=alloc_objects", path],
                    Path(report.name)),
            Command([jfr, "print", path]))
        if f" of {count} total" not in report.read():
            print(f"the total is not {count}")
            return 1
    print(LEGEND)
    table = measure.Table("case", "size", "stacktop", "peak", "peer", "wall", "CPU", "memory")
    table.row(f"{count} events", f"{path.stat().st_size / 10**6:.0f} MB", duration(ours.wall),
              f"{ours.memory:.0f} MB", duration(theirs.wall), ratio(theirs.wall, ours.wall),
              ratio(theirs.cpu, ours.cpu), ratio(theirs.memory, ours.memory))
    return 0


if __name__ == "__main__":
    sys.exit(main())
