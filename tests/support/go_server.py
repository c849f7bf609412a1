"""Builds and runs go_server/main.go, a real Go server with net/http/pprof.

Its profiles hold: main.spin and main.mix (CPU), main.hoard (8 MB of heap), five goroutines in
main.park, main.awaitTimer (block) and main.contend (mutex).
"""
import contextlib
import subprocess
from pathlib import Path

from native import tool

SOURCE = Path(__file__).resolve().parent / "go_server"


def build(folder, *flags):
    """Returns the program's path. The test is skipped if Go is not installed."""
    cache = tool("go", "env", "GOCACHE").strip()
    tool("go", "build", "-buildvcs=false", *flags, "-o", folder / "server", folder=SOURCE,
         env={"GOCACHE": str(folder / "cache") if cache == "off" else cache,
              "GOFLAGS": "", "CGO_ENABLED": "0"})
    return folder / "server"


@contextlib.contextmanager
def running(program, *arguments):
    """Yields "127.0.0.1:PORT". An argument names a Unix socket to listen on in place of that."""
    with subprocess.Popen([program, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as process:
        address = process.stdout.readline().strip()
        assert address, "the server did not start"
        yield address
