"""The ways in which a profile can arrive, and the ways in which it can be broken."""
import gzip
import os
import subprocess

import pytest

import engine_profiles
from profiles import Profile, field, fields

GOOD = engine_profiles.cpu().encode()
PACKED = gzip.compress(GOOD)


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


def with_part(number, body):
    return Profile().sample(["f"], 1).encode() + field(number, body)


@pytest.fixture
def top(stacktop, tmp_path):
    (tmp_path / "good").write_bytes(GOOD)
    return stacktop("-top", "good").out


@pytest.mark.parametrize("pack", [
    bytes, gzip.compress, zstd,
    lambda data: gzip.compress(data[:100]) + gzip.compress(data[100:]),
], ids=["plain", "gzip", "zstd", "members"])
def test_packing_changes_nothing(stacktop, tmp_path, top, pack):
    (tmp_path / "packed.txt").write_bytes(pack(GOOD))
    assert stacktop("-top", "packed.txt").out == top
    assert stacktop("-top", "-", stdin=pack(GOOD)).out == top


def test_a_named_pipe_is_a_source(stacktop, tmp_path, top):
    os.mkfifo(tmp_path / "fifo")
    process = stacktop.start("-top", "fifo", stdout=subprocess.PIPE, text=True)
    (tmp_path / "fifo").write_bytes(PACKED)
    assert process.communicate(timeout=60)[0] == top


def test_a_folder_stands_for_its_plain_files_in_order(stacktop, tmp_path):
    (tmp_path / "all/below").mkdir(parents=True)
    for name in "b", "a10", "a9", ".hidden", "below/c":
        Profile().sample([name], 1).save(tmp_path / "all" / name)
    assert stacktop("-raw", "all").out == stacktop("-raw", "all/a10", "all/a9", "all/b").out


def test_many_sources_merge_in_argument_order(stacktop, tmp_path):
    names = [f"f{number * 37 % 300}" for number in range(300)]
    for name in names:
        Profile().sample([name], 1).save(tmp_path / name)
    traces = stacktop("-traces", *names).out.splitlines()
    assert [line.split()[1] for line in traces if line.startswith("  ")] == names


def test_flags_may_follow_the_source(stacktop, top):
    assert stacktop("good", "-top").out == top


def test_a_name_copied_from_a_report_selects_its_function(stacktop, top):
    name = "net/http.(*conn).serve"
    assert stacktop("-folded", f"-ignore={name}", "good").out == "runtime.gcDrain 1120000000\n"


BROKEN = {
    "empty": b"",
    "truncated": PACKED[:-9],
    "truncated|proto": GOOD[:-3],
    "corrupt": PACKED[:-8] + bytes(4) + PACKED[-4:],
    "html": b"<!DOCTYPE html><html><body>502 Bad Gateway</body></html>",
    "location": with_part(2, field(1, 77) + field(2, 1)),
    "location|twice": with_part(4, fields(1)),
    "function": with_part(4, fields(2) + field(4, fields(77))),
    "string": with_part(5, fields(2, 77)),
    "string|negative": with_part(5, fields(2, -1)),
    "values": with_part(2, field(1, 1) + field(2, 1) + field(2, 1)),
    "overflow": Profile().sample(["f"], 2**62).sample(["g"], 2**62).encode(),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_profile_is_refused_by_name_and_cause(stacktop, tmp_path, case):
    (tmp_path / "input.pb").write_bytes(BROKEN[case])
    message = stacktop.fails("-top", "input.pb")
    assert "input.pb" in message and case.split("|")[0] in message.lower()


def test_two_joined_profiles_are_refused(stacktop):
    assert stacktop.fails("-top", "-", stdin=PACKED + PACKED)


def test_a_broken_source_among_good_ones_is_named_and_skipped(stacktop, tmp_path, top):
    (tmp_path / "cut.pb").write_bytes(PACKED[:50])
    done = stacktop("-top", "cut.pb", "good", "absent.pb")
    assert done.out == top
    assert "cut.pb" in done.err and "absent.pb" in done.err


def test_profiles_with_no_type_in_common_do_not_merge(stacktop, tmp_path, top):
    engine_profiles.heap().save(tmp_path / "heap.pb")
    assert "heap.pb" in stacktop.fails("-top", "good", "heap.pb")
    assert "heap.pb" in stacktop.fails("-top", "-diff_base=heap.pb", "good")


def test_a_merge_that_overflows_is_an_error(stacktop, tmp_path):
    Profile().sample(["f"], 2**62).save(tmp_path / "big")
    assert "overflow" in stacktop.fails("-top", "big", "big")


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd])
def test_max_input_bounds_the_unpacked_size(stacktop, pack):
    data = pack(GOOD + field(99, bytes(2 << 20)))
    assert "max_input" in stacktop.fails("-top", "-max_input=1MB", "-", stdin=data)
    assert "flat%" in stacktop("-top", "-max_input=3MB", "-", stdin=data).out


@pytest.mark.parametrize("report", ["-top", "-tree", "-traces", "-dot", "-folded", "-callgrind"])
def test_a_very_deep_stack_is_no_trouble(stacktop, report):
    data = Profile().sample(["leaf", *["a", "b"] * 50000], 1).encode()
    assert "leaf" in stacktop(report, "-", stdin=data).out


@pytest.mark.parametrize("flags, word", [
    ("-top -tree", "tree"),
    ("-top -cum -flat", "cum"),
    ("-top -lines -files", "files"),
    ("-top -no_such_flag", "no_such_flag"),
    ("-top -nodecount=many", "nodecount"),
    ("-top -divide_by=0", "divide_by"),
    ("-top -normalize", "normalize"),
    ("-top -base=good -diff_base=good", "diff_base"),
    ("-top -sample_index=nothing", "nothing"),
    ("-top -hide=(", "hide"),
    ("-top -tagfocus=99999999999999999999", "tagfocus"),
    ("-peek=nothing", "nothing"),
    ("-top -no_browser", "no_browser"),
])
def test_a_mistake_on_the_command_line_is_named(stacktop, top, flags, word):
    assert word in stacktop.fails(*flags.split(), "good")
