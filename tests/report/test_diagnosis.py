"""The head of -stacks: which cycles of waits are deadlocks, and who holds what."""
import itertools
import random

import pytest
from hangs import deadlocks, groups
from profiles import Profile, field, varint
from terminal import Terminal

SECOND = 10**9


def add(profile, tid, value=1, holder=None, function=None, has_ids=True, **more):
    labels = {"thread": f"t{tid}", **({"tid": tid} if has_ids else {}), **more}
    if holder:
        labels = {"lock": f"lock{holder}", "holder": f"t{holder}", **labels,
                  **({"holder_tid": holder} if has_ids else {})}
    name = function or f"work{tid}"
    return profile.sample([[("pthread_mutex_lock", "", 0)], [(name, "a.c", tid)],
                           [("main", "a.c", 99)]], value, labels=labels)


def stacks(stacktop, profile, *flags):
    return stacktop("-stacks", *flags, "-", stdin=profile.encode()).out


def test_deadlocks_then_holders_then_groups_with_the_idle_last(stacktop):
    dump = Profile("thread/count")
    for tid in range(10, 19):
        add(dump, 10, function="rest", idle="true", pool=tid)
    for tid, holder in (3, 1), (4, 5), (6, 5), (5, None), (1, 2), (2, 1):
        add(dump, tid, holder=holder)
    out = stacks(stacktop, dump)
    assert out.split("\n\n")[1:3] == ["""\
Deadlock of 2 threads:
  t1 (tid 1) waits for lock2, held by t2 (tid 2)
      in work1  a.c:1, from main  a.c:99
  t2 (tid 2) waits for lock1, held by t1 (tid 1)
      in work2  a.c:2, from main  a.c:99""", """\
Holders:
  2 threads wait for lock5, held by t5 (tid 5)
      in work5  a.c:5, from main  a.c:99
  1 thread waits for lock1, held by t1 (tid 1)
      in work1  a.c:1, from main  a.c:99"""]
    assert [group.split()[3] for group in groups(out)] == [
        "work1", "work2", "work3", "work4", "work6", "work5", "rest"]
    assert groups(out)[-1].startswith("9 (60.00%) in rest  a.c:10, idle\n")
    assert "  waits for: lock5; held by t5\n" in groups(out)[3]


@pytest.mark.parametrize("seed, has_ids", itertools.product(range(5), [True, False]))
def test_one_dump_has_just_the_cycles_of_its_waits(stacktop, seed, has_ids):
    chance, dump = random.Random(seed), Profile("thread/count")
    holders = {tid: chance.choice([None, *range(1, 9)]) for tid in range(1, 9)}
    for tid, holder in holders.items():
        add(dump, tid, holder=holder, has_ids=has_ids)
    expected = set()
    for tid in holders:
        path = [tid]
        while holders[path[-1]] not in (None, *path):
            path.append(holders[path[-1]])
        if holders[path[-1]] == tid and len(path) > 1:
            expected.add(frozenset(f"t{member}" for member in path))
    assert {frozenset(step[0] for step in cycle)
            for cycle in deadlocks(stacks(stacktop, dump))} == expected


@pytest.mark.parametrize("flags", [[], ["-tagfocus=holder=."]])
def test_waits_from_two_dumps_make_no_cycle(stacktop, flags):
    both = Profile("thread/count")
    for tid, holder in (1, 2), (2, None), (1, None), (2, 1):
        add(both, tid, holder=holder)
    assert not deadlocks(stacks(stacktop, both, *flags))


def test_a_deadlock_that_one_of_several_dumps_has_marked_stays_one(stacktop):
    both = Profile("thread/count")
    for tid, holder in (1, 2), (2, 1):
        add(add(both, tid, 5), tid, holder=holder, deadlock="waits")
    assert len(deadlocks(stacks(stacktop, both))) == 1


@pytest.mark.parametrize("kind, waited, count", [("wall", 9, 1), ("wall", 5, 0), ("delay", 10, 0)])
def test_without_times_a_cycle_must_fill_half_of_a_recording(stacktop, kind, waited, count):
    recording = Profile(f"{kind}/nanoseconds", period=(f"{kind}/nanoseconds", SECOND // 100))
    for tid, holder in (1, 2), (2, 1):
        add(add(recording, tid, (10 - waited) * SECOND), tid, waited * SECOND, holder)
    out = stacks(stacktop, recording)
    assert len(deadlocks(out)) == count and ", 1 thread\n" in out
    assert count or f"  1 thread waited {waited}s for lock2, held by t2 (tid 2)\n  1 " in out


@pytest.mark.parametrize("env", [{}, {"NO_COLOR": "1"}])
def test_colour_on_a_terminal_does_not_let_a_name_steer_it(stacktop, tmp_path, env):
    add(Profile("thread/count"), 1, holder=1, lock="\033[31m", deadlock="waits").save(
        tmp_path / "dump")
    with Terminal(stacktop, "-stacks", "dump", env={"PAGER": "cat", **env}) as terminal:
        shown = terminal.expect("a.c:99")
    assert "\\x1b[31m" in shown and "\033[31m" not in shown
    assert "\033" not in shown if env else "\033[1;31mDeadlock of 1 thread:\033[m" in shown


def test_threads_at_a_lock_come_before_larger_groups_and_joins_after_locks(stacktop):
    dump = Profile("thread/count")
    for tid in range(10, 15):
        add(dump, 10, function="rest", pool=tid)
    for tid, holder, lock in (1, 4, "pthread_join"), (2, 4, "pthread_join"), (3, 4, "ledger"):
        add(dump, tid, holder=holder, lock=lock)
    out = stacks(stacktop, add(dump, 4))
    assert [line.strip() for line in out.split("\n\n")[1].splitlines()[1::2]] == [
        "1 thread waits for ledger, held by t4 (tid 4)",
        "2 threads wait for pthread_join, held by t4 (tid 4)"]
    assert [group.split()[3] for group in groups(out)] == [
        "work3", "work4", "rest", "work1", "work2"]


def test_a_crash_comes_before_the_diagnosis(stacktop):
    dump = add(add(add(Profile("thread/count"), 1, holder=2), 2), 3, crash="SIGSEGV")
    crash, holders = stacks(stacktop, dump).split("\n\n")[1:3]
    assert "in work3" in crash and "crash: SIGSEGV" in crash and holders.startswith("Holders:")


@pytest.mark.parametrize("flags", [[], ["-blame"]])
@pytest.mark.parametrize("slow, place", [(4, ["      in flush  a.c:7, from main  a.c:99"]),
                                         (3, ["      mostly in flush  a.c:7, from main  a.c:99"]),
                                         (2, [])])
def test_a_recording_has_a_row_for_a_pool_with_its_usual_place(stacktop, flags, slow, place):
    recording = Profile("wall/nanoseconds", duration=60 * SECOND)
    for tid in 1, 2, 3, 4:
        holder = tid % 4 + 1
        stack = [[("flush", "a.c", 7) if tid <= slow else ("add", "a.c", 8)],
                 [("main", "a.c", 99)], f"[held by t{holder}]"]
        ids = b"".join(varint(recording.frame(frame)) for frame in stack)
        recording.parts.append(field(21365, field(1, tid) + field(2, ids)))
        add(recording, tid, 50 * SECOND)
        add(recording, tid, SECOND, holder, lock="ledger", **{"stacktop::holder_stack": tid})
    assert stacks(stacktop, recording, *flags).split("\n\n")[1].splitlines() == [
        "Holders:", "  4 threads waited 4s for ledger, held by t2 (tid 2) and 3 others", *place]
