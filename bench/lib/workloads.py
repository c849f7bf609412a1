"""Profiles of a made-up service, the same on every run. They are made once, and kept in build/.

    small.pb.gz     500 stacks: half a minute of one process
    large.pb.gz     300,000 stacks, some with labels
    base.pb.gz      as many, most of them shared with large.pb.gz
    huge.pb.gz      ten times as many
    heap.pb.gz      100,000 stacks with four sample types and sizes
    fleet/*.pb.gz   500 profiles like small.pb.gz, each loaded at its own address
"""
import functools
import gzip
import hashlib
import random
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from lib import programs

FUNCTIONS, SITES_PER_FUNCTION, MAX_DEPTH = 12_000, 4, 90
PERIOD = 10_000_000
CPU_TYPES = [("samples", "count"), ("cpu", "nanoseconds")]
HEAP_TYPES = [("alloc_objects", "count"), ("alloc_space", "bytes"),
              ("inuse_objects", "count"), ("inuse_space", "bytes")]
NOUNS = "Album Basket Courier Depot Invoice Parcel Quota Receipt Shelf Tariff Voucher".split()
ACTIONS = "Audit Book Cancel Dispatch Price Refund Reserve Settle Track Weigh".split()


@functools.lru_cache(1 << 16)
def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def nested(field: int, body: bytes) -> bytes:
    return varint(field << 3 | 2) + varint(len(body)) + body


def numbers(*values: int) -> bytes:
    """Fields 1, 2 and so on."""
    return b"".join(varint(field << 3) + varint(value)
                    for field, value in enumerate(values, 1) if value)


class Stack(NamedTuple):
    sites: tuple[int, ...]  # Leaf first. A site is a place in a function, and a location's id.
    encoded: bytes


def function_at(site: int) -> int:
    return (site - 1) // SITES_PER_FUNCTION + 1


def make_stacks(count: int) -> list[Stack]:
    """Distinct stacks through one call graph. The early ones are the common ones."""
    rng = random.Random(1)
    sites = range(FUNCTIONS * SITES_PER_FUNCTION + 1)
    encoded = [varint(site) for site in sites]
    # Calls mostly lead a little further on, where functions are many, and sometimes back.
    callees = [(function_at(site) + round(rng.expovariate(1 / (3 + site / 25))) - 1) % FUNCTIONS
               for site in sites]
    stacks, seen = [Stack((site,), encoded[site]) for site in (1, 2, 3)], set()
    while len(stacks) < count:
        path, data = rng.choice(stacks)
        for _ in range(rng.randint(1, 8)):
            site = callees[path[0]] * SITES_PER_FUNCTION + 1
            site += int(SITES_PER_FUNCTION * rng.random() ** 3)
            path, data = (site, *path), encoded[site] + data
        if len(path) <= MAX_DEPTH and data not in seen:
            seen.add(data)
            stacks.append(Stack(path, data))
    return stacks


def functions_at(site: int) -> list[int]:
    """Innermost first. One site in five is in an inlined call."""
    inlined = [site * 7 % FUNCTIONS + 1] if site % 5 == 0 else []
    return [*inlined, function_at(site)]


@functools.cache
def lines_at(site: int) -> bytes:
    return b"".join(nested(4, numbers(number, 10 + site % 400)) for number in functions_at(site))


class Writer:
    """Puts one profile.proto together."""

    def __init__(self, types: list[tuple[str, str]], start: int = 0x400000) -> None:
        self.strings, self.sites, self.start = {"": 0}, set[int](), start
        kinds = [numbers(*map(self.string, kind)) for kind in types]
        mapping = numbers(1, start, start + (1 << 24), 0, self.string("/srv/depot"),
                          self.string("de907"), 1, 1, 1, 1)
        self.parts = [*(nested(1, kind) for kind in kinds), nested(3, mapping),
                      nested(11, kinds[-1]), numbers(*[0] * 9, 30 * 10**9, 0, PERIOD)]

    def string(self, text: str) -> int:
        return self.strings.setdefault(text, len(self.strings))

    def add_sample(self, stack: Stack, values: Iterable[int], *labels: bytes) -> None:
        self.sites.update(stack.sites)
        body = nested(1, stack.encoded) + nested(2, b"".join(map(varint, values)))
        self.parts.append(nested(2, body + b"".join(nested(3, one) for one in labels if one)))

    def function(self, number: int) -> bytes:
        package = f"example.com/depot/internal/{NOUNS[number % 7].lower()}{number // 110}"
        noun, action = NOUNS[number % 11], ACTIONS[number % 10]
        name = self.string(f"{package}.(*{noun}).{action}")
        return numbers(number, name, name, self.string(f"{package}/{noun.lower()}.go"))

    def save(self, path: Path) -> None:
        self.parts += [nested(4, numbers(site, 1, self.start + site * 64) + lines_at(site))
                       for site in sorted(self.sites)]
        functions = {number for site in self.sites for number in functions_at(site)}
        self.parts += [nested(5, self.function(number)) for number in sorted(functions)]
        self.parts += [nested(6, text.encode()) for text in self.strings]
        path.write_bytes(gzip.compress(b"".join(self.parts), 3, mtime=0))


def weight(rng: random.Random) -> int:
    return int(rng.paretovariate(1.3))


def save_cpu(path: Path, stacks: Sequence[Stack], rng: random.Random,
             start: int = 0x400000) -> None:
    writer = Writer(CPU_TYPES, start)
    labels = [numbers(writer.string("route"), writer.string(noun)) for noun in NOUNS] + [b""] * 30
    for stack in stacks:
        count = weight(rng)
        writer.add_sample(stack, (count, count * PERIOD), rng.choice(labels))
    writer.save(path)


def save_heap(path: Path, stacks: Sequence[Stack], rng: random.Random) -> None:
    writer = Writer(HEAP_TYPES)
    for stack in stacks:
        size, made = 16 << rng.randrange(12), 64 * weight(rng)
        kept = rng.choice([0, 0, made // 8])
        writer.add_sample(stack, (made, made * size, kept, kept * size),
                          numbers(writer.string("bytes"), 0, size))
    writer.save(path)


def generate(folder: Path) -> None:
    rng, stacks = random.Random(2), make_stacks(330_000)
    save_cpu(folder / "small.pb.gz", stacks[:500], rng)
    save_cpu(folder / "large.pb.gz", rng.sample(stacks, 300_000), rng)
    save_cpu(folder / "base.pb.gz", rng.sample(stacks, 300_000), rng)
    save_heap(folder / "heap.pb.gz", stacks[:100_000], rng)
    (folder / "huge.pb.gz").unlink(missing_ok=True)
    (folder / "fleet").mkdir(exist_ok=True)
    for host in range(500):
        save_cpu(folder / f"fleet/{host:03}.pb.gz", rng.sample(stacks[:700], 500), rng,
                 0x550000000000 + (host << 24))


def folder() -> Path:
    """Where the profiles are. They are made again whenever this file has changed."""
    place = programs.input_folder("workloads")
    version, stamp = hashlib.sha256(Path(__file__).read_bytes()).hexdigest(), place / "version"
    if not stamp.exists() or stamp.read_text() != version:
        print(f"Generating profiles in {place}", flush=True)
        generate(place)
        stamp.write_text(version)
    return place


def huge() -> Path:
    """Made only when needed. Each stack gets ten leaves: a larger set would be deeper too."""
    path = folder() / "huge.pb.gz"
    if not path.exists():
        rng, sites = random.Random(3), range(1, FUNCTIONS * SITES_PER_FUNCTION + 1)
        stacks = [Stack((leaf, *stack.sites[1:]),
                        varint(leaf) + stack.encoded[len(varint(stack.sites[0])):])
                  for stack in make_stacks(300_000) for leaf in rng.sample(sites, 10)]
        save_cpu(path, rng.sample(stacks, len(stacks)), rng)
    return path
