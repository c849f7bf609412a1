"""-compare and -fail_above."""
import collections
import random

import pytest
from profiles import Profile

FUNCTIONS = [f"f{i}" for i in range(150)]
WEIGHTS = [1 / (rank + 2) for rank in range(len(FUNCTIONS))]


def cpu_profile(path, counts, period=10_000_000):
    profile = Profile("samples/count", "cpu/nanoseconds", period=("cpu/nanoseconds", period))
    for name, count in counts.items():
        profile.sample([name, "main"], count, count * period)
    return profile.save(path)


def draw(rng, count):
    return collections.Counter(rng.choices(FUNCTIONS, WEIGHTS, k=count))


@pytest.fixture
def compare(stacktop, tmp_path):
    def run(before, after, *flags, status=0, period=10_000_000):
        base = cpu_profile(tmp_path / "a", before)
        source = cpu_profile(tmp_path / "b", after, period)
        return stacktop("-compare", *flags, "-diff_base", base, source, status=status)
    return run


@pytest.mark.parametrize("report", ["-compare", "-top"])
@pytest.mark.parametrize("seconds, flags, warns", [
    (30, [], True), (5, [], True), (11, [], False), (0, [], False), (30, ["-normalize"], False)])
def test_runs_of_unequal_length(stacktop, report, seconds, flags, warns):
    for name, length in ("a", 10), ("b", seconds):
        Profile(duration=length * 10**9).sample(["work"], 50).save(stacktop.folder / name)
    message = stacktop(report, *flags, "-diff_base=a", "b").err
    assert (f"a covers 10s, but b covers {seconds}s; unless" in message) == warns


def test_the_table(compare):
    done = compare({"parse": 300, "hash": 100, "old": 40}, {"parse": 450, "hash": 95, "fresh": 2})
    assert done.out == """\
Type: cpu
Before: 4400ms, after: 5470ms, change: +1070ms (+24.32%)
* marks the 2 of 4 changes that exceed sampling noise (440 and 547 samples)
Showing 3 of 4 rows
    before      after      change    change%   of total   (flat)
    3000ms     4500ms     +1500ms    +50.00%    +34.09% * parse
     400ms          0      -400ms       gone     -9.09% * old
    1000ms      950ms       -50ms     -5.00%     -1.14%   hash
"""
    assert "  new  " in compare({"a": 5}, {"a": 5, "fresh": 2}).out


def test_cum_counts_callers(compare):
    assert "+50.00% * main\n" in compare({"a": 1000}, {"a": 1500}, "-cum").out


def test_fail_above_is_a_share_of_the_base(compare):
    before, after = {"parse": 300, "rest": 2700}, {"parse": 450, "rest": 2700}
    assert "parse grew by 5.00%" in compare(before, after, "-fail_above=4.9", status=1).err
    compare(before, after, "-fail_above=5", status=0)
    compare(after, before, "-fail_above=0", status=0)
    compare(before, after, "-fail_above=1", "-nodecount=1", "-ignore=rest", status=1)


def test_normalizing_does_not_round_each_stack(compare):
    before = {name: 1 for name in FUNCTIONS}
    done = compare(before, {name: 1 for name in FUNCTIONS[:110]}, "-normalize", "-cum",
                   "-sample_index=samples")
    assert "Before: 150, after: 150, change: 0 (0%)" in done.out


def test_other_reports_say_what_normalizing_lost(stacktop, tmp_path):
    base = cpu_profile(tmp_path / "a", {"f0": 10})
    source = cpu_profile(tmp_path / "b", dict.fromkeys(FUNCTIONS[:30], 1))
    words = "-top", "-normalize", "-diff_base", base, source
    assert "off by -10 in all" in stacktop("-sample_index=samples", *words).err
    assert "off by" not in stacktop(*words).err


def test_a_longer_run_is_no_regression_once_normalized(compare):
    before, after = {"a": 1000, "b": 500}, {"a": 3000, "b": 1500}
    compare(before, after, "-fail_above=1", status=1)
    assert "the 0 of 2 changes" in compare(before, after, "-fail_above=0", "-normalize").out


def test_another_sampling_rate_is_no_regression(compare):
    done = compare({"a": 1000}, {"a": 10_100}, "-fail_above=0", period=1_000_000)
    assert "the 0 of 1 changes" in done.out


@pytest.mark.parametrize("flags", [[], ["-normalize"]])
def test_two_draws_from_one_distribution_seldom_raise_an_alarm(stacktop, tmp_path, flags):
    rng, alarms, pairs = random.Random(1), 0, 100
    for _ in range(pairs):
        before, after = (cpu_profile(tmp_path / name, draw(rng, 3000)) for name in "ab")
        alarms += " * f" in stacktop("-compare", *flags, "-diff_base", before, after).out
    assert alarms <= 0.05 * pairs


@pytest.mark.parametrize("seed", range(10))
def test_a_growth_from_300_to_450_of_3000_is_caught(compare, seed):
    rng = random.Random(seed)
    before, after = {"slow": 300, **draw(rng, 2700)}, {"slow": 450, **draw(rng, 2550)}
    assert "slow grew" in compare(before, after, "-fail_above=2", status=1).err


def test_without_counts_size_alone_decides(stacktop, tmp_path):
    before, after = (Profile("inuse_space/bytes").sample(["cache"], size).save(tmp_path / str(size))
                     for size in (1000, 1200))
    done = stacktop("-compare", "-fail_above=10", "-diff_base", before, after, status=1)
    assert "Noise is not judged" in done.out and "by size alone" in done.err


def test_misuse_is_explained(stacktop, tmp_path):
    path = cpu_profile(tmp_path / "a", {"a": 1})
    assert "-diff_base" in stacktop.fails("-compare", path)
    assert "0 or more" in stacktop.fails("-compare", "-fail_above=-1", "-diff_base", path, path)
    assert "-compare" in stacktop.fails("-top", "-fail_above=1", path)


def test_a_check_does_not_pass_on_missing_data(stacktop, tmp_path):
    path, empty = cpu_profile(tmp_path / "a", {"a": 1}), cpu_profile(tmp_path / "b", {})
    for words, cause in [([path, "missing"], "missing"), ([empty], "has no samples"),
                         (["-sample_index=0", empty], "has no samples"),
                         (["-focus=typo", path], "the filters left no sample")]:
        assert cause in stacktop.fails("-compare", "-fail_above=2", "-diff_base", path, *words)
        stacktop("-compare", "-diff_base", path, *words)


@pytest.fixture
def compare_folded(stacktop, tmp_path):
    def run(before, after, status=0):
        for name, values in ("a", before), ("b", after):
            (tmp_path / name).write_text("".join(f"main;{f} {n}\n" for f, n in values.items()))
        return stacktop("-compare", "-fail_above=1", "-diff_base", tmp_path / "a", tmp_path / "b",
                        status=status).out
    return run


@pytest.mark.parametrize("period", [10_101_010, 524_288, 1000, 10])
def test_folded_stacks_times_a_period_are_judged_by_their_counts(compare_folded, period):
    rng = random.Random(2)
    before, same, worse = ({name: count * period for name, count in
                            {"slow": slow, **draw(rng, 3000 - slow)}.items()}
                           for slow in (300, 335, 450))
    assert "(3000 and 3000 samples, by the values' common divisor)" in compare_folded(before, same)
    assert " * slow\n" in compare_folded(before, worse, status=1)


def test_each_side_of_folded_stacks_may_have_its_own_period(compare_folded):
    before = {"a": 11 * 10**7, "b": 20 * 10**7, "c": 7 * 10**7}
    after = {"a": 131 * 10**6, "b": 190 * 10**6, "c": 70 * 10**6, "d": 10**6}
    assert "(38 and 392 samples" in compare_folded(before, after)


def test_round_counts_in_folded_stacks_are_still_counts(compare_folded):
    before = {"a": 300, "b": 900, "c": 600, "d": 500, "e": 400, "f": 200, "g": 100}
    assert "(3000 and 3200 samples)" in compare_folded(before, {**before, "a": 500}, status=1)


def test_large_uneven_weights_are_no_counts(compare_folded):
    before = {"a": 41_200_317, "b": 9_000_211}
    assert "Noise is not judged" in compare_folded(before, {**before, "a": 41_300_004})


def test_a_few_round_weights_are_no_counts(stacktop, tmp_path):
    (tmp_path / "old").write_text("a 200000000\nb 800000000\n")
    (tmp_path / "new").write_text("a 600000000\nb 400000000\n")
    done = stacktop("-compare", "-fail_above=5", "-diff_base=old", "new", status=1)
    assert "Noise is not judged" in done.out
