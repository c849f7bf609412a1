#!/usr/bin/env python3
"""Holds stacktop serve to its targets for pushes.

usage: bench/serve.py [pushes | clients | cluster]...
$FLEET names other CPU profiles to push, which must have no time of their own. $DURATION is the
length of each run in seconds.
"""
import asyncio
import contextlib
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lib import programs, workloads
from lib.measure import duration
from store import cpu_seconds, verdict

sys.path.append(str(programs.ROOT))

from tests.support.clickhouse import CLUSTER, two_shards  # noqa: E402

RATE, CLUSTER_RATE, SERVICES, CLIENTS = 500, 200, 50, 500
SECONDS = int(os.environ.get("DURATION", 60))
MAX_PAGE_SECONDS, MAX_MEMORY_GROWTH = 1, 1.2
HOSTS, HOST_INTERVAL = 10_000, 15


def fleet() -> Path:
    """The profiles are about the size that a Go service sends for ten busy seconds."""
    folder = Path(os.environ.get("FLEET") or programs.input_folder("serve") / "fleet")
    if not folder.exists():
        folder.mkdir()
        stacks, rng = workloads.make_stacks(400), random.Random(5)
        for number in range(101):
            workloads.save_cpu(folder / f"{number}.pb.gz", rng.sample(stacks, 150), rng)
    return folder


@dataclass
class Run:
    pid: int
    port: int
    statuses: list[int] = field(default_factory=list)
    waits: list[float] = field(default_factory=list)
    page_waits: list[float] = field(default_factory=list)
    memory: list[float] = field(default_factory=list)  # In MB, twice a second.
    seconds: float = 0
    cpu: float = 0

    async def ask(self, target: str, body: bytes = b"") -> tuple[int, bytes]:
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        writer.write(f"{'POST' if body else 'GET'} {target} HTTP/1.0\r\nHost: localhost\r\n"
                     f"Content-Length: {len(body)}\r\n\r\n".encode() + body)
        head, _, answer = (await reader.read()).partition(b"\r\n\r\n")
        writer.close()
        return int(head.split()[1]), answer

    async def push(self, client: int, body: bytes) -> None:
        start, now = time.monotonic(), time.time_ns()
        status, _ = await self.ask(f"/ingest?format=pprof&from={now}&until={now}"
                                   f"&name=service{client % SERVICES}%7Bpod={client}%7D", body)
        self.statuses.append(status)
        self.waits.append(time.monotonic() - start)

    async def browse(self) -> None:
        """Opens the overview and then a service, with the requests that a browser makes."""
        while True:
            await asyncio.sleep(3)
            chosen = f"store=cpu%7Bservice_name=%22service7%22%7D&now={time.time():.3f}"
            service = [f"{part}?{chosen}" for part in ("summary", "tree", "history")]
            for page in ["overview"], service:
                start = time.monotonic()
                for _, answer in await asyncio.gather(*(self.ask(f"/ui/api/{to}") for to in page)):
                    assert not json.loads(answer)["result"].get("problem"), answer
                self.page_waits.append(time.monotonic() - start)

    async def load(self, rate: int, clients: int, browses: bool) -> None:
        """Pushes keep to their schedule, however long the answers take."""
        bodies = [file.read_bytes() for file in sorted(fleet().iterdir())]
        browser = asyncio.create_task(self.browse() if browses else asyncio.sleep(0))
        start, pushes = time.monotonic(), []
        for number in range(rate * SECONDS):
            await asyncio.sleep(start + number / rate - time.monotonic())
            body = bodies[number % len(bodies)]
            pushes.append(asyncio.create_task(self.push(number % clients, body)))
            if number % (rate // 2) == 0:
                pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
                self.memory.append(pages * os.sysconf("SC_PAGESIZE") / 2**20)
        await asyncio.gather(*pushes)
        self.seconds, self.cpu = time.monotonic() - start, cpu_seconds(self.pid)
        browser.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await browser
        print(f"{len(pushes) / self.seconds:.0f} pushes a second of"
              f" {statistics.mean(map(len, bodies)) / 1e3:.0f} KB from {clients} clients:"
              f" {duration(self.cpu / len(pushes))} of CPU time each, answered in"
              f" {duration(statistics.median(self.waits))} (at most {duration(max(self.waits))}),"
              f" in {statistics.median(self.memory):.0f} MB (at most {max(self.memory):.0f}).")


@contextlib.contextmanager
def serving(scratch: Path, store: str) -> Iterator[Run]:
    command = [programs.stacktop(), "serve", "-listen=:", f"-store={store}", f"-spool={scratch}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            yield Run(server.pid, int(server.stderr.readline().rpartition(":")[2]))
        finally:
            server.terminate()
            server.communicate()


def is_complete(run: Run, store: str) -> bool:
    command = [programs.stacktop(), "store", "list", f"-store={store}", "cpu"]
    listed = subprocess.check_output(command, text=True)
    stored = int(re.findall(r"(\d+) profile", listed)[0])
    return verdict(run.statuses.count(200) == len(run.statuses) == stored,
                   f"none of {len(run.statuses)} refused or lost; {stored} are in the store")


def pushes(scratch: Path) -> bool:
    store = str(scratch / "store.db")
    with serving(scratch, store) as run:
        asyncio.run(run.load(RATE, CLIENTS, browses=True))
    print(f"  The overview took at most {duration(max(run.page_waits[::2]))}, and a service's flame"
          f" graph {duration(max(run.page_waits[1::2]))}. The store has"
          f" {os.path.getsize(store) / len(run.statuses) / 1e3:.1f} KB a push.")
    return all([verdict(run.seconds < SECONDS + 1, f"{RATE} pushes a second"),
                is_complete(run, store),
                verdict(max(run.page_waits) < MAX_PAGE_SECONDS, "the page within a second")])


def clients(scratch: Path) -> bool:
    sizes = []
    for count in CLIENTS, 10 * CLIENTS:
        with serving(scratch, str(scratch / f"{count}.db")) as run:
            asyncio.run(run.load(RATE, count, browses=False))
        sizes.append(statistics.median(run.memory[len(run.memory) // 2:]))
    return verdict(sizes[1] < MAX_MEMORY_GROWTH * sizes[0],
                   f"flat memory at ten times the clients: {sizes[0]:.0f} and {sizes[1]:.0f} MB")


def cluster(scratch: Path) -> bool:
    with two_shards(scratch) as shards:
        store = f"clickhouse://{shards[0].address}/bench?cluster={CLUSTER}"
        servers = [shard.process.pid for shard in shards if shard.process]
        with serving(scratch, store) as run:
            before = sum(map(cpu_seconds, servers))
            asyncio.run(run.load(CLUSTER_RATE, CLIENTS, browses=False))
            shard_cpu = sum(map(cpu_seconds, servers)) - before
        size = sum(int(shard.query("SELECT sum(bytes) FROM system.parts WHERE active"
                                   " AND database = 'bench'")) for shard in shards)
        count, rate = len(run.statuses), HOSTS / HOST_INTERVAL
        print(f"  A push costs ClickHouse {duration(shard_cpu / count)} of CPU time and"
              f" {size / count / 1e3:.1f} KB.\n"
              f"  On paper, {HOSTS:,} hosts that push every {HOST_INTERVAL} s need"
              f" {rate * run.cpu / count:.1f} cores for stacktop,"
              f" {rate * shard_cpu / count:.1f} for ClickHouse,"
              f" and {rate * 86400 * size / count / 1e9:.0f} GB a day.")
        return is_complete(run, store)


CASES: dict[str, Callable[[Path], bool]] = {"pushes": pushes, "clients": clients,
                                            "cluster": cluster}


def main(names: list[str]) -> int:
    if not set(names) <= set(CASES):
        sys.exit(__doc__)
    results = []
    for name in names:
        with tempfile.TemporaryDirectory(dir=programs.input_folder("serve")) as scratch:
            results.append(CASES[name](Path(scratch)))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(CASES)))
