"""Laws that hold for any profile, tried on seeded random ones."""
import collections
import random
import re

import pytest

from engine_profiles import random_profile
from profiles import decode

pytestmark = pytest.mark.parametrize("seed", range(8))


@pytest.fixture
def rng(seed):
    return random.Random(seed)


@pytest.fixture
def make(rng, tmp_path):
    return lambda name="profile": random_profile(rng).save(tmp_path / name)


def totals(data):
    """The sum of each sample type for each stack and set of labels, unless it is zero."""
    sums = collections.Counter()
    for sample in decode(data).samples:
        for column, value in enumerate(sample.values):
            sums[sample.frames, frozenset(sample.labels.items()), column] += value
    return {key: value for key, value in sums.items() if value}


def add(*terms):
    sums = collections.Counter()
    for term in terms:
        sums.update(term)
    return {key: value for key, value in sums.items() if value}


def test_writing_then_reading_gives_the_same_profile(stacktop, make):
    path = make()
    written = stacktop("-proto", path).stdout
    assert totals(written) == totals(path.read_bytes())
    assert stacktop("-raw", "-", stdin=written).out == stacktop("-raw", path).out
    assert stacktop("-proto", "-", stdin=written).stdout == written


def test_merging_in_any_grouping_gives_the_same_totals(stacktop, make, rng, tmp_path):
    paths = [make(f"part{i}") for i in range(7)]
    expected = add(*(totals(path.read_bytes()) for path in paths))
    assert totals(stacktop("-proto", *paths).stdout) == expected
    while len(paths) > 1:
        rng.shuffle(paths)
        count, merged = rng.randint(2, 3), tmp_path / f"merged{len(paths)}"
        stacktop("-proto", f"-output={merged}", *paths[:count])
        paths[:count] = [merged]
    assert totals(paths[0].read_bytes()) == expected


def test_a_profile_minus_itself_is_empty(stacktop, make):
    path = make()
    assert decode(stacktop("-proto", f"-base={path}", path).stdout).samples == []
    assert stacktop("-top", f"-diff_base={path}", path).out.endswith("cum%\n")


def test_subtracting_undoes_merging(stacktop, make):
    first, second = make("first"), make("second")
    rest = stacktop("-proto", f"-base={second}", first, second).stdout
    assert totals(rest) == totals(first.read_bytes())


@pytest.mark.parametrize("keep, drop", [("-focus=T|größe", "-ignore=T|größe"),
                                        ("-tagfocus=k=u", "-tagignore=k=u")])
def test_a_filter_and_its_opposite_make_the_whole(stacktop, make, keep, drop):
    path = make()
    halves = [totals(stacktop("-proto", flag, path).stdout) for flag in (keep, drop)]
    assert add(*halves) == totals(path.read_bytes())
    assert not halves[0].keys() & halves[1].keys()


def test_top_counts_each_function_once_per_sample(stacktop, make):
    path = make()
    flat, cum = collections.Counter(), collections.Counter()
    for frames, (count, _), _ in decode(path.read_bytes()).samples:
        flat[frames[0].name] += count
        cum.update(dict.fromkeys((frame.name for frame in frames), count))
    report = stacktop("-top", "-trim=false", "-sample_index=samples", path).out
    rows = re.findall(r"^ +(\d+) +\S+% +\S+% +(\d+) +\S+%  (.*?)(?: \(\S*inline\))?$", report, re.M)
    assert {name: (int(a), int(b)) for a, b, name in rows} == {n: (flat[n], cum[n]) for n in cum}


def test_folded_stacks_hold_every_sample(stacktop, make):
    path = make()
    sums = collections.Counter()
    for frames, (_, nanoseconds), _ in decode(path.read_bytes()).samples:
        sums[";".join(frame.name for frame in reversed(frames))] += nanoseconds
    assert stacktop("-folded", path).out.splitlines() == \
        sorted(f"{stack} {value}" for stack, value in sums.items())


def test_damage_gives_a_report_or_an_error(stacktop, rng):
    whole = random_profile(rng, size=5).encode()
    for _ in range(10):
        data = bytearray(whole)
        for _ in range(rng.randint(1, 3)):
            data[rng.randrange(len(data))] = rng.choice([0, 1, 2, 8, 0x7f, 0x80, 0xff])
        (stacktop.folder / "damaged").write_bytes(data)
        report = rng.choice(["-top", "-dot", "-raw", "-tags", "-traces", "-callgrind", "-proto"])
        process = stacktop.start(report, f"-output={stacktop.folder / 'out'}", "damaged")
        assert process.wait(60) in (0, 2), data.hex()
