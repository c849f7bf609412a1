"""Finds the language runtimes, builds programs for them, and reads their recordings."""
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from lib import programs

SOURCES = programs.ROOT / "bench/runtimes"
FOLDER = programs.input_folder("runtimes")

Words = Sequence[str | Path]
Stacks = list[tuple[list[str], float]]  # Root first.


def python() -> str:
    return programs.require(os.environ.get("PYTHON3", "/usr/bin/python3"), "correct $PYTHON3")


def java() -> str:
    return programs.require(os.environ.get("JAVA", "java"), "install a JDK")


def node() -> str:
    return programs.require(os.environ.get("NODE", "node"), "install the package nodejs")


def py_spy() -> str:
    return programs.require(os.environ.get("PY_SPY", "py-spy"),
                            "run `pipx install py-spy`, or set $PY_SPY")


def build_go(name: str) -> Words:
    go = programs.require(os.environ.get("GO", "go"), "install the package golang-go")
    subprocess.run([go, "build", "-ldflags=-s -w", "-o", FOLDER / name, SOURCES / f"{name}.go"],
                   check=True)
    return [FOLDER / name]


def build_java(name: str) -> Words:
    subprocess.run([java(), "com.sun.tools.javac.Main", "-d", FOLDER, SOURCES / f"{name}.java"],
                   check=True)
    return [java(), "-cp", FOLDER, name]


def read(*arguments: str | Path) -> Stacks:
    text = subprocess.check_output([programs.stacktop(), "-folded", *arguments], text=True,
                                   stderr=subprocess.DEVNULL)
    rows = (line.rpartition(" ") for line in text.splitlines())
    return [(stack.split(";"), float(value)) for stack, _, value in rows]


def weight(stacks: Stacks, function: str | None = None) -> float:
    return sum(value for stack, value in stacks if function is None or function in stack)
