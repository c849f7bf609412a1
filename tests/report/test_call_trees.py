"""-topdown and -bottomup."""
import collections
import random

import pytest
from profiles import Profile


def rows(text):
    """(total, self, indented name) for each row."""
    return [(int(line[:10]), int(line[18:28]), line[30:])
            for line in text.splitlines() if line[:10].strip().lstrip("-").isdigit()]


@pytest.fixture
def server(tmp_path):
    profile = Profile()
    for thread, tid, stack, count in [
        ("worker-1", 11, ["wait", "loop", "start"], 40),
        ("worker-2", 12, ["parse", "loop", "start"], 30),
        ("worker-2", 12, ["loop", "start"], 5),
        ("timer-7", 13, ["wait", "tick", "start"], 20),
    ]:
        profile.sample(stack, count, labels={"thread": thread, "tid": tid})
    return profile.save(tmp_path / "server.pb.gz")


def test_a_pool_is_one_tree_and_a_pool_of_one_keeps_its_name(stacktop, server):
    assert rows(stacktop("-topdown", server).out) == [
        (75, 0, "worker-* (2 threads)"),
        (75, 0, "  start"),
        (75, 5, "    loop"),
        (40, 40, "      wait"),
        (30, 30, "      parse"),
        (20, 0, "timer-7"),
        (20, 0, "  start"),
        (20, 0, "    tick"),
        (20, 20, "      wait"),
    ]


def test_percentages_are_of_the_thread(stacktop, server):
    assert "        40 53.33%         40        wait\n" in stacktop("-topdown", server).out


def test_threads_can_be_kept_apart(stacktop, server):
    found = rows(stacktop("-topdown", "-split_threads", server).out)
    assert [(total, name) for total, _, name in found if not name.startswith(" ")] == [
        (40, "worker-1 (tid 11)"), (35, "worker-2 (tid 12)"), (20, "timer-7 (tid 13)")]


def test_bottomup_leads_from_leaves_to_callers(stacktop, server):
    assert rows(stacktop("-bottomup", "-taghide=thread", "-focus=wait", server).out) == [
        (60, 0, "(all)"),
        (60, 60, "  wait"),
        (40, 0, "    loop"),
        (40, 0, "      start"),
        (20, 0, "    tick"),
        (20, 0, "      start"),
    ]


@pytest.mark.parametrize("limit", ["-nodefraction=0.45", "-nodecount=3"])
def test_trimming_is_stated(stacktop, server, limit):
    text = stacktop("-topdown", limit, server).out
    assert "parse" not in text and "Left out 1 lighter branch;" in text
    assert "tick" in text


def test_a_very_deep_stack_gives_output_of_linear_size(stacktop, tmp_path):
    path = Profile().sample(["f"] * 20000, 1).save(tmp_path / "deep.pb.gz")
    text = stacktop("-topdown", path).out
    assert "20000: f" in text and len(text) < 20000 * 300


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("report", ["-topdown", "-bottomup"])
def test_each_row_is_the_sum_of_the_paths_that_start_with_it(stacktop, tmp_path, seed, report):
    rng, profile, expected = random.Random(seed), Profile(), collections.Counter()
    stacks = [[]]
    for _ in range(150):
        stack = [[(rng.choice("abcd"), "", 0) for _ in range(rng.choice([1, 1, 2, 6]))]
                 for _ in range(rng.randint(1, 4))]
        if seed % 2:  # Long paths with much in common.
            start = rng.choice([old for old in stacks if sum(map(len, old)) < 36][-20:])
            stack = stack + start if report == "-topdown" else start + stack
        stacks.append(stack)
        value = rng.randint(1, 9)
        profile.sample(stack, value)
        path = [name for frame in stack for name, _, _ in frame]
        path = path[::-1] if report == "-topdown" else path
        for depth in range(1, len(path) + 1):
            expected[tuple(path[:depth])] += value

    found, path = {}, []
    text = stacktop(report, "-trim=false", profile.save(tmp_path / "random.pb.gz")).out
    for total, _, name in rows(text)[1:]:
        path[(len(name) - len(name.lstrip())) // 2 - 1:] = name.split()[:1]
        found[tuple(path)] = total
    assert found == expected


def test_drop_negative_leaves_what_grew(stacktop, tmp_path):
    before = Profile().sample(["shrank"], 9).sample(["grew"], 1).save(tmp_path / "before")
    after = Profile().sample(["shrank"], 4).sample(["grew"], 3).save(tmp_path / "after")
    text = stacktop("-topdown", "-drop_negative", "-diff_base", before, after).out
    assert rows(text) == [(-3, 0, "(all)"), (2, 2, "  grew")]


def test_the_threads_named_after_two_builds_share_a_tree(stacktop, tmp_path):
    for program, count in ("old", 30), ("new", 10):
        profile = Profile()
        profile.sample(["parse"], count, labels={"thread": program, "process": program})
        profile.sample(["tick"], count // 10, labels={"thread": "timer", "process": program})
        profile.save(tmp_path / program)
    assert rows(stacktop("-topdown", "-diff_base=old", "new").out) == [
        (-20, 0, "old -> new"), (-20, -20, "  parse"),
        (-2, 0, "timer"), (-2, -2, "  tick")]
    out = stacktop("-topdown", "-drop_negative", "-diff_base=old", "new").out
    assert "Left out 1 lighter or shrunken branch\n" in out
