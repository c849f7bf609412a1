"""Where the benchmarks find stacktop, its peer, and a place for their inputs."""
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASE = "2d95c22"


def require(program: str, remedy: str) -> str:
    """The absolute path of a program, or an exit that says how to get it."""
    path = shutil.which(program)
    if not path:
        sys.exit(f"cannot find {program}; {remedy}")
    return os.path.abspath(path)


def stacktop() -> str:
    return require(os.environ.get("STACKTOP", str(ROOT / "build/stacktop")), "run make")


def released() -> str:
    """$RELEASED, else a build of the last release, which is made once from the history."""
    if path := os.environ.get("RELEASED"):
        return require(path, "correct $RELEASED")
    tree = input_folder(RELEASE)
    if not (tree / "build/stacktop").exists():
        print(f"Building the release {RELEASE} in {tree}", flush=True)
        sources = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE])
        subprocess.run(["tar", "-xC", tree], input=sources, check=True)
        subprocess.run(["make", "-C", tree], stdout=subprocess.DEVNULL, check=True)
    return str(tree / "build/stacktop")


def pprof() -> str:
    """$PPROF, else the binary behind `go tool pprof`, so that `go` itself is not timed."""
    if path := os.environ.get("PPROF"):
        return require(path, "correct $PPROF")
    go = require("go", "install the package golang-go, or set $PPROF")
    return subprocess.check_output([go, "tool", "-n", "pprof"], text=True).strip()


def input_folder(benchmark: str) -> Path:
    """Generated inputs are kept here from one run to the next."""
    folder = ROOT / "build/bench" / benchmark
    folder.mkdir(parents=True, exist_ok=True)
    return folder
