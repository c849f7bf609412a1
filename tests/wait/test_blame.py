"""-blame on profiles that name holders by labels alone."""
import random

from profiles import Profile


def threads(folder, *rows, duration=0):
    profile = Profile("thread/count", duration=duration)
    for stack, labels in rows:
        profile.sample(stack.split(";")[::-1], 1, labels=labels)
    return profile.save(folder / "threads.pb.gz")


def blamed(stacktop, path, *arguments):
    return set(stacktop("-folded", "-blame", *arguments, path).out.splitlines())


def test_ids_tell_threads_of_one_name_apart(stacktop):
    path = threads(stacktop.folder,
                   ("a", {"thread": "pool", "tid": 1, "holder": "pool", "holder_tid": 3}),
                   ("b", {"thread": "pool", "tid": 2}), ("c;d", {"thread": "pool", "tid": 3}))
    assert blamed(stacktop, path) == {"a;[held by pool];c;d 1", "b 1", "c;d 1"}
    assert blamed(stacktop, path, "-focus=a") == {"a;[held by pool];c;d 1"}


def test_a_name_gives_a_stack_only_if_it_is_one_threads(stacktop):
    path = threads(stacktop.folder, ("a", {"holder": "one"}), ("b", {"holder": "two"}),
                   ("c", {"holder": "gone"}), ("x", {"thread": "one"}),
                   ("y", {"thread": "two"}), ("z", {"thread": "two"}))
    assert blamed(stacktop, path, "-focus=held") == {
        "a;[held by one];x 1", "b;[held by two] 1", "c;[held by gone] 1"}


def test_a_sample_of_another_moment_is_not_the_holders_stack(stacktop):
    path = threads(stacktop.folder, ("a", {"holder": "one"}), ("x", {"thread": "one"}),
                   duration=10**9)
    assert blamed(stacktop, path) == {"a;[held by one] 1", "x 1"}


def test_a_profile_without_holders_gets_a_warning(stacktop):
    done = stacktop("-folded", "-blame", threads(stacktop.folder, ("a", {})))
    assert done.out == "a 1\n" and "no sample names the holder" in done.err


def test_any_graph_of_waits_gives_each_thread_its_chain(stacktop):
    rng = random.Random(7)
    for _ in range(20):
        holders = [rng.choice([None, *range(8)]) for _ in range(8)]
        path = threads(stacktop.folder, *(
            (f"f{i}", {"thread": f"t{i}", **({} if holder is None else {"holder": f"t{holder}"})})
            for i, holder in enumerate(holders)))
        expected = set()
        for at in range(8):
            seen, frames = set(), []
            while at is not None and at not in seen:
                seen.add(at)
                frames.append(f"f{at}")
                at = holders[at]
                frames += [] if at is None else [f"[held by t{at}]"]
            expected.add(";".join(frames) + " 1")
        assert blamed(stacktop, path) == expected
