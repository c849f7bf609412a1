"""Programs that hang, and what -stacks says of them."""
import re
from pathlib import Path

import pytest
from native import tool
from recording import wait_until

HANGS = Path(__file__).resolve().parent.parent / "fixtures/hangs"


def line_of(file, text):
    lines = (HANGS / file).read_text().splitlines()
    return f"{file}:{next(n for n, line in enumerate(lines, 1) if text in line)}"


def build_till(path, *flags):
    tool("g++", "-O1", "-g", "-pthread", "-static-libstdc++", "-fno-optimize-sibling-calls",
         *flags, HANGS / "till.cc", "-o", path)
    return path


@pytest.fixture(scope="session")
def till(tmp_path_factory):
    return build_till(tmp_path_factory.mktemp("built") / "till")


def stacks_until(stacktop, make_source, *texts):
    """The first -stacks that has all the texts."""
    outs = []

    def has_all():
        outs.append(stacktop("-stacks", make_source()).out)
        return all(text in outs[-1] for text in texts)
    try:
        wait_until(has_all)
    finally:
        print(outs[-1:] and outs[-1])
    return outs[-1]


def look_until(stacktop, process, *texts):
    return stacks_until(stacktop, lambda: f"pid:{process.pid}/now", *texts)


def gcore(process, folder):
    tool("gcore", "-o", folder / "core", process.pid)
    return folder / f"core.{process.pid}"


def deadlocks(out):
    """For each one, its steps as sorted (thread, lock, holder, place), without ids."""
    step = r"  (.*) waits for (.*), held by (.*)\n      in (.*?)(?:, from .*)?$"
    return [sorted(re.findall(step, re.sub(r" \(tid \d+\)", "", paragraph), re.M))
            for paragraph in out.split("\n\n") if paragraph.startswith("Deadlock of ")]


def groups(out):
    return [paragraph for paragraph in out.split("\n\n")[1:] if paragraph[0].isdigit()]
