"""Java dumps under any heading, and who waits for whom in them."""
import pytest

FRAMES = "\tat shop.Till.pay(Till.java:7)\n\tat java.lang.Thread.run(Thread.java:9)\n"
WAIT, PARK, PAY = "java.lang.Object.wait", "jdk.internal.misc.Unsafe.park", "shop.Till.pay"
LOCK = "<0x00ab> (a shop.Till)"


@pytest.mark.parametrize("heading", [
    '"{}" Id=7 WAITING', '"{}" daemon WAITING', '"{}":', "Thread[{},5,main]",
    "Thread[#7,{},5,main]", "{} (WAITING)", "Thread: {}, state: WAITING", "Thread 7 ({}):", "{}",
    "Thread '{}' is WAITING\n", '"{}" id=7 state=WAITING', "{} id=7 state=WAITING",
    "-----\nCurrent Thread: {}\n\tPID: 7 | Suspended: false | State: WAITING\n\tStack:"])
@pytest.mark.parametrize("frames", [FRAMES, FRAMES.replace("at ", ""), FRAMES + "\n"])
def test_any_heading(stacktop, heading, frames):
    text = "".join(f"{heading.format(name)}\n{frames}" for name in ("till-1", "till 2"))
    done = stacktop("-folded", "-tagroot=thread", "-", stdin=text)
    assert (sorted(done.out.splitlines()), done.err) == (
        [f"{name};java.lang.Thread.run;{PAY} 1" for name in ("till 2", "till-1")], "")


def test_exceptions_are_no_threads(stacktop):
    log = f"ERROR [thread-1] failed\njava.io.IOException: in thread 1\n\nmore\n{FRAMES}" * 3
    assert "unrecognized" in stacktop.fails("-top", "-", stdin=log)
    done = stacktop("-folded", "-", stdin=f"Thread[a,5,main]\n{FRAMES}{log}")
    assert done.out == f"java.lang.Thread.run;{PAY} 1\n" and "skipped 6 lines" in done.err


def test_threads_that_are_not_counted_are_reported(stacktop):
    text = f'"a" Id=1 RUNNABLE\n{FRAMES}\n"b" Id=2 RUNNABLE\n\n"c" Id=3 RUNNABLE\n\tTill#pay\n\n'
    done = stacktop("-top", "-", stdin=text)
    assert "not counted: 2" in done.out and "below their heading is a frame: 1" in done.err


def thread(name, tid, leaf, *locks, state="WAITING", owns="None"):
    return (f'"{name}" #{tid + 50} prio=5 tid=0x7f00 nid={tid:#x} waiting\n'
            f"   java.lang.Thread.State: {state}\n\tat {leaf}(Till.java:1)\n"
            + "".join(f"\t- {lock}\n" for lock in locks)
            + f"{FRAMES}\n   Locked ownable synchronizers:\n\t- {owns}\n\n")


WAITER = thread("waiter", 1, PAY, f"waiting to lock {LOCK}", state="BLOCKED")
PARKED = thread("waiter", 1, PARK, f"parking to wait for  {LOCK}")
HOLDER = thread("pool", 2, PAY, f"locked {LOCK}")
SLEEPER = thread("pool", 3, WAIT, f"waiting on {LOCK}", f"locked {LOCK}")
TITLE = "Full thread dump OpenJDK:\n\n"
REPORT = ('JNI global refs: 1\n\nFound one Java-level deadlock:\n"waiter":\n'
          '  waiting for ownable synchronizer 0x00ab, (a shop.Till),\n  which is held by "pool"\n')
INFO = '"waiter" Id=1 {} on shop.Till@ab owned by "pool" Id=2\n\tat {}(Native Method)\n' + FRAMES


@pytest.mark.parametrize("text, holders", [
    (WAITER + SLEEPER + HOLDER, ["pool;2"]),
    (WAITER + SLEEPER, [None]),
    (WAITER + thread("pool", 3, WAIT, "waiting on <no object reference available>",
                     f"locked {LOCK}"), [None]),
    (WAITER + HOLDER + thread("other", 4, PAY, f"locked {LOCK}"), [None]),
    (thread("waiter", 1, WAIT, f"waiting on {LOCK}", f"locked {LOCK}") + HOLDER, [None]),
    (thread("waiter", 1, WAIT, f"waiting to re-lock in wait() {LOCK}", f"locked {LOCK}",
            state="BLOCKED") + HOLDER, ["pool;2"]),
    (PARKED + thread("pool", 2, PAY, owns=LOCK), ["pool;2"]),
    (PARKED + HOLDER, [None]),
    (PARKED + thread("pool", 2, PAY) + REPORT, ["pool;2"]),
    (TITLE + WAITER + TITLE + HOLDER, [None]),
    (WAITER + HOLDER + WAITER + thread("next", 4, PAY, f"locked {LOCK}"), ["next;4", "pool;2"]),
    ('"waiter" id=1 state=BLOCKED\n - waiting to lock ' + f"{LOCK}\n owned by pool id=2\n{FRAMES}",
     ["pool;2"]),
    ("Deadlock Detection:\n" + REPORT.split("\n", 2)[2] + "Found a total of 1 deadlock.\n"
     + thread("waiter", 1, PAY, f"locked {LOCK}", state="BLOCKED") + HOLDER, ["pool;2"]),
    (INFO.format("BLOCKED", PAY), ["pool;2"]),
    (INFO.format("WAITING", PARK), ["pool;2"]),
    (INFO.format("WAITING", WAIT), [None]),
], ids=range(16))
def test_holders(stacktop, text, holders):
    out = stacktop("-folded", "-tagfocus=thread=waiter", "-tagroot=lock,holder,holder_tid", "-",
                   stdin=text).out
    found = [";".join(line.split(";")[:3]) for line in sorted(out.splitlines())]
    assert found == [f"shop.Till@ab;{holder or '<unknown>;<unknown>'}" for holder in holders]
