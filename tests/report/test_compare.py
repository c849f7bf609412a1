"""-compare and -fail_above."""
import collections
import math
import random
import re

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
Before: 4400ms, after: 5470ms, change: +1070ms (+24.32%) *
* marks the 2 of 4 changes that exceed sampling noise (440 and 547 samples)
Smallest change that could show: +725ms (+16.48%) in the total, +735ms (+24.50%) in parse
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


def poisson(rng, mean):
    count, clock = 0, rng.expovariate(1)
    while clock < mean:
        count, clock = count + 1, clock + rng.expovariate(1)
    return count


def test_growth_that_is_spread_thin_fails_by_its_total(compare):
    done = compare(dict.fromkeys(FUNCTIONS, 2), dict.fromkeys(FUNCTIONS, 3), "-fail_above=2",
                   status=1)
    assert "the total grew by 50.00%" in done.err and "the 0 of 150 changes" in done.out


def test_a_caller_that_grew_fails_though_the_total_stays(stacktop):
    for name, (parse, draw) in {"a": (2, 4), "b": (4, 2)}.items():
        profile = Profile("samples/count", "cpu/nanoseconds", period=("cpu/nanoseconds", 10))
        for leaf in FUNCTIONS:
            profile.sample([leaf, "parse"], parse, parse * 10)
            profile.sample([leaf, "draw"], draw, draw * 10)
        profile.save(stacktop.folder / name)
    done = stacktop("-compare", "-fail_above=2", "-diff_base=a", "b", status=1)
    assert done.err == ("Above -fail_above=2: parse with all that it calls grew by 33.33% of the "
                        "base's total\n")


def test_the_smallest_change_that_could_show_is_where_marks_begin(compare):
    out = compare({"a": 1000}, {"a": 1000}, "-sample_index=samples").out
    least = int(re.search(r"could show: \+(\d+) .* in the total", out)[1])
    compare({"a": 1000}, {"a": 1000 + least}, "-fail_above=0", status=1)
    compare({"a": 1000}, {"a": 1000 + least - 1}, "-fail_above=0")


def heap_profile(path, rng, sites, period=512 * 1024):
    """Samples each site's (size, objects) as Go does."""
    profile = Profile("inuse_objects/count", "inuse_space/bytes", period=("space/bytes", period))
    for number, (size, objects) in enumerate(sites):
        chance = -math.expm1(-size / period)
        seen = poisson(rng, objects * chance) if chance < 0.99 else objects
        profile.sample([f"f{number}"], int(seen / chance), int(seen * size / chance))
    return profile.save(path)


@pytest.mark.parametrize("column", ["inuse_space", "inuse_objects"])
def test_a_heap_is_judged_by_its_period_and_sizes(stacktop, tmp_path, column):
    rng, sites = random.Random(3), [(64, 400_000), (1024, 8000), (32768, 100), (16, 100_000)]

    def is_marked(after):
        base, source = (heap_profile(tmp_path / name, rng, shape)
                        for name, shape in (("a", sites), ("b", after)))
        out = stacktop("-compare", "-sample_index", column, "-diff_base", base, source).out
        return " * f" in out
    assert sum(is_marked(sites) for _ in range(40)) <= 2
    assert all(is_marked([(64, 1_200_000), *sites[1:]]) for _ in range(10))


def test_large_objects_have_no_sampling_noise(stacktop, tmp_path):
    for name, count in ("a", 2), ("b", 3):
        heap_profile(tmp_path / name, None, [(64 << 20, count)])
    assert "f0 grew by 50" in stacktop("-compare", "-fail_above=2", "-diff_base=a", "b",
                                       status=1).err


def save_runs(folder, runs, kind="wall"):
    folder.mkdir()
    for number, counts in enumerate(runs):
        profile = Profile("samples/count", f"{kind}/nanoseconds",
                          period=(f"{kind}/nanoseconds", 10**7))
        for name, count in counts.items():
            profile.sample([name], count, count * 10**7)
        profile.save(folder / str(number))


@pytest.mark.parametrize("kind", ["wall", "cpu"])
@pytest.mark.parametrize("flags", [[], ["-taghide=."], ["-normalize"]])
def test_several_runs_are_judged_by_their_spread(stacktop, tmp_path, kind, flags):
    for name, waits, work in [("old", [9000, 11000, 10000, 9500, 10500], 1000),
                              ("same", [11000, 9900, 10600], 1000),
                              ("slow", [11000, 9900, 10600], 2000)]:
        save_runs(tmp_path / name, [{"idle": wait, "work": work} for wait in waits], kind)
    words = "-compare", "-fail_above=2", *flags
    out = stacktop(*words, "-diff_base=old", "same").out
    assert "Before: 110" in out and "means of 5 and 3 runs" in out and "the 0 of 2" in out
    assert out == stacktop(*words, *(f"-diff_base=old/{n}" for n in range(5)),
                           *(f"same/{n}" for n in range(3))).out
    assert "work grew by" in stacktop(*words, "-diff_base=old", "slow", status=1).err


def test_a_run_that_cannot_be_read_is_not_one_that_took_nothing(stacktop, tmp_path):
    save_runs(tmp_path / "old", [{"work": count} for count in (500, 510, 490, 500)])
    (tmp_path / "old/0").write_bytes(b"")
    out = stacktop("-compare", "-diff_base=old", "old/1", "old/2").out
    assert "Before: 5s, after: 5s" in out and "means of 3 and 2 runs" in out


def test_runs_that_agree_by_luck_mark_nothing(stacktop, tmp_path):
    save_runs(tmp_path / "old", [{"work": 500}] * 3)
    save_runs(tmp_path / "new", [{"work": 500, "rare": 1}] * 3)
    assert "the 0 of 2" in stacktop("-compare", "-fail_above=0", "-diff_base=old", "new").out


def test_one_wall_recording_a_side_marks_nothing(stacktop, tmp_path):
    save_runs(tmp_path / "runs", [{"idle": 9000}, {"idle": 10000}])
    done = stacktop("-compare", "-fail_above=20", "-diff_base=runs/0", "runs/1")
    assert "*" not in done.out and "several runs a side" in done.out and "size alone" in done.err


@pytest.mark.parametrize("period", [1, 10_000_000])
def test_folded_stacks_do_not_say_how_many_samples_they_hold(stacktop, tmp_path, period):
    for name, first in ("old", 301), ("new", 907):
        (tmp_path / name).write_text(f"a {first * period}\nb {811 * period}\nc {13 * period}\n")
    done = stacktop("-compare", "-fail_above=5", "-diff_base=old", "new", status=1)
    assert "Noise is not judged" in done.out and "*" not in done.out


@pytest.mark.parametrize("flag", ["-base", "-diff_base"])
def test_every_base_counts(stacktop, tmp_path, flag):
    for name, count in ("a", 10), ("b", 20), ("c", 100):
        cpu_profile(tmp_path / name, {"f": count})
    done = stacktop("-folded", "-sample_index=samples", f"{flag}=a", f"{flag}=b", "c")
    assert (done.out, done.err) == ("main;f 70\n", "")
