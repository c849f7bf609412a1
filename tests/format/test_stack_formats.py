"""Folded stacks, perf script text, top tables, V8, speedscope and jemalloc."""
import collections
import json
import math
import random
import re

import pytest

from pasting import WAYS, docker_in_parts, each_line, stamp


@pytest.fixture
def text(fixtures):
    return lambda name: (fixtures / "stacks" / name).read_text()


@pytest.fixture
def read(stacktop):
    """Gives the stacks of a text, and the warnings."""
    def read(source, *flags):
        done = stacktop("-folded", *flags, "-", stdin=source)
        lines = (line.rsplit(" ", 1) for line in done.out.splitlines())
        return {stack: int(value) for stack, value in lines}, done.err
    return read


FOLDED = {"main": 1, "main;serve;parse": 12, "main;serve;<Vec<T> as Drop>::drop(int)": 2}
SCRIPT = {"main;shop::parse;hash": 2000000,
          "[unknown];shop::Cart::add;[libz.so.1 (deleted)];copy_page": 3000000}
FLAT = {"hash": 500000, "parse": 250000}
CLEAN = {"folded.txt": FOLDED, "perf_script.txt": SCRIPT, "perf_script_flat.txt": FLAT}


PASTES = {
    **{way: paste for way, paste in WAYS.items() if way != "deep-in-a-log"},
    "clean": lambda text: text,
    "fenced": lambda text: f"It stalls after about 20\n\n```\n{text}```\n\nSee ticket 41\n",
    "prose": lambda text: f"Hello,\n\nit stalls after about 20\nminutes:\n\n{text}\nThanks!\n",
}


@pytest.mark.parametrize("paste", PASTES)
@pytest.mark.parametrize("name", CLEAN)
def test_pasting_changes_nothing(read, text, name, paste):
    stacks, warnings = read(PASTES[paste](text(name)))
    assert stacks == CLEAN[name]
    assert "cut off" not in warnings


@pytest.mark.parametrize("name", ["perf_script.txt", "perf_script_flat.txt"])
@pytest.mark.parametrize("prefix", ["shop: ", "host=web-1 ", "out:", "812 "])
def test_perf_script_shows_where_any_prefix_ends(read, text, name, prefix):
    pasted = each_line(lambda n, line: prefix + line)(text(name))
    assert read(pasted, "-tagroot=thread") == read(text(name), "-tagroot=thread")


ROOTS = ["thread (812): w [io] (x)", "std::rt::lang_start", "kworker/0:1", "1234:python",
         "[main tid=812]", 'process 7:"python a.py"', "[unknown]", "INFO", "a.py:12"]
ROOTS_LIKE_LOGS = ["worker 1: [io] main", "pid=12 tid=13", "2025-03-04 10:15:02", "nginx: worker"]


@pytest.mark.parametrize("root, way", [*((root, "clean") for root in ROOTS + ROOTS_LIKE_LOGS),
                                       *((root, "timestamps") for root in ROOTS)])
def test_a_shared_root_is_no_prefix(read, root, way):
    stacks = {f"{root};read": 3, f"{root};write;flush": 5, root: 1}
    source = "".join(f"{stack} {count}\n" for stack, count in stacks.items())
    assert read(PASTES[way](source)) == (stacks, "")


@pytest.mark.parametrize("start", ["app.py:", "run.log:", "app.py:{}:", "[a/b] ", "[k] "])
def test_what_starts_every_frame_is_no_prefix(read, start):
    stacks = {f"{start.format(n)}main;{start.format(9)}f{n}": n for n in (1, 2, 3)}
    assert read("".join(f"{stack} {count}\n" for stack, count in stacks.items())) == (stacks, "")


@pytest.mark.parametrize("start", [
    "server.js:", "[shop] ", "app=shop zone=eu ", "ERROR handler ", "[pool/1] ", "io | ",
    'process 1{}:"python a.py --at 10:15:02 --log INFO ', "123{}:", "job 1741083302 "])
def test_what_only_resembles_a_prefix_stays(read, start):
    stacks = {f"{start.format(1)}main;read": 3, f"{start.format(2)}main;write": 5}
    assert read("".join(f"{stack} {count}\n" for stack, count in stacks.items())) == (stacks, "")


@pytest.mark.parametrize("name", ["run (app.py:3)", "run - app.py:3", "app.py:run:3",
                                  "run (app.py:3:9)"])
def test_a_folded_frame_gives_its_line(stacktop, read, name):
    (stacktop.folder / "app.py").write_text("one\ntwo\nthree\n")
    assert read(f"main;{name} 5\n")[0] == {f"main;{name}": 5}
    assert re.search(r"5 +5 +3:three", stacktop("-list=run", "-", stdin=f"main;{name} 5\n").out)


def test_fractions_are_kept(stacktop):
    (stacktop.folder / "parts").write_text("a;b 0.4\na;c .4\na;d 1.2\na;e 4e-1\n")
    (stacktop.folder / "whole").write_text("a;b 2\n")
    assert "of 2.40 total" in stacktop("-top", "parts").out
    for sources in ("parts", "whole"), ("whole", "parts"):
        assert stacktop("-folded", *sources).out == "a;b 2.4\na;c 0.4\na;d 1.2\na;e 0.4\n"


def test_a_numbered_frame_is_not_like_a_line_number(read):
    assert read(WAYS["numbered"]("P1;T2;read 3\nP1;T2;write 5\n")) == (
        {"P1;T2;read": 3, "P1;T2;write": 5}, "")


def test_grep_over_several_files(read):
    assert read("a.folded:main;read 3\nb.folded:main;read 5\n") == ({"main;read": 8}, "")


def test_folded_stacks_come_back_as_their_sums(read):
    rng, want, lines = random.Random(1), collections.Counter(), []
    names = [f"f{i} <a::b>(c) é" * rng.randint(1, 30) for i in range(600)]
    for _ in range(2000):
        stack, count = ";".join(rng.choices(names, k=rng.randint(1, 3))), rng.randint(1, 10**12)
        want[stack] += count
        lines.append(f"{stack} {count}\n")
    assert read("".join(lines)) == (want, "")


@pytest.mark.parametrize("source, stacks, warning", [
    ("a;b\t3\na;b; 4 \nc -2\n", {"a;b": 7, "c": -2}, ""),
    ("a;b 0.5\na;b 1.5\nc 3.0\n", {"a;b": 2, "c": 3}, ""),
    ("a;b 20.\na;c 1.2e+06\na;d +3\n", {"a;b": 20, "a;c": 1200000, "a;d": 3}, ""),
    ("a;b 1 5\na;c 2 7\n", {"a;b": 5, "a;c": 7}, "two counts"),
    ("a;worker 1 5\na;c 7\n", {"a;worker 1": 5, "a;c": 7}, ""),
    ("a;b 1\na;c 1,200\na;d 3\n", {"a;b": 1, "a;d": 3}, "skipped 1 line.*a;c 1,200"),
    ("a;b 1\na;c", {"a;b": 1}, "cut off"),
    ("```\nmake stacks\n```\na;b 1\n", {"a;b": 1}, "skipped 3 lines"),
    ("a;b 1\na;c 2\n```\nmake stacks\n```\n", {"a;b": 1, "a;c": 2}, "skipped 3 lines"),
])
def test_folded_counts(read, source, stacks, warning):
    got, warnings = read(source)
    assert got == stacks
    assert re.search(warning, warnings) if warning else not warnings


@pytest.mark.parametrize("way", ["clean", "timestamps"])
@pytest.mark.parametrize("line", [
    "listening on port 8080", "Total samples: 17", "lost the connection; retry 3",
    "2025/03/04 10:15:02 worker_pool size 8", "WARN retries 3",
    "exit status 1", "make: *** [all] Error 2",
    "[10:15:02] GET /cart text/html;charset=utf-8 200",
])
def test_a_log_line_that_ends_in_a_number_is_no_stack(read, line, way):
    stacks, warnings = read(PASTES[way](f"a;b 1\n{line}\na;c 2\na 4\n{line}\na;d 3\na;b 4\n"))
    assert stacks == {"a": 4, "a;b": 5, "a;c": 2, "a;d": 3}
    assert "skipped 2 lines" in warnings and line in warnings


@pytest.mark.parametrize("others", [
    ["idle", "Web Content", "VM Periodic Task Thread", "operator new(unsigned long)"],
    ["time spent waiting", "time spent waiting;read"],
    ["Timer 10:15:02", "Timer 10:15:02;b"],
    ["waits for a lock", *(f"a;f{n}" for n in range(300)), "waits for a lock;futex"],
])
def test_stacks_that_look_like_log_lines_count(read, others):
    stacks = dict.fromkeys(["a;b", "a;c", *others], 7)
    assert read("".join(f"{stack} 7\n" for stack in stacks)) == (stacks, "")


def test_a_log_line_does_not_hide_the_second_count(read):
    stacks, warnings = read("a;b 1 5\nlistening on port 8080\na;c 2 7\n")
    assert stacks == {"a;b": 5, "a;c": 7} and "skipped 1 line" in warnings


@pytest.mark.parametrize("source, words", [
    (f"a;b {2**63}\n", "line 1: a value overflows"),
    (f"a;b {2**62}\n" * 2, "the sum of the samples values overflows"),
    ("# TYPE go_threads gauge\ngo_threads 12\n", "unrecognized"),
    ("the answer is 42\n", "unrecognized"),
])
def test_folded_refusals(stacktop, source, words):
    assert words in stacktop.fails("-top", "-", stdin=source)


def test_perf_script_has_events_and_labels(read, text, stacktop):
    source = text("perf_script.txt")
    assert read(source, "-sample_index=page-faults")[0] == {"main": 7}
    assert sum(read(source, "-sample_index=samples")[0].values()) == 4
    stacks, _ = read(source, "-tagfocus=tid=412", "-tagroot=process,thread")
    assert [stack.split(";")[:2] for stack in stacks] == [["shop", "io worker 2"]]
    top = stacktop("-top", "-", stdin=source).out
    assert top.startswith("File: shop\nType: cpu-clock\nDuration: 500ms, Total samples = 5ms")


FRAMES = "\t            1011 hash+0x11 (/srv/shop)\n\t            10ab main (/srv/shop)\n\n"


@pytest.mark.parametrize("heading, value, thread", [
    ("cc1 12 cycles:", 1, "cc1;"),
    ("a b     12        900 cycles:u: ", 900, "a b;"),
    ("shop        900 cycles: ", 900, "shop;"),
    ("shop    12 [003] U     5.000001:        900 ", 900, "shop;"),
    ("#1 12 5.000001: sched:sched_switch: prev_pid=12 ==> next_pid=0", 1, "#1;"),
    ("shop ", 1, "shop;"),
])
def test_perf_script_with_other_fields(read, heading, value, thread):
    other_record = "shop 12 PERF_RECORD_MMAP2 12/12: [0x1000(0x1000) @ 0]: r-xp /srv/shop\n"
    assert read(other_record + f"{heading}\n{FRAMES}" * 2, "-tagroot=thread") == (
        {f"{thread}main;hash": 2 * value}, "")


def test_perf_script_without_headings(read):
    assert read(f"\n{FRAMES}" * 2) == ({"main;hash": 2}, "")


def test_perf_script_sources_and_jit_names(read):
    source = ("java 1 1.0: cycles:\n"
              "\t    7f0000001000 Cart::add->List<T>::get+0x4 (/tmp/perf-1.map)\n"
              "  perf-1.map[7f0000001000]\n"
              "\t            10ab main+0x9 (/srv/shop)\n"
              "  shop.c:12\n")
    assert read(source, "-lines") == ({"main shop.c:12;Cart::add;List<T>::get": 1}, "")


def test_perf_script_cut_anywhere_in_a_line_keeps_the_whole_stacks(read, text):
    source = text("perf_script.txt")
    whole = {**SCRIPT, "main;shop::parse;hash": 1000000}
    last = source.index("dd   500")
    for end in range(last + 12, len(source) - 3, 7):
        if source[end - 1] not in ")\n":
            stacks, warnings = read(source[:end])
            assert stacks == whole and "cut off" in warnings, source[last:end]


def test_perf_script_counts_foreign_lines(read, text):
    stacks, warnings = read(text("perf_script.txt").replace("\t   ", "Warning: slow\n\t   ", 1))
    assert stacks == SCRIPT and "skipped 1 line among the stacks: Warning: slow" in warnings


def rows(stacktop, source, *flags):
    done = stacktop("-top", "-unit=ms", *flags, "-", stdin=source)
    found = re.findall(r"(?m)^ *(-?\d+)(?:ms)? +\S+% +\S+% +(-?\d+)(?:ms)? +\S+% +(.*)", done.out)
    total = int(re.search(r"of (\d+)(?:ms)? total", done.out)[1])
    return [(name, int(flat), int(cum)) for flat, cum, name in found], total, done.err


ROWS = [("main.hash", 2000, 2000), ("main.(*Cart).Add", 1000, 3000),
        ("runtime.mallocgc", 500, 750), ("main.main", 0, 3900)]


@pytest.mark.parametrize("paste", PASTES)
def test_a_table_keeps_its_rows_and_total(stacktop, text, paste):
    assert rows(stacktop, PASTES[paste](text("top_table.txt"))) == (ROWS, 4000, "")


def test_a_table_sorts_and_filters(stacktop, text):
    source = text("top_table.txt")
    assert rows(stacktop, source, "-cum")[0] == sorted(ROWS, key=lambda row: -row[2])
    for flag in "-focus=^main", "-show=^main", "-ignore=runtime", "-hide=runtime":
        assert rows(stacktop, source, flag)[:2] == ([*ROWS[:2], ROWS[3]], 4000)
    assert "stacks" in stacktop.fails("-tree", "-", stdin=source)


def test_tables_diff(stacktop, text):
    (stacktop.folder / "base").write_text(
        "2s of 2s total (  100%)\n flat flat% sum% cum cum%\n"
        "1.50s 75% 75% 1.50s 75% main.hash\n0.50s 25% 100% 2s 100% main.main\n")
    got, total, _ = rows(stacktop, text("top_table.txt"), "-diff_base=base")
    assert sorted(got) == sorted([("main.hash", 500, 500), *ROWS[1:3], ("main.main", -500, 1900)])
    assert total == 2000


def test_the_first_table_with_names_is_used(stacktop, text):
    nameless = "1s of 1s total (100%)\nflat flat% sum% cum cum%\n1s 100% 100% 1s 100% [shop]\n"
    got, total, warnings = rows(stacktop, nameless + text("top_table.txt") + nameless)
    assert (got, total) == (ROWS, 4000) and "3 tables; using table 2" in warnings


@pytest.mark.parametrize("source, want, total, warning", [
    ("Total: 80 samples\n 60 75.0% 75.0% 70 87.5% hash\n", ("hash", 60, 70), 80, ""),
    ("flat flat% sum% cum cum%\n1.5mins 50% 50% 3mins 100% f\n", ("f", 90000, 180000), 180000,
     "estimated"),
    ("9 of 9 total\n5 55.56% 55.56% 9 100% f\n4 44.", ("f", 5, 9), 9, "cut off"),
])
def test_other_tables(stacktop, source, want, total, warning):
    got = rows(stacktop, source)
    assert got[:2] == ([want], total) and warning in got[2]


def test_v8_samples_last_until_the_next(read, text):
    source, inner = text("v8.cpuprofile"), "(anonymous);RegExp: (a)<b>"
    assert read(source, "-sample_index=samples") == ({inner: 2, "(anonymous)": 1, "(idle)": 1}, "")
    assert read(source)[0] == {inner: 3000000, "(anonymous)": 3000000, "(idle)": 2000000}
    assert any(stack.endswith(" /srv/cart.js:10") for stack in read(source, "-lines")[0])


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", ["v8.cpuprofile", "speedscope.json"])
def test_json_is_found_in_other_text(read, text, name, way):
    if "no-break" not in way or name != "v8.cpuprofile":  # One of its names has a blank.
        assert read(WAYS[way](text(name))) == read(text(name))


def test_json_among_code_and_other_json(read, text):
    profile = text("v8.cpuprofile")
    line = json.dumps(json.loads(profile))
    others = 'func main() {\n}\n{"level": "info", "msg": "a } brace"}\n'
    assert read(f"{others}{stamp(1)} got {line} in 3 ms\n{others}") == read(profile)
    stacks, warnings = read(f"Before:\n{line}\nAfter:\n{line}\n")
    assert stacks == read(profile)[0] and "several profiles; using the first" in warnings


def test_a_long_line_that_docker_has_split(read, text):
    line = json.dumps({**json.loads(text("v8.cpuprofile")), "title": "x" * 40000})
    assert read(docker_in_parts(line + "\n")) == read(line)


def test_v8_gives_samples_to_their_lines(read):
    frame = {"functionName": "f", "url": "file:///my%20shop/a.mjs", "lineNumber": 1}
    ticks = [{"line": 4, "ticks": 3}, {"line": 7, "ticks": 1}]
    source = json.dumps({"nodes": [{"id": 1, "callFrame": frame, "positionTicks": ticks}],
                         "samples": [1] * 4, "timeDeltas": [10] * 4})
    assert read(source, "-lines") == (
        {"f /my shop/a.mjs:4": 30000, "f /my shop/a.mjs:7": 10000}, "")
    assert read(source, "-sample_index=samples")[0] == {"f": 4}


def test_v8_trees(read):
    leaf = {"functionName": "f", "hitCount": 3, "selfSize": 64}
    root = {"functionName": "(root)", "hitCount": 0, "children": [leaf]}
    assert read(json.dumps({"head": root, "startTime": 1, "endTime": 1.5}))[0] == {"f": 500000000}
    assert read(json.dumps({"head": {**root, "selfSize": 0}}))[0] == {"f": 64}


def test_speedscope_profiles_add_up(read, text):
    source = text("speedscope.json")
    assert read(source) == ({"main": 2005000, "main;parse": 2004000}, "")
    assert read(source, "-tagfocus=thread=second")[0] == {"main": 5000, "main;parse": 4000}


def test_speedscope_keeps_bytes_apart_from_time(read, text):
    source = text("speedscope.json").replace("microseconds", "bytes")
    stacks, warnings = read(source)
    assert stacks == {"main": 2000000, "main;parse": 2000000} and "units" in warnings
    assert read(source, "-sample_index=space")[0] == {"main": 5, "main;parse": 4}


@pytest.mark.parametrize("name, old, new, words", [
    ("v8.cpuprofile", "[3, 2,", "[3, 9,", "no node has the id 9"),
    ("v8.cpuprofile", '"children": [3]', '"children": [1, 3]', "its own ancestor"),
    ("v8.cpuprofile", '"id": 4', '"id": 3', "two nodes"),
    ("v8.cpuprofile", "4000]}", "40", "truncated"),
    ("speedscope.json", "[0], ", "[2], ", "profile 1: a frame's index"),
    ("speedscope.json", "2, 0.5]", "2]", "3 samples but 2 weights"),
    ("speedscope.json", '"C", "frame": 1', '"C", "frame": 0', "event 3: it closes"),
    ("speedscope.json", '"at": 6', '"at": 0', "lies before"),
    ("speedscope.json", "1.5", "1e300", "overflows"),
])
def test_bad_json_profiles_are_explained(stacktop, text, name, old, new, words):
    assert words in stacktop.fails("-top", "-", stdin=text(name).replace(old, new))


def test_jemalloc_is_unsampled_and_loses_the_allocators_frames(read, text):
    small, large = (1 / (1 - math.exp(-size / 1024)) for size in (1024, 12288))
    source = text("jemalloc.heap")
    stacks, _ = read(source, "-addresses")
    assert sorted(stacks.values()) == [int(10240 * small), int(24576 * large)]
    assert read(source, "-sample_index=alloc_objects")[0] == {
        "[shop];[shop]": int(20 * small) + int(2 * large)}


def test_a_cut_jemalloc_profile_keeps_its_whole_stacks(read, text):
    source = text("jemalloc.heap")
    stacks, warnings = read(source[:source.index("24576 [")], "-sample_index=inuse_objects")
    assert sum(stacks.values()) == 15 and "cut off" in warnings
