"""Writes into a folder the seeds that tests make as they run, and so are not among the fixtures."""
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS / "support"), str(TESTS / "cli")]

from pasting import WAYS  # noqa: E402
from test_legacy import LAYOUTS, java_cpu, native_cpu  # noqa: E402

seeds = [make(layout) for make in (native_cpu, java_cpu) for layout in LAYOUTS]
seeds += [paste(dump.read_text()) for dump in sorted(TESTS.glob("fixtures/dumps/*.txt"))
          for paste in WAYS.values()]

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
for number, seed in enumerate(seeds):
    (folder / str(number)).write_bytes(seed)
