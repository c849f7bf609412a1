"""The JavaScript samples in the traces of Chrome and Node."""
import collections
import json
import random

import pytest
from native import tool
from profiles import decode

MS = 10**6


def node(number, name, parent=None):
    frame = {"functionName": name, "url": "file:///ferry.js", "lineNumber": 9, "columnNumber": 0}
    return {"id": number, "callFrame": frame, **({"parent": parent} if parent else {})}


def opening(pid=7, tid=1, key="0x1", start=1000):
    return {"name": "Profile", "ph": "P", "pid": pid, "tid": tid, "id": key, "ts": start,
            "args": {"data": {"startTime": start}}}


def chunk(nodes, samples, deltas=None, pid=7, key="0x1", ts=5000, **more):
    data = {"cpuProfile": {"nodes": nodes, "samples": samples},
            "timeDeltas": deltas or [1000] * len(samples), **more}
    return {"name": "ProfileChunk", "ph": "P", "pid": pid, "tid": 99, "id": key, "ts": ts,
            "args": {"data": data}}


def naming(kind, name, pid=7, tid=0):
    return {"args": {"name": name}, "name": f"{kind}_name", "ph": "M", "pid": pid, "tid": tid}


TREE = [node(1, "(root)"), node(2, "load", 1), node(3, "", 2)]
TASK = {"pid": 7, "tid": 1, "ph": "X", "name": "RunTask", "args": {"text": 'a \\" }] "Profile\\'}}
EVENTS = [TASK, opening(), chunk(TREE, [3, 3]),
          chunk([node(4, "sail", 1)], [2, 4], [3000, 2000], ts=9000)]
VALUES = {"load;(anonymous)": (2, 4 * MS), "load": (1, 2 * MS), "sail": (1, 2 * MS)}
ARRAY = json.dumps(EVENTS)


def read(stacktop, trace, warning=None):
    text = trace if isinstance(trace, (str, bytes)) else json.dumps(trace)
    done = stacktop("-proto", "-output=read.pb.gz", "-", stdin=text)
    assert warning in done.err if warning else "warning" not in done.err
    return decode((stacktop.folder / "read.pb.gz").read_bytes()).samples


def by_stack(samples):
    return {";".join(frame.name for frame in reversed(sample.frames)): sample.values
            for sample in samples}


@pytest.mark.parametrize("text", [
    ARRAY, ARRAY[:-1], ARRAY[:-1] + ",\n", json.dumps(EVENTS, indent=2).replace("\n", "\r\n"),
    ARRAY.encode("utf-16"), json.dumps({"traceEvents": EVENTS, "metadata": {"ph": 1}}),
    json.dumps({"metadata": {"maps": ["]}" * 100_000], "traceEvents": 1}, "version": 2,
                "traceEvents": EVENTS}, indent=1),
], ids=["array", "open", "comma", "indented", "utf-16", "object", "metadata first"])
def test_every_form_reads_the_same(stacktop, text):
    assert by_stack(read(stacktop, text)) == VALUES


@pytest.mark.parametrize("seed", range(4))
def test_the_order_of_events_does_not_matter(stacktop, seed):
    assert by_stack(read(stacktop, random.Random(seed).sample(EVENTS, len(EVENTS)))) == VALUES


def test_processes_and_threads_keep_their_own_nodes(stacktop):
    def stream(name, pid, tid, key):
        return [opening(pid, tid, key), naming("thread", f"{name}s", pid, tid),
                chunk([node(1, "(root)"), node(2, name, 1)], [2, 2], pid=pid, key=key)]
    samples = read(stacktop, [naming("process", "Renderer"), *stream("draw", 7, 1, "0x1"),
                              *stream("work", 7, 2, "0x2"), *stream("serve", 8, 1, "0x1")])
    assert {sample.frames[0].name: sample.labels for sample in samples} == {
        "draw": {"process": "Renderer", "pid": 7, "thread": "draws", "tid": 1},
        "work": {"process": "Renderer", "pid": 7, "thread": "works", "tid": 2},
        "serve": {"pid": 8, "thread": "serves", "tid": 1}}


def test_a_thread_that_two_profilers_sampled_counts_once(stacktop):
    events = [opening(), chunk(TREE, [2] * 4), opening(key="0x2", start=3000),
              chunk(TREE, [2] * 4, key="0x2")]
    assert by_stack(read(stacktop, events)) == {"load": (6, 6 * MS)}


def test_samples_have_their_lines(stacktop):
    samples = read(stacktop, [opening(), chunk(TREE, [2, 2, 2, 2], lines=[12, 0, 12, 14])])
    assert {s.frames[0].line: s.values[0] for s in samples} == {10: 1, 12: 2, 14: 1}
    assert {sample.frames[0].file for sample in samples} == {"/ferry.js"}


def test_a_trace_that_lost_its_start(stacktop):
    assert set(by_stack(read(stacktop, EVENTS[3:]))) == {"[incomplete]", "[incomplete];sail"}


def test_a_whole_profile_in_one_event(stacktop):
    calls = {"nodes": [{**node(1, "(root)"), "children": [2]}, node(2, "load")], "startTime": 5,
             "samples": [2, 2], "timeDeltas": [1, 1000]}
    event = {"name": "CpuProfile", "ph": "I", "pid": 7, "args": {"data": {"cpuProfile": calls}}}
    assert by_stack(read(stacktop, [event])) == {"load": (2, 2 * MS)}


def test_what_is_left_out_is_reported(stacktop):
    cut = read(stacktop, ARRAY[:-9], "cut off after 3 events")
    assert set(by_stack(cut)) == {"load;(anonymous)"}
    assert by_stack(read(stacktop, ARRAY + ARRAY, "several profiles")) == VALUES


@pytest.mark.parametrize("text, message", [
    (json.dumps([TASK]), "it has no JavaScript samples"),
    (ARRAY[:-1] + ",\nKilled\n", "line 2: expected an event"),
    (json.dumps([chunk(TREE, [2, 2], [1])]), "event 1: a sample has no time"),
    (json.dumps([chunk([node(1, "a", 2), node(2, "b", 1)], [1])]), "its own ancestor"),
], ids=lambda value: value[:20])
def test_damage_is_an_error(stacktop, text, message):
    assert message in stacktop.fails("-top", "-", stdin=text)


def test_a_trace_of_node_equals_its_cpuprofile(stacktop, tmp_path):
    (tmp_path / "ferry.js").write_text("""
        function weigh() { let sum = 0; for (let i = 0; i < 2e8; i++) sum ^= i; return sum; }
        setTimeout(weigh, 50);
        // The profiler must outlast weigh(), or the tracer's samples rightly fill in its end.
        setTimeout(() => setTimeout(() => {}, 200), 51);""")
    tool("node", "--trace-event-categories", "disabled-by-default-v8.cpu_profiler", "--cpu-prof",
         "--cpu-prof-name=ferry.cpuprofile", "ferry.js", folder=tmp_path)

    def counts(file):
        """The tracer samples too, and goes on for longer. That must add nothing here."""
        found = collections.Counter()
        for sample in read(stacktop, (tmp_path / file).read_bytes()):
            stack = tuple((frame.name, frame.file) for frame in sample.frames)
            if ("weigh", str(tmp_path / "ferry.js")) in stack:
                found[stack] += sample.values[0]
        return found
    assert counts("node_trace.1.log") == counts("ferry.cpuprofile") != {}


def test_times_are_kept(stacktop):
    assert stacktop("-folded", "-time_range=4ms..6ms", "-", stdin=ARRAY).out == f"load {2 * MS}\n"
