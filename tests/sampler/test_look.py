"""pid:N/now, and the same of a core: deadlocks in each language, and what is none."""
import re
import sys

import pytest
from hangs import HANGS, deadlocks, gcore, groups, line_of, look_until, stacks_until
from native import tool
from profiles import decode
from recording import CAN_RECORD, names, record, thread_files

pytestmark = CAN_RECORD
GUILTY = "take_both  " + line_of("till.cc", "The guilty line")


def look(stacktop, source, *flags):
    return decode(stacktop("-proto", *flags, source).stdout)


def test_every_thread_counts_once_with_its_whole_stack(stacktop, till, start, either_way):
    subject = start(till, "spin", "condition")
    look_until(stacktop, subject, "2 running", " in spin ", "2 (33.33%) in await_work")
    profile = look(stacktop, f"pid:{subject.pid}/now")
    assert profile.types == ["thread/count"]
    assert sorted(sample.labels["tid"] for sample in profile.samples) == sorted(
        int(stat.split()[0]) for stat in thread_files(subject.pid, "stat"))
    assert all(list(sample.values) == [1] and "[incomplete]" not in names(sample)
               for sample in profile.samples)
    assert [(sample.labels["state"], names(sample)[0]) for sample in profile.samples
            if sample.labels["thread"] == "spinner"] == 2 * [("running", "spin")]


def test_a_look_wakes_no_sleeper(stacktop, till, start):
    subject = start(till, "deadlock", "condition")
    look_until(stacktop, subject, "Deadlock", "States: 6 blocked", "2 (33.33%) in await_work")
    before = thread_files(subject.pid, "schedstat")
    stacktop("-stacks", f"pid:{subject.pid}/now")
    assert thread_files(subject.pid, "schedstat") == before


def test_a_deadlock_and_a_convoy_in_cpp(stacktop, till, start, tmp_path):
    subject = start(till, "deadlock", "convoy", "condition", "twice")
    out = look_until(stacktop, subject, "Deadlock of 2", "Deadlock of 1", "3 threads wait")
    twice = "take_twice  " + line_of("till.cc", "void take_twice")
    assert deadlocks(out) == [
        [("buyer", "stock", "seller", GUILTY), ("seller", "orders", "buyer", GUILTY)],
        [("clerk", "ledger", "itself", twice)]]
    holder = (f"Holders:\n  3 threads wait for prices, held by till (tid {subject.pid})\n"
              f"      in main  {line_of('till.cc', 'pause()')}\n\n")
    assert holder in out
    assert ["  deadlock\n" in group for group in groups(out)[:4]] == [True, True, True, False]

    dead = stacktop("-stacks", gcore(subject, tmp_path))
    assert dead.err == "" and "crash:" not in dead.out
    for tid, name in re.findall(r"(?m)^(\d+) \((.*)\)", "".join(thread_files(subject.pid, "stat"))):
        dead.out = re.sub(rf"thread {tid}\b", f"{name} (tid {tid})", dead.out)
    assert sorted(deadlocks(dead.out)) == deadlocks(out) and holder in dead.out

    record(stacktop, "-seconds=1.5", f"-pid={subject.pid}")
    out = stacktop("-stacks", "out.pb.gz").out
    assert sorted(deadlocks(out)) == sorted(deadlocks(dead.out))
    assert re.search(r" in look_up  till.cc:\d+, 3 threads\n", out)
    assert re.search(r"  3 threads waited [\d.]+m?s for prices, held by till", out)
    assert sorted(deadlocks(stacktop("-stacks", "-blame", "out.pb.gz").out)) == sorted(
        deadlocks(out))


def test_in_a_recording_a_cycle_counts_once_it_has_lasted(stacktop, till, start):
    record(stacktop, "-seconds=3.5", f"-pid={start(till, 'late').pid}")
    assert len(deadlocks(stacktop("-stacks", "out.pb.gz").out)) == 1
    out = stacktop("-stacks", "-time_range=3.2s..", "out.pb.gz").out
    assert "held by seller" in out and not deadlocks(out)


def test_a_deadlock_and_a_convoy_in_java(stacktop, start, tmp_path):
    tool("javac", "-J-XX:TieredStopAtLevel=1", "-d", tmp_path, HANGS / "Till.java")
    subject = start("java", "-XX:-UsePerfData", "-XX:+UseSerialGC", "-Xmx16m", "-Xint",
                    "-XX:CompressedClassSpaceSize=8m", "-XX:ReservedCodeCacheSize=8m", "-Xss256k",
                    "-cp", tmp_path, "Till", env={"MALLOC_ARENA_MAX": "1"})
    live = look_until(stacktop, subject, "Deadlock", "3 threads wait")
    (tmp_path / "dump").write_text(tool("jstack", "-J-XX:TieredStopAtLevel=1", "-l", subject.pid))
    for out in live, *(stacktop("-stacks", source).out
                       for source in (gcore(subject, tmp_path), "dump")):
        (tmp_path / f"core.{subject.pid}").unlink(missing_ok=True)  # It is large.
        [[buyer, seller]] = deadlocks(out)
        assert buyer[::2] == ("buyer", "seller") and seller[::2] == ("seller", "buyer")
        assert "ReentrantLock" in buyer[1] and "Till$Orders" in seller[1]
        assert buyer[3] == "Till.buy  " + line_of("Till.java", "            stock.lock()")
        assert seller[3] == "Till.sell  " + line_of("Till.java", "stock.unlock()")
        assert re.search(r"Holders:\n  3 threads wait for .*Class.*, held by main .*\n"
                         rf"      in Till.main  {line_of('Till.java', 'pool.wait')}\n", out)
        is_idle = [group.splitlines()[0].endswith(", idle") for group in groups(out)]
        assert is_idle == sorted(is_idle) and "getTask" in groups(out)[is_idle.index(True)]


def test_a_deadlock_and_a_convoy_in_python(stacktop, start, tmp_path):
    subject = start(sys.executable, HANGS / "till.py")
    live = look_until(stacktop, subject, "Deadlock", "3 threads wait")
    # The GIL's waiters wake every 5 ms, so now and then a core has one that runs.
    dead = stacks_until(stacktop, lambda: gcore(subject, tmp_path), "States: 5 blocked")
    for out in live, dead:
        [[buyer, seller]] = deadlocks(out)
        assert buyer[::2] == ("buyer", "seller") and seller[::2] == ("seller", "buyer")
        assert "GIL" in buyer[1]
        assert seller[3].endswith(":sell  " + line_of("till.py", "PyDLL"))
        assert re.search(r"Holders:\n  3 threads wait for GIL, held by seller .*\n.*:sell ", out)


def test_go_is_counted_in_goroutines(stacktop, start, tmp_path):
    tool("go", "build", "-o", tmp_path / "till", HANGS / "till.go", env={"CGO_ENABLED": "0"})
    subject = start(tmp_path / "till")
    out = look_until(stacktop, subject, "States: 50 chan receive, 3 ", "in main.spin")
    assert re.search(r"Total: \d+ goroutines", out)
    assert re.match(r"3 .* in main.lookUp .*\n  state: .*\n  created by: main.main\n"
                    r"  waits for: main.prices\n", groups(out)[1])
    assert "Type: thread" in stacktop("-stacks", "-native", f"pid:{subject.pid}/now").out


@pytest.mark.parametrize("kind, sign", [("condition", "2 (50.00%) in await_work"),
                                        ("timed", "waits for: left"), ("busy", "Holders:")])
def test_what_is_no_deadlock(stacktop, till, start, tmp_path, kind, sign):
    subject = start(till, kind)
    outs = [look_until(stacktop, subject, sign, *(["waits for: right"] if kind == "timed" else []))]
    outs.append(stacktop("-stacks", gcore(subject, tmp_path)).out)
    if kind == "busy":
        outs.append(stacktop("-stacks", "-symbolize=none", *50 * [f"pid:{subject.pid}/now"]).out)
        outs.append(stacktop("-stacks", "-seconds=1", f"pid:{subject.pid}").out)
    assert not any("deadlock" in out.lower() for out in outs)
    assert kind != "condition" or not any("held by" in out for out in outs)
