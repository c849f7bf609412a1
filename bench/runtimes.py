#!/usr/bin/env python3
"""Records real programs under load, and compares their top functions with their own profilers'.

usage: [PYTHON3=path] [JAVA=path] [NODE=path] [GO=path] [PY_SPY=path] bench/runtimes.py [NAME...]
"""
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from lib import measure, programs, runtimes
from lib.runtimes import FOLDER, SOURCES, Stacks, Words

MIN_WHOLE = 97.0  # Percent of the time.
MAX_DIFFERENCE = 5.0  # Points. Both profiles are samples.
LOAD_SECONDS = 6
TOP = 10
JAVA_PACKAGES = 150


class Peer(NamedTuple):
    name: str
    suffix: str
    wrap: Callable[[Words, Path], Words]  # Makes a command write the peer's profile to a file.
    mode: str  # Most peers sample a thread that waits for a CPU too.
    filters: Words  # They leave of both profiles what the peer can see.
    name_pattern: str = "(.*)"  # Finds what both call a function. Other leaves do not count.
    labels: Words = ("-tagignore=state=blocked",)  # Which of our samples count.
    is_tracer: bool = False  # Then it cannot share a run with us.


class Program(NamedTuple):
    command: Callable[[], Words]
    peer: Peer
    is_server: bool


def with_py_spy(command: Words, output: Path) -> Words:
    """Its stops wake sleeping threads, which it then takes for active. The GIL is a surer sign."""
    return [runtimes.py_spy(), "record", "--format=raw", "--function", "--gil",
            "--rate=199", f"--output={output}", "--", *command]


def with_jfr(command: Words, output: Path) -> Words:
    return [command[0], "-Xlog:jfr+startup=off",
            f"-XX:StartFlightRecording=filename={output},settings={SOURCES}/samples.jfc",
            *command[1:]]


def with_cpu_prof(command: Words, output: Path) -> Words:
    return [command[0], "--cpu-prof", f"--cpu-prof-dir={output.parent}",
            f"--cpu-prof-name={output.name}", *command[1:]]


PY_SPY = Peer("py-spy", "folded", with_py_spy, "wall", ["-show=^[^:]+:[^:]+$", "-ignore=importlib"],
              r"(?:.*[.:])?(<?\w+>?)(?: \(.*)?", ["-tagfocus=gil=held"], is_tracer=True)
JFR = Peer("JFR", "jfr", with_jfr, "wall", [], r"([a-zA-Z][\w.$]+\.[\w$<>]+)")
CPU_PROF = Peer("--cpu-prof", "cpuprofile", with_cpu_prof, "wall",
                [r"-show=\.c?js$|^node:\w", "-ignore=Heap::CollectGarbage"])
GO = Peer("Go's own", "pb.gz", lambda command, output: [*command, output], "cpu",
          ["-ignore=runtime.sysmon"])


def javac() -> Words:
    sources = [FOLDER / f"java/p{number}/Server.java" for number in range(JAVA_PACKAGES)]
    for source in sources:
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(f"package {source.parent.name};" + (SOURCES / source.name).read_text())
    return [runtimes.java(), "com.sun.tools.javac.Main", *sources]


def tsc() -> Words:
    compiler = programs.require("tsc", "install the package node-typescript")
    return [runtimes.node(), compiler, "--allowJs", "--target", "es2022", "--declaration",
            "--outDir", FOLDER / "ui", programs.ROOT / "ui/main.js"]


PROGRAMS = {
    "http.server": Program(lambda: [runtimes.python(), SOURCES / "file_server.py"], PY_SPY, True),
    "asyncio": Program(lambda: [runtimes.python(), SOURCES / "asyncio_server.py"], PY_SPY, True),
    "javac": Program(javac, JFR, False),
    "java-server": Program(lambda: runtimes.build_java("Server"), JFR, True),
    "tsc": Program(tsc, CPU_PROF, False),
    "node-server": Program(lambda: [runtimes.node(), SOURCES / "server.cjs"], CPU_PROF, True),
    "go-server": Program(lambda: runtimes.build_go("server"), GO, True),
}


def run(command: Words, is_server: bool) -> None:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout
        if is_server:
            port = next(line for line in map(str.strip, process.stdout) if line.isdigit())
            subprocess.run([programs.require("wrk", "install the package wrk"), "-t1", "-c4",
                            f"-d{LOAD_SECONDS}s", f"http://127.0.0.1:{port}/"],
                           check=True, capture_output=True)
        process.communicate()


def record(command: Words, is_server: bool, output: Path, *options: str) -> Path:
    output.unlink(missing_ok=True)
    run([programs.stacktop(), "record", *options, f"-output={output}", "--", *command], is_server)
    return output


def whole_share(stacks: Stacks) -> float:
    lost = sum(value for stack, value in stacks if {"[incomplete]", "[unsampled]"} & {*stack})
    return 100 * (1 - lost / runtimes.weight(stacks))


def flat_shares(peer: Peer, *arguments: str | Path) -> dict[str, float]:
    flat: Counter[str] = Counter()
    for stack, value in runtimes.read(*peer.filters, *arguments):
        if leaf := re.fullmatch(peer.name_pattern, stack[-1]):
            flat[leaf[1]] += round(value)
    return {name: 100 * value / flat.total() for name, value in flat.most_common()}


def compare(ours: Path, theirs: Path, peer: Peer) -> float:
    """Prints the flat shares of both sides' top functions, and returns the largest difference."""
    shares = flat_shares(peer, *peer.labels, ours), flat_shares(peer, theirs)
    table = measure.Table("flat time", "stacktop", peer.name, first_width=70)
    differences = []
    for name in dict.fromkeys([*shares[1]][:TOP] + [*shares[0]][:TOP]):
        table.row(name[-70:], *(f"{side.get(name, 0):.1f}%" for side in shares))
        differences.append(abs(shares[0].get(name, 0) - shares[1].get(name, 0)))
    return max(differences)


def measure_program(name: str) -> tuple[float, float, float]:
    """The shares of whole stacks in wall and CPU time, and the largest difference from the peer."""
    print(f"\n{name}")
    program = PROGRAMS[name]
    command, peer = program.command(), program.peer
    wall, cpu = (record(command, program.is_server, FOLDER / f"{name}.{mode}.pb.gz",
                        f"-mode={mode}") for mode in ("wall", "cpu"))
    theirs = FOLDER / f"{name}.peer.{peer.suffix}"
    if peer.is_tracer:
        run(peer.wrap(command, theirs), program.is_server)
    ours = record(command if peer.is_tracer else peer.wrap(command, theirs), program.is_server,
                  FOLDER / f"{name}.compared.pb.gz", f"-mode={peer.mode}", "-hz=499")
    return (whole_share(runtimes.read("-tagignore=idle=true", wall)),
            whole_share(runtimes.read(cpu)), compare(ours, theirs, peer))


def main(names: Sequence[str]) -> int:
    results = {name: measure_program(name) for name in names}
    print(f"\nAt least {MIN_WHOLE}% of the time must have whole stacks, idle threads aside. "
          f"A top function may differ by {MAX_DIFFERENCE} points.\n")
    table = measure.Table("program", "whole, wall", "whole, CPU", "largest difference")
    for name, (wall, cpu, difference) in results.items():
        table.row(name, f"{wall:.1f}%", f"{cpu:.1f}%", f"{difference:.1f}")
    return int(any(min(wall, cpu) < MIN_WHOLE or difference > MAX_DIFFERENCE
                   for wall, cpu, difference in results.values()))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(PROGRAMS)))
