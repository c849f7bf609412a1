"""perf.data: records that the tests write, and real recordings where perf may make them."""
import collections
import platform
import random
import re
import shutil
import subprocess

import pytest

import perf_data as perf
from perf_data import IN_KERNEL, IN_USER


def folded(stacktop, data, *flags):
    done = stacktop("-folded", *flags, "-", stdin=data)
    return {stack: int(value) for stack, value in
            (line.rsplit(" ", 1) for line in done.out.splitlines())}


@pytest.mark.parametrize("form", perf.FORMS)
def test_samples_meet_the_mappings_and_names_of_their_time(stacktop, form):
    assert folded(stacktop, perf.FORMS[form](), "-tagroot=process,thread") == {
        "shop;shop;[shop];[libcart.so]": 100, "shop;worker;[shop]": 20, "shop;shop;[shop]": 3,
        "tool;tool;[tool]": 4000}


def test_ids_are_numeric_labels(stacktop):
    assert folded(stacktop, perf.as_file(perf.STORY), "-tagfocus=tid=11") == {"[shop]": 20}
    assert sum(folded(stacktop, perf.as_file(perf.STORY), "-tagfocus=pid=12").values()) == 4003


def test_each_event_has_a_sample_type(stacktop):
    data = perf.as_file([perf.mmap(1, 0x1000, "/srv/shop"),
                         perf.sample(1, 1, 1, [IN_USER, 0x1010], 7, event=2),
                         perf.sample(1, 1, 2, [IN_USER, 0x1010], 500, event=1)],
                        ["cycles:P", "sched:sched_switch", "dummy:u"])
    assert folded(stacktop, data) == {"[shop]": 500}
    assert folded(stacktop, data, "-sample_index=sched:sched_switch") == {"[shop]": 7}
    assert folded(stacktop, data, "-sample_index=samples") == {"[shop]": 2}
    assert folded(stacktop, data, "-sample_index=samples", "-tagfocus=event=cycles") == {
        "[shop]": 1}


def test_a_group_gives_each_counter_its_gain(stacktop):
    with_group_and_ids = perf.attr(perf.FIELDS | perf.READ, read_format=8 | 4)
    samples = [perf.sample(1, 1, 1, [IN_USER, 0x1010], counters=perf.words(2, a, 1, b, 2))
               for a, b in [(100, 5), (250, 9)]]
    data = perf.as_file([perf.mmap(1, 0x1000, "/srv/shop"), *samples], ["a", "bb"],
                        with_group_and_ids)
    assert folded(stacktop, data) == {"[shop]": 250}
    assert folded(stacktop, data, "-sample_index=bb") == {"[shop]": 9}


def test_the_processors_call_stack_replaces_the_users_chain(stacktop):
    setup = perf.attr(perf.FIELDS | perf.BRANCHES, branch_kinds=1 << 11)
    maps = [perf.mmap(1, 0x1000 * i, f"/srv/{name}") for i, name in enumerate("abc", 1)]
    sample = perf.sample(1, 1, 1, [IN_USER, 0x1010, 0x9999],
                         branches=perf.words(2, 0x2010, 0x1000, 0, 0x3010, 0x2000, 0))
    assert folded(stacktop, perf.as_file([*maps, sample], setup=setup)) == {"[c];[b];[a]": 1}


def test_addresses_mappings_and_build_ids(stacktop):
    text = 0xffffffff81000000
    data = perf.as_file([
        perf.mmap(-1, text, "[kernel.kallsyms]_text", offset=text, misc=perf.KERNEL_MODE),
        perf.kernel_symbol(0xffffffffc0000000, "bpf_prog_filter"),
        perf.mmap(1, 0x1000, "/srv/shop"), perf.mmap(2, 0x7000, "/srv/shop"),
        perf.mmap(2, 0x9000, "//anon"),
        perf.sample(1, 1, 1, [IN_KERNEL, 0xffffffffc0000010, text + 0x20, IN_USER, 0x1010, 0x1020]),
        perf.sample(2, 2, 2, [IN_USER, 0x9010, 0x7020]),
    ], build_ids=[("/srv/shop", b"\xab\xcd")])
    raw = stacktop("-raw", "-symbolize=none", "-", stdin=data).out
    assert re.findall(r"(?m)^ +\d+: (0x\w+)", raw) == [
        "0x0", "0xffffffff8100001f", "0x1010", "0x101f", "0x9010"]
    assert "1: 0x1000/0x2000/0x0 /srv/shop abcd" in raw
    assert re.search(r"0xffffffff81000000/\S+ \[kernel.kallsyms\]_text", raw)
    assert "/tmp/perf-2.map" in raw and "bpf_prog_filter" in raw


def test_losses_are_named(stacktop):
    assert "lost 17 " in stacktop("-top", "-", stdin=perf.as_file([*perf.STORY, perf.lost(17)])).err
    assert "cut off" not in stacktop("-top", "-", stdin=perf.as_file(perf.STORY)).err

    whole = perf.as_file(perf.STORY)
    records_end = whole.rindex(perf.ROUND)
    unfinished = whole[:48] + bytes(8) + whole[56:records_end]
    for data, total in [(whole[:records_end - 4], 123), (unfinished, 4123),
                        (perf.as_pipe(perf.STORY)[:-12], 123)]:
        assert "cut off" in stacktop("-top", "-", stdin=data).err
        assert sum(folded(stacktop, data).values()) == total


@pytest.mark.parametrize("data, words", [
    (b"PERFILE2" + perf.words(104), "truncated"),
    (b"2ELIFREP" + bytes(100), "big-endian"),
    (perf.as_file([perf.comm(1, 1, "idle")]), "no samples"),
    (perf.as_file([perf.record(9, bytes(8))]), "shorter than its event"),
    (perf.as_file([bytes(16)]), "shorter than its header"),
    (perf.as_file([perf.record(81, b"not zstd")]), "corrupt"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_data_is_explained(stacktop, data, words):
    assert words in stacktop.fails("-top", "-", stdin=data)


def test_damage_never_crashes(stacktop):
    rng, statuses = random.Random(1), set()
    for make in list(perf.FORMS.values()) * 15:
        data = bytearray(make())
        for _ in range(6):
            data[rng.randrange(8, len(data))] = rng.choice([0, 1, 9, 128, 255])
        (stacktop.folder / "damaged").write_bytes(data)
        statuses.add(stacktop.start("-top", "-symbolize=none", "-output=top", "damaged").wait(120))
    assert statuses == {0, 2}


PROGRAM = """
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#define FUNCTION __attribute__((noipa)) static
static volatile long sink;
FUNCTION void spin(void) { volatile long n = 200000; while (n--) sink = n; }
FUNCTION void in_child(void) { while (clock() < CLOCKS_PER_SEC / 10) spin(); }
FUNCTION void in_parent(void) { while (clock() < CLOCKS_PER_SEC / 10) spin(); }
int main(void) { if (fork()) in_parent(); else in_child(); wait(0); }
"""


@pytest.mark.parametrize("compiler_flags, perf_flags", [
    ("-O0 -fno-omit-frame-pointer", "-g -o -"),
    ("-O2 -fomit-frame-pointer", "--call-graph dwarf -z -o data"),
])
def test_a_real_recording_agrees_with_perf_script(stacktop, compiler_flags, perf_flags):
    def run(line, **keywords):
        return subprocess.run(line.split(), capture_output=True, cwd=stacktop.folder,
                              env=stacktop.env, timeout=120, **keywords)

    if not shutil.which("perf") or platform.machine() != "x86_64":
        pytest.skip("needs perf on x86-64")
    run(f"gcc -x c - -o app {compiler_flags}", input=PROGRAM.encode(), check=True)
    recorded = run(f"perf record -N -e cpu-clock:u -F 499 {perf_flags} ./app")
    if recorded.returncode:
        pytest.skip("perf may not record here")
    if recorded.stdout:
        (stacktop.folder / "data").write_bytes(recorded.stdout)
    data = (stacktop.folder / "data").read_bytes()
    script = run("perf script -i data --no-inline", check=True).stdout

    def leaves(source):
        counts = collections.Counter()
        for stack, value in folded(stacktop, source).items():
            counts[stack.endswith(";spin")] += value
        return counts

    assert leaves(data) == leaves(script)
    callers = {stack.split(";main;")[-1] for stack in folded(stacktop, data)
               if stack.endswith(";spin")}
    assert callers >= {"in_child;spin", "in_parent;spin"}
