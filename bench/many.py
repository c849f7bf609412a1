#!/usr/bin/env python3
"""Measures what `collect pid:all/cpu` costs at 19 Hz, in a PID namespace of its own.

Two processes are busy, one in C and one in Python, and 200 under 50 names wake once a second.
Each second one of those is replaced by a new copy of its program, and two brief ones work for
30 ms. It runs for $MINUTES, or else for 3.
"""
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from lib import measure, programs

IDLE, NAMES, ROUND_SECONDS, ROWS = 200, 50, 15, 6
MAX_CORE_PERCENT, MAX_MEGABYTES = 2, 150
MAX_GROWTH = 1.1
SPINNER = """
def fibonacci(n): return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
while True: fibonacci(25)
"""


class Usage(NamedTuple):
    core_percent: float
    megabytes: float
    descriptors: int
    busy_cores: float


def cpu_seconds(*processes: subprocess.Popen[bytes]) -> float:
    return sum(time.clock_gettime(~process.pid << 3 | 2) for process in processes)


class Crowd:
    def __init__(self, folder: Path) -> None:
        self.folder, self.program, self.births = folder, folder / "crowd", 0
        subprocess.run([programs.require("cc", "install the package gcc"), "-O2", "-g", "-o",
                        self.program, Path(__file__).parent / "record/crowd.c"], check=True)
        self.idle = [self.start_idle() for _ in range(IDLE)]
        self.busy = [subprocess.Popen([shutil.copy(self.program, folder / "busy"), "1e9"]),
                     subprocess.Popen([sys.executable, "-c", SPINNER])]

    def start_copy(self, name: str, *arguments: str) -> subprocess.Popen[bytes]:
        path = self.folder / name
        path.unlink(missing_ok=True)
        return subprocess.Popen([shutil.copy(self.program, path), *arguments])

    def start_idle(self) -> subprocess.Popen[bytes]:
        self.births += 1
        return self.start_copy(f"idle{self.births % NAMES}")

    def live_a_second(self) -> None:
        end = time.monotonic() + 1
        oldest = self.idle.pop(0)
        oldest.kill()
        oldest.wait()
        self.idle.append(self.start_idle())
        for _ in range(2):
            self.start_copy("brief", "0.03").wait()
        time.sleep(max(end - time.monotonic(), 0))


def watch(collector: subprocess.Popen[bytes], crowd: Crowd, seconds: float) -> Usage:
    """Memory and descriptors are the most of the readings, one a second."""
    began, used, busy = time.monotonic(), cpu_seconds(collector), cpu_seconds(*crowd.busy)
    pages = descriptors = 0
    while time.monotonic() < began + seconds:
        crowd.live_a_second()
        pages = max(pages, int(Path(f"/proc/{collector.pid}/statm").read_text().split()[1]))
        descriptors = max(descriptors, len(os.listdir(f"/proc/{collector.pid}/fd")))
    elapsed = time.monotonic() - began
    return Usage(100 * (cpu_seconds(collector) - used) / elapsed,
                 pages * os.sysconf("SC_PAGESIZE") / 1e6, descriptors,
                 (cpu_seconds(*crowd.busy) - busy) / elapsed)


def stored_seconds(store: str, query: str) -> float:
    top = subprocess.run([programs.stacktop(), "-top", "-unit=s", store, query], check=True,
                         capture_output=True, text=True).stdout
    return float(re.findall(r"([\d.]+)s total", top)[0])


def run(folder: Path, seconds: float) -> int:
    crowd = Crowd(folder)
    store = f"-store={folder}/store.db"
    collector = subprocess.Popen([programs.stacktop(), "collect", store, f"-spool={folder}/spool",
                                  f"-every={ROUND_SECONDS}s", "-hz=19", "pid:all/cpu"])
    busy_before = cpu_seconds(*crowd.busy)
    table = measure.Table("until", "of a core", "memory", "descriptors", "busy cores")
    rows = []
    for row in range(1, ROWS + 1):
        rows.append(usage := watch(collector, crowd, seconds / ROWS))
        table.row(f"{row * seconds / ROWS / 60:.1f} min", f"{usage.core_percent:.2f}%",
                  f"{usage.megabytes:.0f} MB", str(usage.descriptors), f"{usage.busy_cores:.2f}")
    status = Path(f"/proc/{collector.pid}/status").read_text()
    peak = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6
    counted = cpu_seconds(*crowd.busy) - busy_before
    collector.terminate()
    collector.wait()
    stored = stored_seconds(store, 'store:cpu{process=~"busy|python.*"}')
    mean = sum(usage.core_percent for usage in rows) / ROWS
    print(f"In all {mean:.2f}% of a core, and {peak:.0f} MB at the peak. The kernel counted "
          f"{counted:.1f} s for the busy two; with this script's own, {stored:.1f} s are stored.")
    early, last = rows[ROWS // 3], rows[-1]
    is_flat = (last.megabytes <= MAX_GROWTH * early.megabytes
               and last.descriptors <= MAX_GROWTH * early.descriptors)
    is_met = mean <= MAX_CORE_PERCENT and peak <= MAX_MEGABYTES and is_flat
    if not is_met:
        print(f"It misses its target: {MAX_CORE_PERCENT}% of a core and {MAX_MEGABYTES} MB, flat.")
    return not is_met


def main() -> int:
    if os.getpid() != 1:
        user = [] if os.geteuid() == 0 else ["--map-root-user"]
        return subprocess.run(["unshare", *user, "--pid", "--kill-child", "--mount-proc",
                               sys.executable, __file__]).returncode
    with tempfile.TemporaryDirectory() as folder:
        return run(Path(folder), 60 * float(os.environ.get("MINUTES") or 3))


if __name__ == "__main__":
    sys.exit(main())
