"""JFR files that are made up, as async-profiler lays them out. tests/runtime has the JDK's own."""
import collections
import gzip
import json
import random

import pytest
from flight_records import (CLERK, MAIN, PAYING, WRITING, Chunk, class_named, java, stack,
                            with_every_event)
from native import tool
from profiles import decode

MS = 10**6


def read(stacktop, data, *options):
    return decode(stacktop("-proto", *options, "-output=/dev/stdout", "-", stdin=data).stdout)


def totals(profile):
    sums = map(sum, zip(*(sample.values for sample in profile.samples)))
    return {kind.split("/")[0]: total for kind, total in zip(profile.types, sums)}


def of_event(profile, name):
    return [sample for sample in profile.samples if sample.labels["event"].endswith(name)]


def test_the_jdk_reads_what_these_tests_write(tmp_path):
    (tmp_path / "made.jfr").write_bytes(with_every_event().encode())
    printed = json.loads(tool("jfr", "print", "--json", tmp_path / "made.jfr"))
    [wait] = [event["values"] for event in printed["recording"]["events"]
              if event["type"] == "jdk.JavaMonitorEnter"]
    assert wait["previousOwner"]["javaName"] == "main"
    assert [frame["lineNumber"] for frame in wait["stackTrace"]["frames"]] == [7, 30, 0]


def test_every_type(stacktop):
    profile = read(stacktop, with_every_event().encode())
    assert totals(profile) == {
        "samples": 2, "cpu": 20 * MS, "wall": 100 * MS, "alloc_objects": 2,
        "alloc_space": 2**40 + 4000, "inuse_objects": 1, "inuse_space": 16, "contentions": 1,
        "delay": 250 * MS}
    assert [sample.labels["class"] for sample in of_event(profile, "TLAB")] == [
        "int[][]", "shop.Till[]"]
    assert of_event(profile, "MonitorEnter")[0].labels == {
        "event": "jdk.JavaMonitorEnter", "thread": "clerk", "tid": 12, "state": "blocked",
        "class": "shop.Till", "lock": "shop.Till@beef", "holder": "main", "holder_tid": 11}


def test_names_lines_and_inlining(stacktop):
    data = with_every_event().encode()
    paying, writing = of_event(read(stacktop, data), "ExecutionSample")
    assert [(frame.name, frame.file, frame.line) for frame in paying.frames] == [
        ("shop.Till.add", "shop/Till.java", 7), ("shop.Cart$Item.pay", "shop/Cart.java", 30),
        ("shop.Cart$$Lambda.run", "", 0)]
    assert [frame.name for frame in writing.frames] == [
        "vfs_write", "[libc.so.6]", "Stack::push", "java.io.File.write", "[incomplete]"]
    top = stacktop("-top", "-", stdin=gzip.compress(data)).out
    assert "Type: samples" in top and "shop.Till.add (inline)" in top


@pytest.mark.parametrize("settings, state, expected", [
    ({"event": "cpu", "interval": MS}, "STATE_RUNNABLE", {"cpu": MS}),
    ({"event": "wall", "interval": 0}, "STATE_SLEEPING", {"wall": 50 * MS}),
    ({"event": "cpu", "interval": MS, "wall": 700}, "STATE_RUNNABLE", {"cpu": 0, "wall": 700}),
    ({"event": "cpu", "interval": MS, "wall": 700}, "STATE_DEFAULT", {"cpu": MS, "wall": 0}),
    ({"event": "cache-misses", "interval": 1000}, "STATE_DEFAULT", {}),
    ({"period": "20 ms"}, "STATE_RUNNABLE", {}),
])
def test_the_first_chunk_says_what_a_sample_is(stacktop, settings, state, expected):
    later = Chunk(1).add("ExecutionSample", MAIN, PAYING, (state,))
    data = Chunk().set(**settings).encode() + later.encode()
    assert totals(read(stacktop, data)) == {"samples": 1, **expected}


@pytest.mark.parametrize("seed", range(5))
def test_each_chunk_has_its_own_ids_keys_and_order_of_fields(stacktop, seed):
    rng, data, expected = random.Random(seed), b"", collections.Counter()
    for second in range(4):
        chunk = Chunk(second, rng)
        for _ in range(50):
            calls = tuple(zip(rng.choices("abc", k=rng.randint(1, 3)), rng.choices([1, 200], k=3)))
            kinds = rng.choices(["Inlined", "Interpreted"], k=len(calls))
            who = rng.choice([MAIN, CLERK])
            frames = (java("T", *call, kind) for call, kind in zip(calls, kinds))
            chunk.add("ExecutionSample", who, stack(*frames), None)
            expected[who[0], calls] += 1
        data += chunk.encode()
    found = collections.Counter()
    for sample in read(stacktop, data).samples:
        calls = tuple((frame.name[2:], frame.line) for frame in sample.frames)
        found[sample.labels["thread"], calls] += sample.values[0]
    assert found == expected


def test_an_event_without_a_stack_or_a_thread_counts(stacktop):
    [sample] = read(stacktop, Chunk().add("ExecutionSample", None, None, None).encode()).samples
    assert [frame.name for frame in sample.frames] == ["[unknown]"] and sample.values == (1,)


def test_the_default_type_has_values(stacktop):
    chunk = Chunk().set(event="wall", interval=0)
    chunk.add("WallClockSample", MAIN, WRITING, ("STATE_RUNNABLE",), 1)
    assert "Type: wall" in stacktop("-top", "-", stdin=chunk.encode()).out


@pytest.mark.parametrize("last", [
    *(with_every_event(1).encode()[:length] for length in (2, 40, 68, 500, -1)),
    with_every_event(1).encode(state=3)], ids=len)
def test_an_unfinished_last_chunk_is_left_out(stacktop, last):
    whole = with_every_event().encode()
    done = stacktop("-top", "-", stdin=whole + last)
    assert done.out == stacktop("-top", "-", stdin=whole).out
    assert f"chunk 2 is unfinished, so the last {len(last)} bytes are left out" in done.err


def test_a_lone_unfinished_chunk_is_read_as_far_as_it_was_flushed(stacktop):
    done = stacktop("-top", "-", stdin=with_every_event().encode(state=3) + b"\x20\x65")
    assert "of 2 total" in done.out and "up to its last flush" in done.err


def test_the_noise_of_allocations_is_judged_by_their_own_count(stacktop):
    for name, count in ("old.jfr", 1000), ("new.jfr", 1500):
        chunk = Chunk()
        for _ in range(count):
            chunk.add("ObjectAllocationInNewTLAB", MAIN, PAYING, class_named("[B"), 16, 4096)
        (stacktop.folder / name).write_bytes(chunk.encode())
    stacktop("-compare", "-fail_above=10", "-diff_base=old.jfr", "new.jfr", status=1)


def patched(at, new):
    data = with_every_event().encode()
    return data[:at] + new + data[at + len(new):]


@pytest.mark.parametrize("data, message", [
    (with_every_event().encode()[:-1], "its first chunk is unfinished"),
    (b"FLR\0", "its first chunk is unfinished"),
    (b"FLR\0\0\0\0\x09" + bytes(80), "format 0.9 is not read"),
    (patched(56, bytes(8)), "the times in its header are impossible"),
    (patched(68 + len(Chunk().metadata()), b"\0"), "an event has an impossible size"),
    (Chunk().add("WallClockSample", MAIN, PAYING, None, 1).encode(), "read the whole recording"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_damage_is_an_error(stacktop, data, message):
    assert message in stacktop.fails("-top", "-", stdin=data)


def test_times_are_kept_across_chunks(stacktop):
    data = with_every_event().encode() + with_every_event(1).encode()
    late = totals(read(stacktop, data, "-time_range=1.5s..1.8s"))
    assert (late["samples"], late["wall"], late["delay"]) == (1, 0, 100 * MS)
