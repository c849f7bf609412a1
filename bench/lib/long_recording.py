"""A wall profile of 1,000 threads over ten minutes, with as many entries as a recording holds."""
import itertools
import random
from collections.abc import Iterable
from pathlib import Path

from lib import programs
from lib.workloads import PERIOD, Writer, make_stacks, nested, numbers, varint

THREADS, TICKS, STAYS, STACKS_EACH = 1000, 60_000, 1048, 50
POOLS = ["http", "db", "cache", "audit"]
TIMES_FIELD, FIRST_COLUMN_FIELD = 21364, 6  # See src/format/pprof/proto_times.c.
BLOCK_BYTES = 1 << 17


def zstd_frame(column: Iterable[int]) -> bytes:
    """Varints, in blocks that are not compressed."""
    data = b"".join(map(varint, column))
    blocks = [data[at:at + BLOCK_BYTES] for at in range(0, len(data), BLOCK_BYTES)]
    return b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(
        (len(block) << 3 | (block is blocks[-1])).to_bytes(3, "little") + block for block in blocks)


def generate(path: Path) -> None:
    rng, stacks = random.Random(3), make_stacks(5000)
    writer = Writer([("samples", "count"), ("wall", "nanoseconds")])
    text = writer.string
    counts, starts, lengths = list[int](), list[int](), list[int]()
    for thread in range(THREADS):
        stays: dict[int, list[tuple[int, int]]] = {}
        for stay in itertools.pairwise([0, *sorted(rng.sample(range(1, TICKS), STAYS - 1)), TICKS]):
            stays.setdefault(rng.randrange(STACKS_EACH), []).append(stay)
        for place, own in stays.items():
            ticks = sum(end - start for start, end in own)
            writer.add_sample(
                rng.choice(stacks), (ticks, ticks * PERIOD),
                numbers(text("thread"), text(f"{POOLS[thread % len(POOLS)]}-{thread}")),
                numbers(text("tid"), 0, 1000 + thread),
                numbers(text("state"), text("blocked" if place % 4 else "running")))
            counts.append(len(own))
            starts += [start - before for (before, _), (start, _) in zip([(0, 0), *own], own)]
            lengths += [end - start for start, end in own]
    columns = [[0] + [PERIOD] * TICKS, counts, starts, lengths, [0] * len(starts)]
    writer.parts.append(nested(TIMES_FIELD, numbers(0, TICKS * PERIOD, PERIOD, 0, len(counts))
                               + b"".join(nested(field, zstd_frame(column)) for field, column
                                          in enumerate(columns, FIRST_COLUMN_FIELD))))
    writer.parts.append(numbers(*[0] * 9, TICKS * PERIOD))
    writer.save(path)


def path() -> Path:
    """It is made on first use."""
    place = programs.input_folder("web") / "threads.pb.gz"
    if not place.exists() or place.stat().st_mtime < Path(__file__).stat().st_mtime:
        generate(place)
    return place
