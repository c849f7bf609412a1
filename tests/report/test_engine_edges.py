"""Corners of merging and of the reports: odd inputs, and much of one thing."""
import json
import os
import subprocess

import pytest
from profiles import Profile, field, fields

# Enough that work which grows as its square would take minutes.
MANY = 200_000


def on_one_core(stacktop, *args):
    core = min(os.sched_getaffinity(0))
    process = stacktop.start(*args, stdout=subprocess.PIPE,
                             preexec_fn=lambda: os.sched_setaffinity(0, {core}))
    return process.communicate()[0]


@pytest.mark.parametrize("inputs, expected", [
    ([("ab", ""), ("ab", ""), ("ab", "")], "b"),
    ([("abc", ""), ("cba", ""), ("abc", "b")], "a"),
    ([("abc", ""), ("abc", ""), ("cba", ""), ("bca", "")], "a"),
    ([("abc", ""), ("abc", ""), ("abc", ""), ("cba", "b")], "b"),
    ([("abc", ""), ("abc", "b"), ("ab", "")], "a"),
    ([("abc", "b"), ("cb", "c"), ("abc", "")], "b"),
    ([("ab", ""), ("ab", ""), ("cab", "c"), ("ab", "b")], "a"),
])
def test_the_default_type_of_a_merge_is_the_same_on_any_cores(stacktop, tmp_path, inputs, expected):
    paths = [Profile(*(f"{name}/count" for name in names)).set_text(14, default)
             .sample(["f"], *[1] * len(names)).save(tmp_path / f"p{i}")
             for i, (names, default) in enumerate(inputs)]
    done = stacktop("-top", *paths)
    assert f"Type: {expected}\n" in done.out
    assert on_one_core(stacktop, "-top", *paths) == done.stdout


def test_the_time_of_a_merge_is_the_same_on_any_cores(stacktop, tmp_path):
    paths = [Profile(time=time).sample(["f"], 1).save(tmp_path / f"p{i}")
             for i, time in enumerate([-5 * 10**9, 10**9, 0, 10**9])]
    done = stacktop("-top", *paths)
    assert "Time: 1969-12-31 23:59:55" in done.out
    assert on_one_core(stacktop, "-top", *paths) == done.stdout


def test_many_columns_of_one_line_merge(stacktop, tmp_path):
    profile = Profile()
    for column in range(1, MANY + 1):
        profile.sample([[("f", "min.js", 1, column)]], 1)
    path = profile.save(tmp_path / "p")
    assert f"of {2 * MANY} total" in stacktop("-top", path, path).out


def test_many_threads_and_panics_each_have_their_own_part(stacktop, tmp_path):
    profile = Profile()
    for i in range(MANY // 2):
        profile.sample(["f"], 1, labels={"thread": f"{i}th", "panic": f"{i}th"})
    path = profile.save(tmp_path / "p")
    assert stacktop("-topdown", path).out.count("total%") == MANY // 2
    assert f"in {MANY // 2} distinct stacks" in stacktop("-stacks", "-nodecount=1", path).out


def test_a_mean_in_a_call_tree_counts_the_samples_of_zero(stacktop, tmp_path):
    profile = Profile("contentions/count", "delay/count")
    profile.sample(["lock", "main"], 1, 100).sample(["try_lock", "main"], 9, 0)
    out = stacktop("-topdown", "-mean", "-trim=false", profile.save(tmp_path / "p")).out
    rows = {line.split()[-1]: line.split()[0] for line in out.splitlines() if "%" in line}
    assert (rows["main"], rows["lock"]) == ("10", "100")
    assert "Left out" not in out


@pytest.fixture
def diff(tmp_path):
    before = Profile().sample(["old", "main"], 10).save(tmp_path / "before")
    after = Profile().sample(["old", "main"], 4).sample(["new", "main"], 50)
    return "-diff_base", before, after.save(tmp_path / "after")


def test_a_diff_stays_one_when_the_filters_leave_nothing_of_the_base(stacktop, diff):
    assert "+50 (0 -> 50) in new" in stacktop("-stacks", "-focus=new", *diff).out
    assert "new\n+50 " in stacktop("-flamegraph", "-focus=new", *diff).out
    assert "A diff" in stacktop("-topdown", "-focus=new", *diff).out


def test_folded_drops_what_shrank_on_request(stacktop, diff):
    assert stacktop("-folded", *diff).out == "main;new 50\nmain;old -6\n"
    assert stacktop("-folded", "-drop_negative", *diff).out == "main;new 50\n"


def test_a_label_that_part_of_a_group_has_comes_with_its_count(stacktop, tmp_path):
    profile = Profile().sample(["f"], 9, labels={"state": "select"})
    profile.sample(["f"], 1, labels={"state": "select", "created_by": "serve"})
    out = stacktop("-stacks", profile.save(tmp_path / "p")).out
    assert "  state: select\n  created by: 1 serve\n" in out


def speedscope_weights(stacktop, *args):
    profile, = json.loads(stacktop("-speedscope", *args).out)["profiles"]
    return profile["weights"], profile["endValue"]


def test_speedscope_weights_add_up(stacktop, tmp_path):
    small = Profile().sample(["f"], 1).sample(["g"], 3).save(tmp_path / "small")
    assert speedscope_weights(stacktop, "-divide_by=4", small) == ([0.25, 0.75], 1)
    large = Profile("wall/seconds").sample(["f"], 10**10).save(tmp_path / "large")
    assert speedscope_weights(stacktop, large) == ([1e19], 1e19)
    assert "mean" in stacktop.fails("-speedscope", "-mean", small)


def test_a_divisor_that_overflows_the_values_is_an_error(stacktop, tmp_path):
    path = Profile().sample(["f"], 10**12).save(tmp_path / "p")
    assert "overflow" in stacktop.fails("-top", "-divide_by=1e-9", path)


def test_compare_counts_only_the_samples_of_the_type_shown(stacktop, tmp_path):
    def save(name, others):
        profile = Profile("samples/count", "faults/count", "cycles/count")
        return profile.sample(["f"], 500, 0, 5000).sample(["g"], others, 1, 0).save(tmp_path / name)

    out = stacktop("-compare", "-diff_base", save("a", 1), save("b", 9000)).out
    assert "the 0 of 1 changes that exceed sampling noise (500 and 500 samples)" in out


@pytest.mark.parametrize("flags", [[], ["-normalize"]])
def test_compare_with_a_base_of_zero_fails_on_any_growth(stacktop, tmp_path, flags):
    def save(name, in_use):
        return Profile("alloc/bytes", "inuse/bytes").sample(["f"], 9, in_use).save(tmp_path / name)

    done = stacktop("-compare", "-fail_above=200", *flags, "-diff_base", save("a", 0),
                    save("b", 8), status=1)
    assert done.out.splitlines()[-1].split() == ["0", "8B", "+8B", "new", "-", "f"]
    assert "f grew, and the base's total is 0" in done.err


def test_callgrind_tells_functions_apart_by_a_column_without_a_line(stacktop, tmp_path):
    profile = Profile()
    for column in 1, 2:
        profile.sample([[("f", "", 0, column)], "main"], column)
    out = stacktop("-callgrind", profile.save(tmp_path / "p")).out
    assert "f [1/2]" in out and "f [2/2]" in out


def test_rows_of_one_name_are_ordered_by_their_start_lines_as_text(stacktop, tmp_path):
    profile = Profile()
    for caller, start_line in ("nine.c", 9), ("ten.c", 10):
        function = profile.function(f"f{start_line}", "same.c", start_line=start_line)
        profile.sample([profile.add(4, field(4, fields(function))), [("main", caller, 1)]], 1)
    out = stacktop("-tree", "-files", profile.save(tmp_path / "p")).out
    assert out.index("ten.c") < out.index("nine.c")


@pytest.mark.parametrize("sources", [["-", "-"], ["-diff_base=-", "-"]])
def test_standard_input_is_not_shared_among_sources(stacktop, sources):
    assert "only once" in stacktop.fails("-top", *sources, stdin="main;f 1\n")
