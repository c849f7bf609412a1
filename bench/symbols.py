#!/usr/bin/env python3
"""Names random addresses of a large program beside llvm-symbolizer, and compares the frames.

usage: bench/symbols.py FILE [ADDRESSES]

FILE is a program with DWARF in it, or its debug file. It is measured with its debug sections
uncompressed and compressed.
"""
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from lib import measure, programs
from lib.measure import Command, duration, ratio
from lib.workloads import nested, numbers

Frame = tuple[str, str, int]

LEGEND = """\
CPU and memory are llvm-symbolizer's figure over stacktop's: higher is better.
equal is the share of addresses with the same functions, files and lines, inlined calls included.
"""


def sections(path: Path) -> dict[str, list[str]]:
    """For each name: type, address, offset, size, entry size, flags."""
    readelf = programs.require("readelf", "install the package binutils")
    listing = subprocess.run([readelf, "-SW", path], capture_output=True, text=True).stdout
    return {name: rest.split() for name, rest in re.findall(r"\] (\.\S+) (.*)", listing)}


def profile_of(path: Path, addresses: list[int]) -> bytes:
    """A sample for each address, in one mapping that leaves addresses as they are."""
    parts = [nested(1, numbers(1, 2)), nested(3, numbers(1, 0, 0, 0, 3))]
    for number, address in enumerate(addresses, 1):
        parts += [nested(2, numbers(number, 1)), nested(4, numbers(number, 1, address))]
    return b"".join(parts + [nested(6, text) for text in (b"", b"samples", b"count", bytes(path))])


def frame(function: str, file: str, line: str) -> Frame:
    """Without what is only spelling: a clone's suffix, the folder, and the mark for unknown."""
    function = re.sub(r"^\?\?$|\.(cold|constprop|isra|part|localalias|lto_priv|llvm|abi0)\b.*", "",
                      function)
    return function, os.path.basename(file) if int(line) else "", int(line)


def our_frames(profile: Path) -> list[list[Frame]]:
    raw = subprocess.run([programs.stacktop(), "-raw", "-symbolize=local:demangle=none", profile],
                         capture_output=True, text=True, errors="replace", check=True,
                         env={"LC_ALL": "C"}).stdout
    locations = raw.partition("\nLocations\n")[2].partition("Mappings\n")[0]
    return [[frame(*found) for found in re.findall(r"(?m)^ *(.*?) ?(\S*):(\d+):\d+ s=", block)]
            or [frame("", "", "0")]
            for block in re.split(r"(?m)^ *\d+: 0x\w+ M=1 ", locations)[1:]]


def their_frames(output: Path) -> list[list[Frame]]:
    return [[frame(*found) for found in re.findall(r"(.*)\n(.*):(\d+):\d+", block)]
            for block in output.read_text(errors="replace").split("\n\n")[:-1]]


def compare(name: str, path: Path, addresses: list[int], scratch: Path,
            table: measure.Table) -> None:
    profile, answers = scratch / "addresses.pb", scratch / "answers.txt"
    profile.write_bytes(profile_of(path, addresses))
    peer = programs.require("llvm-symbolizer", "install the package llvm")
    ours, theirs = measure.best_of(
        Command([programs.stacktop(), "-proto", profile]),
        Command([peer, "--no-demangle", f"--obj={path}"], output=answers,
                stdin="".join(f"{address:#x}\n" for address in addresses).encode()),
        seconds=15)
    equal = sum(a == b for a, b in zip(our_frames(profile), their_frames(answers), strict=True))
    table.row(name, duration(ours.cpu), f"{ours.memory:.0f} MB", duration(theirs.cpu),
              f"{theirs.memory:.0f} MB", ratio(theirs.cpu, ours.cpu),
              ratio(theirs.memory, ours.memory), f"{equal / len(addresses):.2%}")


def main(path: Path, count: int) -> None:
    found = sections(path)
    if ".debug_info" not in found or ".text" not in found:
        sys.exit(f"{path} has no DWARF in it; name the program's debug file")
    start, size = int(found[".text"][1], 16), int(found[".text"][3], 16)
    addresses = random.Random(1).sample(range(start, start + size), min(count, size))
    is_compressed = "C" in found[".debug_info"][5]
    print(f"{len(addresses):,} addresses in {path}\n{LEGEND}")
    table = measure.Table("sections", "stacktop", "its peak", "llvm", "its peak", "CPU", "memory",
                          "equal")
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "copy")
        change = "--decompress-debug-sections" if is_compressed else "--compress-debug-sections"
        subprocess.run(["objcopy", change, path, copy], check=True)
        plain, packed = (copy, path) if is_compressed else (path, copy)
        compare("uncompressed", plain, addresses, Path(scratch), table)
        compare("compressed", packed, addresses, Path(scratch), table)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 50_000)
