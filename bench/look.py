#!/usr/bin/env python3
"""Times one look at 1,000 sleeping threads, live and in a core, beside eu-stack."""
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from lib import measure, programs
from lib.measure import Command, duration, ratio

THREADS = 1000
MAX_SECONDS = 0.1
SLEEPERS = f"""
#include <pthread.h>
#include <stdio.h>
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t all;
static void *wait_for_lock(void *unused) {{
    pthread_barrier_wait(&all);
    pthread_mutex_lock(&lock);
    return unused;
}}
int main(void) {{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 << 10);
    pthread_barrier_init(&all, NULL, {THREADS});
    pthread_mutex_lock(&lock);
    for (int i = 1; i < {THREADS}; i++)
        pthread_create(&(pthread_t){{0}}, &small, wait_for_lock, NULL);
    pthread_barrier_wait(&all);
    puts("ready");
    fflush(stdout);
    getchar();
}}
"""


def compare(name: str, ours: str, theirs: str, table: measure.Table) -> float:
    """eu-stack gives names alone; with lines and inlined calls it takes far longer."""
    peer = programs.require("eu-stack", "install the package elfutils")
    lines, names, peers = measure.best_of(
        Command([programs.stacktop(), "-stacks", ours]),
        Command([programs.stacktop(), "-stacks", "-symbolize=fastlocal", ours]),
        Command([peer, theirs]), min_runs=3)
    table.row(name, duration(lines.wall), duration(names.wall), duration(peers.wall),
              ratio(peers.wall, names.wall))
    return lines.wall


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "sleepers")
        subprocess.run([programs.require("cc", "install the package gcc"), "-O2", "-g", "-pthread",
                        "-xc", "-", "-o", program], input=SLEEPERS.encode(), check=True)
        with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as target:
            assert target.stdout
            target.stdout.readline()
            table = measure.Table("", "with lines", "names alone", "eu-stack", "faster")
            seconds = compare("live", f"pid:{target.pid}/now", f"--pid={target.pid}", table)
            subprocess.run([programs.require("gcore", "install the package gdb"), "-o",
                            os.path.join(folder, "core"), str(target.pid)],
                           check=True, capture_output=True)
            core = os.path.join(folder, f"core.{target.pid}")
            compare("core", core, f"--core={core}", table)
    if seconds > MAX_SECONDS:
        print(f"The live look misses its target of {duration(MAX_SECONDS)}.")
    return seconds > MAX_SECONDS


if __name__ == "__main__":
    sys.exit(main())
