"""Time ranges and the reports of time, on profiles whose every moment is known."""
import collections
import gzip
import json
import random

import pytest

MS = 1_000_000


def evented(threads):
    """speedscope's form of {thread: [(stack, milliseconds), ...]}. An empty stack is a gap."""
    frames, profiles = {}, []
    for name, stays in threads.items():
        events, stack, now = [], [], 0
        for text, length in [*stays, ("", 0)]:
            wanted = [frames.setdefault(frame, len(frames)) for frame in text.split()]
            while stack != wanted[:len(stack)]:
                events.append({"type": "C", "at": now, "frame": stack.pop()})
            for frame in wanted[len(stack):]:
                events.append({"type": "O", "at": now, "frame": frame})
                stack.append(frame)
            now += length
        profiles.append({"type": "evented", "name": name, "unit": "milliseconds", "events": events})
    return json.dumps({"shared": {"frames": [{"name": name} for name in frames]},
                       "profiles": profiles})


def folded(stacktop, *arguments):
    rows = (line.rsplit(" ", 1) for line in stacktop("-folded", *arguments).out.splitlines())
    return collections.Counter({stack: int(value) for stack, value in rows})


def within(threads, start, end):
    sums = collections.Counter()
    for stays in threads.values():
        now = 0
        for text, length in stays:
            sums[text.replace(" ", ";")] += max(min(now + length, end) - max(now, start), 0) * MS
            now += length
    return +sums


def random_threads(rng):
    return {f"t{i}": [(" ".join(["main", *rng.choices("abc", k=rng.randint(0, 3))]),
                       rng.randint(1, 30)) for _ in range(40)] for i in range(3)}


@pytest.fixture
def server(stacktop):
    (stacktop.folder / "in").write_text(evented({
        "worker-1": [("main handle parse", 10), ("main", 10), ("main handle parse", 20),
                     ("main handle query handle read", 300), ("main", 160)],
        "worker-2": [("", 250), ("main handle parse", 50)]}))
    return "in"


@pytest.mark.parametrize("seed", range(4))
def test_a_range_is_exact_through_copies_merges_and_filters(stacktop, seed):
    rng = random.Random(seed)
    first, second = random_threads(rng), random_threads(rng)
    (stacktop.folder / "a").write_text(evented(first))
    (stacktop.folder / "b").write_text(evented(second))
    start, end = sorted(rng.sample(range(400), 2))
    span = f"-time_range={start}ms..{end}ms"
    assert folded(stacktop, span, "a") == within(first, start, end)

    stacktop("-proto", "-ignore=^c$", "-taghide=thread", "-output=sum", "a", "b", "a")
    whole = within(first, start, end) + within(second, start, end) + within(first, start, end)
    assert folded(stacktop, span, "sum") == {
        stack: value for stack, value in whole.items() if "c" not in stack}

    stacktop("-proto", f"-time_range={start}ms..", "-output=tail", "a")
    assert folded(stacktop, f"-time_range=..{end - start}ms", "tail") == within(first, start, end)


def perf_script(rng, events):
    now, lines = 100.0, []
    for _ in range(300):
        now += rng.choice([0.001, 0.001, 0.001, 0.02])
        lines.append(f"app 7/{rng.choice([7, 8])} {now:.6f}: {rng.randint(900000, 1100000)} "
                     f"{rng.choice(events)}:\n\t 1 {rng.choice('abc')} (/app)\n\t 2 main (/app)\n")
    return "\n".join(lines)


@pytest.mark.parametrize("events", [["cpu-clock"], ["cycles"], ["cycles", "faults"]])
def test_adjacent_ranges_add_up_to_the_whole(stacktop, events):
    rng = random.Random(1)
    (stacktop.folder / "perf").write_text(perf_script(rng, events))
    stacktop("-proto", "-output=in", "perf")
    cuts = ["", *(f"{cut / 1000}ms" for cut in sorted(rng.sample(range(1_500_000), 4))), ""]
    for kind in "samples", events[-1]:
        parts = [folded(stacktop, f"-sample_index={kind}", f"-time_range={start}..{end}", "in")
                 for start, end in zip(cuts, cuts[1:])]
        assert sum(map(bool, parts)) >= 3
        assert sum(parts, collections.Counter()) == folded(stacktop, f"-sample_index={kind}", "in")


def test_a_timeline_is_of_the_event_that_is_shown(stacktop):
    (stacktop.folder / "in").write_text("\n".join(
        f"app {tid} 1.00{i}000: 5 {event}:\n\t 1 f (/app)\n"
        for i in range(9) for tid, event in ((7, "cycles"), (8, "faults"))))
    for event, tid in ("cycles", 7), ("faults", 8):
        out = stacktop("-timeline", f"-sample_index={event}", "in").out
        assert out.count("(tid ") == 1 and f"(tid {tid})" in out


def test_a_v8_profile_has_times_whatever_its_lines(stacktop):
    def node(number, name, **more):
        return {"id": number, "callFrame": {"functionName": name, "url": "a.js"}, **more}
    lines = [{"line": 3, "ticks": 1}, {"line": 4, "ticks": 2}]
    (stacktop.folder / "in").write_text(json.dumps({
        "nodes": [node(1, "(root)", children=[2, 3]), node(2, "f", positionTicks=lines),
                  node(3, "g")],
        "samples": [2, 2, 3, 2], "timeDeltas": [0, 3000, 3000, 3000]}))
    assert folded(stacktop, "-time_range=3ms..9ms", "in") == {"f": 3 * MS, "g": 3 * MS}
    assert stacktop("-slowest=f", "in").out.splitlines()[-2].split()[:2] == ["6ms", "0.000s"]


def test_another_stretch_as_the_base(stacktop, server):
    spans = "-base_time_range=..20ms", "-time_range=20ms..60ms"
    assert folded(stacktop, *spans, server) == {
        "main": -10 * MS, "main;handle;parse": 10 * MS, "main;handle;query;handle;read": 20 * MS}
    assert "add -normalize" in stacktop("-top", *spans, server).err
    assert folded(stacktop, "-normalize", *spans, server) == {
        "main": -10 * MS, "main;handle;query;handle;read": 10 * MS}
    assert "read" in stacktop("-compare", *spans, server).out


def test_each_side_of_a_diff_is_cut(stacktop, server):
    (stacktop.folder / "old").write_text(evented({"x": [("main", 100), ("main late", 100)]}))
    assert folded(stacktop, "-time_range=..10ms", "-diff_base=old", server) == {
        "main": -10 * MS, "main;handle;parse": 10 * MS}
    assert folded(stacktop, "-time_range=..10ms", "-base_time_range=190ms..", "-diff_base=old",
                  server) == {"main;late": -10 * MS, "main;handle;parse": 10 * MS}
    assert "-diff_base" in stacktop.fails("-top", "-time_range=..1s", "-base=old", server)


def test_the_shell_takes_a_range(stacktop, server):
    out = stacktop(server, stdin="time_range=..10ms\nfolded\ntime_range=\nslowest handle\n").out
    assert "main;handle;parse 10000000\n" in out and "320ms" in out


def test_slowest(stacktop, server):
    lines = stacktop("-slowest=^handle$", server).out.splitlines()
    assert "Showing 3 of 3 stretches; the median is 50ms." in lines
    assert [" ".join(line.split()) for line in lines[-3:]] == [
        "320ms 0.020s 0% worker-1 handle > query > handle > read (94%)",
        "50ms 0.250s 0% worker-2 handle > parse (100%)",
        "10ms 0.000s 0% worker-1 handle > parse (100%)"]
    assert "no sample is under" in stacktop.fails("-slowest=absent", server)


def test_timeline(stacktop, server):
    lanes = stacktop("-timeline", server).out.splitlines()[-2:]
    assert [lane[:50] for lane in lanes] == [50 * "█", 25 * " " + 5 * "█" + 20 * " "]
    assert lanes[1].split()[1:] == ["50ms", "0", "worker-2"]
    pool = stacktop("-timeline", "-nodecount=1", server).out.splitlines()[-1]
    assert pool.startswith(25 * "▄" + 5 * "█") and pool.endswith("worker-*, 2 threads, █ = 2")


def test_a_build_shows_its_programs_where_its_processes_do_not_fit(stacktop):
    jobs = [("cc1", 10, 0, 20), ("cc1", 11, 0, 20), ("cc1", 12, 20, 45), ("ld", 13, 45, 50)]
    (stacktop.folder / "in").write_text("\n".join(
        f"{name} {pid}/{pid} 1.{ms + 1:03}000: 1000000 cpu-clock:\n\t 1 f (/{name})\n"
        for name, pid, start, end in jobs for ms in range(start, end)))
    processes, programs = stacktop("-timeline", "-nodecount=2", "in").out.split("by program:\n")
    assert "ld" not in processes and "2 more" in processes
    compiler, linker = programs.splitlines()
    assert compiler.endswith("cc1, 3 threads, █ = 2") and linker.endswith("  ld")
    assert [compiler[cell] + linker[cell] for cell in (10, 30, 48)] == ["█ ", "▄ ", " █"]


def test_exports_are_in_order_of_time(stacktop, server):
    events = json.loads(stacktop("-perfetto", server).out)["traceEvents"]
    assert [(event["ts"], event["dur"]) for event in events if event["name"] == "parse"] == [
        (0, 10_000), (20_000, 20_000), (250_000, 50_000)]
    first = json.loads(stacktop("-speedscope", server).out)["profiles"][0]
    assert first["weights"] == [length * MS for length in (10, 10, 20, 300, 160)]


@pytest.mark.parametrize("span, message", [
    ("1s", "expected FROM..UNTIL"), ("1..2", "neither an offset"), ("2s..1s", "must end after"),
    ("now-1m..", "does not say when it began")])
def test_bad_ranges(stacktop, server, span, message):
    assert message in stacktop.fails("-top", f"-time_range={span}", server)


def test_a_range_beyond_the_end_says_so(stacktop, server):
    assert "covers only 0.000s..0.500s" in stacktop("-top", "-time_range=9s..", server).err


@pytest.mark.parametrize("flag", ["-top -time_range=..1s", "-timeline", "-slowest=.", "-perfetto"])
def test_without_times(stacktop, server, flag):
    (stacktop.folder / "plain").write_text('{"shared": {"frames": [{"name": "f"}]}, "profiles": '
                                           '[{"type": "sampled", "unit": "seconds", '
                                           '"samples": [[0]], "weights": [1]}]}')
    assert "has no times" in stacktop.fails(*flag.split(), "plain")
    assert "has no times" in stacktop.fails(*flag.split(), server, "plain")


def test_damaged_times_leave_the_totals(stacktop, server):
    content = gzip.decompress(stacktop("-proto", server).stdout)
    damaged = content.replace(b"\x28\xb5\x2f\xfd", b"\x28\xb5\x2f\x00")
    (stacktop.folder / "bad").write_bytes(damaged)
    assert folded(stacktop, "bad") == folded(stacktop, server)
    assert "ignoring the times" in stacktop.fails("-timeline", "bad")
