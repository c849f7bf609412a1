#!/usr/bin/env python3
"""Times one look at 1,000 sleeping threads, live and in a core, beside eu-stack."""
import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from lib import measure, programs
from lib.measure import Command, duration, ratio

THREADS = 1000
MAX_SECONDS = 0.1
LARGE_CORE_MB, MAX_MB = 2048, 200
SLEEPERS = f"""
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
char *heap;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t all;
static void *wait_for_lock(void *unused) {{
    pthread_barrier_wait(&all);
    pthread_mutex_lock(&lock);
    return unused;
}}
int main(int count, char **arguments) {{
    size_t size = atol(arguments[count - 1]) << 20;
    heap = memset(malloc(size), 1, size);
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


@contextlib.contextmanager
def sleeping(program: Path, heap_mb: int) -> Iterator[int]:
    with subprocess.Popen([program, str(heap_mb)], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as target:
        assert target.stdout
        target.stdout.readline()
        yield target.pid


def dump_core(pid: int, folder: str) -> str:
    subprocess.run([programs.require("gcore", "install the package gdb"), "-o",
                    os.path.join(folder, "core"), str(pid)], check=True, capture_output=True)
    return os.path.join(folder, f"core.{pid}")


def compare(name: str, ours: str, theirs: str, table: measure.Table) -> measure.Cost:
    """eu-stack gives names alone; with lines and inlined calls it takes far longer."""
    peer = programs.require("eu-stack", "install the package elfutils")
    lines, names, peers = measure.best_of(
        Command([programs.stacktop(), "-stacks", ours]),
        Command([programs.stacktop(), "-stacks", "-symbolize=fastlocal", ours]),
        Command([peer, theirs]), min_runs=3)
    table.row(name, duration(lines.wall), duration(lines.cpu), f"{lines.memory:.0f} MB",
              duration(names.wall), duration(peers.wall), ratio(peers.wall, names.wall),
              ratio(peers.cpu, names.cpu))
    return lines


def main() -> int:
    with tempfile.TemporaryDirectory(dir=programs.input_folder("look")) as folder:
        program = Path(folder, "sleepers")
        subprocess.run([programs.require("cc", "install the package gcc"), "-O2", "-g", "-pthread",
                        "-xc", "-", "-o", program], input=SLEEPERS.encode(), check=True)
        table = measure.Table("", "with lines", "CPU", "memory", "names alone", "eu-stack",
                              "faster", "less CPU")
        with sleeping(program, 1) as pid:
            live = compare("live", f"pid:{pid}/now", f"--pid={pid}", table)
        with sleeping(program, LARGE_CORE_MB) as pid:
            core = dump_core(pid, folder)
        dead = compare("2 GB core", core, f"--core={core}", table)
    if live.wall > MAX_SECONDS:
        print(f"The live look misses its target of {duration(MAX_SECONDS)}.")
    if dead.memory > MAX_MB:
        print(f"The core misses its target of {MAX_MB} MB.")
    return live.wall > MAX_SECONDS or dead.memory > MAX_MB


if __name__ == "__main__":
    sys.exit(main())
