"""Writes seeds into FOLDER/TARGET for the targets that have their own, and into FOLDER/profiles
those that tests make as they run, and so are not among the fixtures."""
import json
import struct
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS / "support"), str(TESTS / "format")]

import command_seeds  # noqa: E402
import program_seeds  # noqa: E402
import push_seeds  # noqa: E402
from flight_records import with_every_event  # noqa: E402
from pasting import WAYS  # noqa: E402
from perf_data import FORMS  # noqa: E402
from test_chrome_traces import EVENTS  # noqa: E402
from test_legacy import LAYOUTS, java_cpu, native_cpu  # noqa: E402


def perf_pipe():
    """What `perf record -g -o -` writes: an event, a thread's name, a mapping and a sample."""
    def record(kind, body):
        return struct.pack("<IHH", kind, 2, 8 + len(body)) + body
    ip_tid_time_callchain_period = 0x127
    event = struct.pack("<IIQQQ", 1, 128, 0, 1000, ip_tid_time_callchain_period).ljust(128, b"\0")
    return b"".join([
        b"PERFILE2" + struct.pack("<Q", 16),
        record(64, event + struct.pack("<Q", 1)),
        record(3, struct.pack("<II8s", 7, 7, b"shop")),
        record(1, struct.pack("<IIQQQ8s", 7, 7, 0x1000, 0x1000, 0, b"[shop]")),
        record(9, struct.pack("<QIIQQQQQ", 0x1010, 7, 7, 5, 1000, 2, 0x1010, 0x1200))])


def v8_node(number, name, children):
    frame = {"functionName": name, "url": "a.js", "lineNumber": 1, "columnNumber": 2}
    return {"id": number, "callFrame": frame, "hitCount": 1, "children": children}


V8 = {"nodes": [v8_node(1, "(root)", [2]), v8_node(2, "main", [])], "startTime": 0, "endTime": 9,
      "samples": [2, 2], "timeDeltas": [1, 4]}
TIMES = {"name": "main", "unit": "milliseconds", "startValue": 0, "endValue": 9}
SPEEDSCOPE = {
    "$schema": "https://www.speedscope.app/file-format-schema.json",
    "shared": {"frames": [{"name": "main", "file": "a.py", "line": 1}, {"name": "work"}]},
    "profiles": [{**TIMES, "type": "sampled", "samples": [[0, 1]], "weights": [9]},
                 {**TIMES, "type": "evented", "events": [{"type": "O", "frame": 0, "at": 0},
                                                         {"type": "C", "frame": 0, "at": 9}]}]}
TEXTS = [
    json.dumps({"threadDump": {"threadContainers": [{"threads": [
        {"name": "main", "state": "WAITING", "stack": ["app//shop.Till.run(Till.java:7)"]}]}]}}),
    json.dumps(V8), json.dumps(SPEEDSCOPE), "main;work 3\nmain;wait 5\n",
    "shop 7 [000] 1.5: 1000 cpu-clock:u:\n\t1010 work+0x10 (/a)\n\t1200 main+0x8 (/a)\n\n",
    "heap_v2/524288\n  t*: 1: 64 [0: 0]\n@ 0x1010 0x1200\n  t*: 1: 64 [0: 0]\n\n"
    "MAPPED_LIBRARIES:\n1000-2000 r-xp 00000000 08:01 19 /a\n",
    "Showing nodes accounting for 3s, 100% of 3s total\nflat flat% sum% cum cum%\n"
    "2s 66.67% 66.67% 2s 66.67% work\n1s 33.33% 100% 3s 100% main\n",
]

seeds = [perf_pipe(), *(text.encode() for text in TEXTS)]
seeds += [make(layout) for make in (native_cpu, java_cpu) for layout in LAYOUTS]
seeds += [paste(dump.read_text()) for dump in sorted(TESTS.glob("fixtures/dumps/*.txt"))
          for paste in WAYS.values()]
seeds += [with_every_event().encode(), json.dumps(EVENTS).encode(),
          json.dumps({"metadata": {}, "traceEvents": EVENTS}).encode()]
seeds += [make() for make in FORMS.values()]
# A thread, flags, and one damaged read of its memory: see runtimes.c.
walks = [struct.pack("<BBBHBQ", thread, 2, 3, 1, 2, 0) for thread in range(8)]

folder = Path(sys.argv[1]).resolve()
folder.mkdir(exist_ok=True)
by_target = {"profiles": seeds, **command_seeds.make(), **program_seeds.make(folder),
             **push_seeds.make(), **dict.fromkeys(["python", "node", "hotspot", "go"], walks),
             "cgroup": [b"1:cpu:/docker/%s\n0::/system.slice/a.service\n" % (64 * b"a")]}
for target, own in by_target.items():
    (folder / target).mkdir(exist_ok=True)
    for number, seed in enumerate(own):
        (folder / target / str(number)).write_bytes(seed)
