"""What real programs wait on, and who holds it."""
import gzip
import os
import re
import sys
from collections import Counter
from pathlib import Path

import pytest
from native import tool
from recording import CAN_RECORD, record, recording_of, wait_for_work, wait_until
from runtimes import record_until, samples_of, versions

pytestmark = CAN_RECORD
FIXTURES = Path(__file__).resolve().parent.parent / "fixtures/wait"
ADDRESS = "0x[0-9a-f]+"
HELD = {
    "pipe": r"pipe:\[\d+\]",
    "waitpid": "waitpid",
    **{name: f"/.*/{name}.lock" for name in ("flock", "fcntl", "ofd")},
    **dict.fromkeys(["shared", "recursive", "checked", "adaptive", "robust", "inherit", "timed",
                     "writer"], ADDRESS),
    "std": "shop::orders",
    "reader": "shop::prices",
    "join": "pthread_join",
}
UNHELD = {"selfpipe": r"pipe:\[\d+\]", "condition": "shop::arrivals",
          **dict.fromkeys(["readers", "lookalike", "orphan"], ADDRESS)}


@pytest.fixture(scope="session")
def convoy(tmp_path_factory):
    path = tmp_path_factory.mktemp("built") / "convoy"
    tool("g++", "-O1", "-std=c++17", "-pthread", FIXTURES / "convoy.cc", "-o", path)
    return path


def blamed(stacktop, *arguments, source="out.pb.gz"):
    """The weight of each stack, by the fixtures' own frames and the holders' names."""
    stacks = Counter()
    for line in stacktop("-folded", "-blame", *arguments, source).out.splitlines():
        stack, value = line.rsplit(" ", 1)
        found = re.findall(r"\[held by [^]]*\]|own_?[A-Za-z]+", stack)
        stacks[";".join(re.sub("^own_?", "", name).lower() for name in found)] += int(value)
    return stacks


def blamed_for(stacktop, name, **keywords):
    return set(blamed(stacktop, f"-tagfocus=thread=^wait-{name}$", "-tagignore=state=running",
                      "-focus=own_?[wW]ait", **keywords))


def record_waiting(stacktop, names, *arguments):
    """Until a recording in which each of these waiters is in one wait from start to end."""
    def is_settled(profile):
        found = [samples_of(profile, thread=f"wait-{name}") for name in names]
        return all(samples and all("lock" in sample.labels for sample in samples) and
                   len({sample.labels["lock"] for sample in samples}) == 1 for samples in found)
    return record_until(stacktop, is_settled, *arguments)


def labels_of(profile, thread):
    return max(samples_of(profile, thread=thread), key=lambda sample: sample.values[1]).labels


def assert_holders(stacktop, profile, held, unheld):
    for name, lock in {**held, **unheld}.items():
        labels = labels_of(profile, f"wait-{name}")
        assert re.fullmatch(lock, labels["lock"]), name
        if name in unheld:
            assert blamed_for(stacktop, name) == {"wait"}, name
            continue
        assert labels.get("holder") == f"keep-{name}"
        assert labels["holder_tid"] == labels_of(profile, f"keep-{name}")["tid"]
        assert f"wait;[held by keep-{name}];keep" in blamed_for(stacktop, name)


@pytest.mark.parametrize("is_contained", [False, True])
def test_each_kind_of_native_wait(stacktop, start, convoy, is_contained):
    user = [] if os.geteuid() == 0 else ["--map-root-user"]
    before = ["unshare", *user, "--pid", "--fork"] if is_contained else []
    names = [*HELD, *UNHELD, "chain", "cycle"]
    subject = start(*before, convoy, *names, cwd=stacktop.folder)
    profile = record_waiting(stacktop, names, "-children", f"-pid={subject.pid}")
    assert_holders(stacktop, profile, HELD, UNHELD)
    assert "wait;[held by relay-chain];relay;[held by keep-chain];keep" in blamed_for(
        stacktop, "chain")
    assert "wait;[held by keep-cycle];relay;[held by wait-cycle]" in blamed_for(stacktop, "cycle")


def test_a_holder_that_is_not_recorded_has_only_a_name(stacktop, start, convoy):
    subject = start(convoy, "flock", cwd=stacktop.folder)
    record_waiting(stacktop, ["flock"], f"-pid={subject.pid}")
    assert blamed_for(stacktop, "flock") == {"wait;[held by keep-flock]"}


def test_a_snapshot_is_blamed_like_a_recording(stacktop, start, convoy):
    subject = start(convoy, "chain")
    wait_until(lambda: blamed_for(stacktop, "chain", source=f"pid:{subject.pid}/now") == {
        "wait;[held by relay-chain];relay;[held by keep-chain];keep"})


def test_every_report_and_the_shell_can_blame(stacktop, start, convoy):
    record_waiting(stacktop, ["std"], f"-pid={start(convoy, 'std').pid}")
    for report in ("top tree peek=own_keep topdown bottomup stacks slowest=own_keep traces raw "
                   "flamegraph dot proto topproto callgrind folded speedscope perfetto json "
                   "csv").split():
        out = stacktop(f"-{report}", "-blame", "-tagfocus=thread=wait-std", "out.pb.gz").stdout
        assert b"own_keep" in (gzip.decompress(out) if "proto" in report else out), report
    script = b"tagfocus=thread=wait-std\ntop\nblame\ntop 50\n"
    plain, with_blame = stacktop("out.pb.gz", stdin=script).out.split("blame=true")
    assert "own_keep" not in plain and "own_keep" in with_blame


def test_a_snapshot_blames_no_thread_that_has_let_go(stacktop, start, convoy):
    subject, stacks = start(convoy, "napping"), Counter()

    def look():
        stacks.update(blamed(stacktop, "-symbolize=fastlocal", "-tagfocus=lock=shop::turns",
                             source=f"pid:{subject.pid}/now"))
        return stacks["[held by turn-napping];locked"]
    for _ in range(20):
        look()
    wait_until(look)
    assert not any("unlocked" in stack for stack in stacks), stacks


def test_holders_survive_copies_filters_and_merges(stacktop, start, convoy):
    for name in "std", "reader":
        record_waiting(stacktop, [name], f"-pid={start(convoy, name).pid}")
        stacktop("-proto", "-focus=own_wait", "-tagshow=thread", f"-output={name}.pb.gz",
                 "out.pb.gz")
    stacktop("-proto", "-output=both.pb.gz", "std.pb.gz", "reader.pb.gz")
    expected = {f"wait;[held by keep-{name}];keep" for name in ("std", "reader")}
    stacks = blamed(stacktop, source="both.pb.gz")
    assert expected <= set(stacks)
    plain = stacktop("-folded", "both.pb.gz").out
    assert "own_keep" not in plain and "stacktop::" not in stacktop("-tags", "both.pb.gz").out
    assert sum(stacks.values()) == sum(int(line.split()[-1]) for line in plain.splitlines())

    stacktop("-proto", "-blame", "-output=blamed.pb.gz", "both.pb.gz")
    assert blamed(stacktop, source="blamed.pb.gz") == stacks
    assert "wait;[held by keep-reader];keep" in blamed(stacktop, "-time_range=0.1s..0.2s")


@pytest.mark.parametrize("turns", ["brief", "long"])
def test_code_that_holds_no_lock_is_not_blamed(stacktop, start, convoy, either_way, turns):
    subject = start(convoy, turns)
    with recording_of(stacktop, subject.pid):
        wait_for_work(subject.pid, "turn", 0.15)
    stacks = blamed(stacktop, "-tagfocus=lock=shop::turns")
    locked, unlocked = (stacks[f"[held by turn-{turns}];{name}"] for name in ("locked", "unlocked"))
    assert locked > 0 and unlocked < 0.03 * locked, stacks


def test_holders_outlast_the_forgetting_of_old_time(stacktop, start, convoy):
    subject = start(convoy, "std", "fresh")
    record(stacktop, "-hz=1000", "-seconds=1", "-last=300ms", f"-pid={subject.pid}")
    assert "wait;[held by keep-std];keep" in blamed_for(stacktop, "std")


def test_locks_that_come_and_go_are_not_all_named(stacktop, start, convoy):
    subject = start(convoy, "fresh")
    profile = record_until(stacktop, lambda profile: samples_of(profile, lock="(other)"),
                           "-hz=500", f"-pid={subject.pid}")
    assert len({sample.labels.get("lock") for sample in profile.samples} - {None}) == 257


@pytest.mark.parametrize("java", versions("openjdk", "java", "java"))
def test_java(stacktop, start, java):
    tool("javac", "-J-XX:TieredStopAtLevel=1", "--release", "11", "-d", stacktop.folder,
         FIXTURES / "Convoy.java")
    subject = start(java, "-XX:-UsePerfData", "-Xmx64m", "-cp", stacktop.folder, "Convoy")
    held = {"thin": r"Convoy\$Orders", "inflated": r"Convoy\$Orders",
            "reentrant": r"java\.util\.concurrent\.locks\.ReentrantLock\$NonfairSync",
            "reader": r".*ReentrantReadWriteLock\$NonfairSync"}
    unheld = {"semaphore": r".*Semaphore\$NonfairSync"}

    def all_wait(profile):
        return all(samples_of(profile, thread=f"wait-{name}", state="blocked")
                   for name in [*held, *unheld])
    record_until(stacktop, all_wait, f"-pid={subject.pid}")
    profile = record(stacktop, "-seconds=0.3", f"-pid={subject.pid}").profile
    assert_holders(stacktop, profile, held, unheld)


@pytest.mark.parametrize("python", versions("python", "python3", sys.executable))
def test_the_gil(stacktop, start, python):
    subject = start(python, FIXTURES / "convoy.py")
    record_until(stacktop, lambda _: blamed(stacktop)["wait;[held by keep-gil];keep"] > 2e7,
                 f"-pid={subject.pid}")
    assert not blamed(stacktop, "-tagfocus=lock=GIL")["wait;[held by keep-gil];wait"]
