#!/usr/bin/env python3
"""Holds the store and the collector to their targets.

usage: bench/store.py [sqlite | collector | gc | cluster]...
$FLEET names other profiles for sqlite.
"""
import asyncio
import gzip
import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from lib import measure, programs, workloads
from lib.measure import Command, duration, ratio

sys.path.append(str(programs.ROOT))

from tests.support.clickhouse import CLUSTER, two_shards  # noqa: E402

MAX_QUERY_RATIO = 1.5
TARGETS, INTERVAL, ROUNDS, MAX_MEGABYTES = 200, 10, 6, 200
HEAP_MEGABYTES = 1024
PROFILES, SAMPLES_EACH, DISTINCT_STACKS, MAX_MERGE_SECONDS = 5000, 2000, 100_000, 5


def verdict(is_met: bool, target: str) -> bool:
    print(f"  {'met' if is_met else 'MISSED'}: {target}", flush=True)
    return is_met


def stacktop(*args: str | Path, output: Path = Path(os.devnull)) -> Command:
    return Command([programs.stacktop(), *args], output)


def cpu_seconds(pid: int) -> float:
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def sqlite(scratch: Path) -> bool:
    fleet = Path(os.environ.get("FLEET") or workloads.folder() / "fleet")
    files, store = list(fleet.iterdir()), scratch / "store.db"
    storing = measure.run(stacktop("collect", f"-store={store}", fleet))
    query, merge = measure.best_of(
        stacktop("-top", f"-store={store}", "store:cpu", output=scratch / "query"),
        stacktop("-top", fleet, output=scratch / "merge"))
    print(f"SQLite: {len(files)} profiles of {sum(f.stat().st_size for f in files) / 1e6:.1f} MB"
          f" take {store.stat().st_size / 1e6:.1f} MB, and {duration(storing.wall)} to store.\n"
          f"  A query takes {duration(query.wall)} and merging the files {duration(merge.wall)}:"
          f" {ratio(query.wall, merge.wall)}, or {ratio(query.cpu, merge.cpu)} in CPU time.")
    tables = [(scratch / name).read_text().partition("Showing")[2] for name in ("query", "merge")]
    return verdict(tables[0] == tables[1] and query.wall <= MAX_QUERY_RATIO * merge.wall,
                   f"the same table in at most {MAX_QUERY_RATIO} times as long")


class Fleet:
    """Servers that answer as Go's do: a CPU profile takes as long as it is asked to."""

    def __init__(self, scratch: Path) -> None:
        stacks, rng = workloads.make_stacks(1000), random.Random(3)
        workloads.save_cpu(scratch / "profile", stacks, rng)
        workloads.save_heap(scratch / "heap", stacks, rng)
        goroutines = workloads.Writer([("goroutine", "count")])
        for stack in stacks[:50]:
            goroutines.add_sample(stack, [workloads.weight(rng)])
        goroutines.save(scratch / "goroutine")
        self.pages = {name: (scratch / name).read_bytes()
                      for name in ("profile", "heap", "goroutine")}
        self.starts: dict[tuple[int, str], list[float]] = {}

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        request = (await reader.readuntil(b"\r\n\r\n")).decode()
        name, _, query = request.split()[1].rpartition("/")[2].partition("?")
        seconds = query.partition("seconds=")[2]
        port = writer.get_extra_info("sockname")[1]
        self.starts.setdefault((port, name), []).append(time.monotonic())
        await asyncio.sleep(int(seconds or 0))
        body = self.pages[name]
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        writer.close()


async def collect_from(fleet: Fleet, scratch: Path) -> tuple[str, float, float]:
    """Gives the collector's log, its peak in MB and its share of a core."""
    servers = [await asyncio.start_server(fleet.answer, "127.0.0.1", 0) for _ in range(TARGETS)]
    addresses = [f"127.0.0.1:{server.sockets[0].getsockname()[1]}" for server in servers]
    (scratch / "targets.json").write_text(json.dumps([{"targets": addresses}]))
    process = await asyncio.create_subprocess_exec(
        programs.stacktop(), "collect", "-store=store.db", "-spool=.", f"-every={INTERVAL}s",
        "-targets=targets.json", cwd=scratch, stderr=asyncio.subprocess.PIPE)
    try:
        await asyncio.sleep(ROUNDS * INTERVAL + 1)
        status = Path(f"/proc/{process.pid}/status").read_text()
        core_share = cpu_seconds(process.pid) / (ROUNDS * INTERVAL + 1)
    finally:
        process.send_signal(signal.SIGTERM)
    log = (await process.communicate())[1].decode()
    for server in servers:
        server.close()
    return log, int(status.partition("VmHWM:")[2].split()[0]) / 1024, core_share


def collector(scratch: Path) -> bool:
    fleet = Fleet(scratch)
    log, megabytes, core_share = asyncio.run(collect_from(fleet, scratch))
    stored, _spooled, *faults = map(int, re.findall(r"\d+", log.splitlines()[-1]))
    fewest = min(map(len, fleet.starts.values()))
    longest = max(later - earlier for starts in fleet.starts.values()
                  for earlier, later in zip(starts, starts[1:]))
    print(f"Collector: {TARGETS} targets every {INTERVAL} s for {ROUNDS} rounds.\n"
          f"  It stored {stored} profiles in {(scratch / 'store.db').stat().st_size / 1e6:.1f} MB,"
          f" with a peak of {megabytes:.0f} MB and {core_share:.0%} of a core.\n"
          f"  Each page was fetched at least {fewest} times, at most {longest:.2f} s apart.\n"
          f"  {log.splitlines()[-1]}")
    # The last CPU profile of each target is still under way at the end.
    is_complete = (len(fleet.starts) == 3 * TARGETS and fewest >= ROUNDS and not any(faults)
                   and stored >= TARGETS * (3 * ROUNDS - 1))
    return verdict(is_complete and megabytes < MAX_MEGABYTES,
                   f"none missed, in under {MAX_MEGABYTES} MB")


def garbage_collection(scratch: Path) -> bool:
    """What a current heap profile costs the server."""
    if not shutil.which("go"):
        print("Go is not installed, so the cost of a current heap is not measured.")
        return True
    program, costs = scratch / "server", []
    subprocess.run(["go", "build", "-o", program, programs.ROOT / "bench/heap_server.go"],
                   check=True)
    with subprocess.Popen([program, str(HEAP_MEGABYTES)], stdout=subprocess.PIPE,
                          text=True) as server:
        try:
            assert server.stdout
            url = f"{server.stdout.readline().strip()}/debug/pprof/heap"
            for query in "?gc=1", "?gc=1", "":  # The first rounds let the heap settle.
                before = cpu_seconds(server.pid)
                for _ in range(3):
                    measure.run(stacktop("collect", f"-store={scratch}/store.db", url + query))
                costs.append((cpu_seconds(server.pid) - before) / 3)
        finally:
            server.kill()
    print(f"A current heap of {HEAP_MEGABYTES} MB costs the server {costs[1] * 1e3:.0f} ms of CPU"
          f" time, and a stale one {costs[2] * 1e3:.0f} ms.")
    return True


def write_history(folder: Path) -> int:
    """Profiles of one sample type, ten seconds apart. Gives the sum of their values."""
    stacks, rng, total = workloads.make_stacks(DISTINCT_STACKS), random.Random(4), 0
    stacks.sort(key=lambda stack: stack.sites[::-1])  # As in real profiles, stacks share frames.
    variants = DISTINCT_STACKS // SAMPLES_EACH
    for variant in range(variants):
        writer = workloads.Writer(workloads.CPU_TYPES[:1])
        for stack in stacks[variant * SAMPLES_EACH:][:SAMPLES_EACH]:
            value = workloads.weight(rng)
            writer.add_sample(stack, [value])
            total += value * (PROFILES // variants)
        writer.save(folder / "variant")
        packed = (folder / "variant").read_bytes()
        for number in range(variant, PROFILES, variants):
            moment = workloads.numbers(*[0] * 8, (1_767_225_600 + 10 * number) * 10**9)
            (folder / f"{number:04}").write_bytes(packed + gzip.compress(moment))
    (folder / "variant").unlink()
    return total


def cluster(scratch: Path) -> bool:
    (scratch / "history").mkdir()
    total = write_history(scratch / "history")
    with two_shards(scratch) as shards:
        store = f"-store=clickhouse://{shards[0].address}/bench?cluster={CLUSTER}"
        storing = measure.run(stacktop("collect", store, scratch / "history"))
        shutil.rmtree(scratch / "history")
        merge = stacktop("-top", store, "store:samples", output=scratch / "top")
        query, = measure.best_of(merge, seconds=10)
        servers = [shard.process.pid for shard in shards if shard.process]
        before = sum(map(cpu_seconds, servers))
        measure.run(merge)
        server_cpu = sum(map(cpu_seconds, servers)) - before
        rows = [int(shard.query("SELECT count() FROM bench.stacktop_samples_local"
                                " WHERE series != 0"))
                for shard in shards]
        size = sum(int(shard.query("SELECT sum(bytes) FROM system.parts WHERE active"
                                   " AND database = 'bench'")) for shard in shards)
    print(f"ClickHouse: shards of {rows[0]:,} and {rows[1]:,} samples take {size / 1e6:.0f} MB,"
          f" and {duration(storing.wall)} to store.\n"
          f"  Merging them takes {duration(query.wall)}, with {duration(server_cpu)} of CPU time"
          f" in the shards and {duration(query.cpu)} in stacktop.")
    is_exact = f" of {total} total" in (scratch / "top").read_text()
    return all([verdict(is_exact, "the exact total"),
                verdict(query.wall < MAX_MERGE_SECONDS, f"under {MAX_MERGE_SECONDS} s")])


CASES: dict[str, Callable[[Path], bool]] = {"sqlite": sqlite, "collector": collector,
                                            "gc": garbage_collection, "cluster": cluster}


def main(names: list[str]) -> int:
    if not set(names) <= set(CASES):
        sys.exit(__doc__)
    results = []
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            results.append(CASES[name](Path(scratch)))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(CASES)))
