"""Java's thread dumps: deadlocks, odd names and virtual threads."""
import json

import pytest

TITLE, END = "Full thread dump OpenJDK 64-Bit Server VM (25):\n\n", "JNI global refs: 4\n\n"


def frames(*methods):
    return "".join(f"\tat shop.Till.{method}(Till.java:7)\n" for method in methods)


def thread(name, *methods):
    return (f'"{name}" #9 prio=5 os_prio=0 tid=0x1 nid=0x2 waiting\n'
            f"   java.lang.Thread.State: BLOCKED (on object monitor)\n{frames(*methods)}\n")


def report(first, second):
    waits = "".join(f'"{waiter}":\n  waiting to lock monitor 0x1 (object 0x2, a shop.Till),\n'
                    f'  which is held by "{holder}"\n\n'
                    for waiter, holder in [(first, second), (second, first)])
    return (f"Found one Java-level deadlock:\n======\n{waits}"
            "Java stack information for the threads listed above:\n======\n"
            f'"{first}":\n{frames("pay", "run")}"{second}":\n{frames("refund", "run")}\n'
            "Found 1 deadlock.\n")


CROWD = thread("a", "idle", "run") * 3
THREADS = TITLE + CROWD + thread("a", "pay", "run") + thread("b", "refund", "run") + END


def test_deadlocked_threads_come_first(stacktop):
    done = stacktop("-stacks", "-", stdin=THREADS + report("a", "b"))
    summary, first, second, third = done.out.split("\n\n")
    assert "Total: 5 threads in 3 distinct stacks" in summary and done.err == ""
    assert first.startswith('1 (20.00%) in shop.Till.pay  Till.java:7\n'
                            '  deadlock: waits for a lock held by "b"\n  state: BLOCKED\n')
    assert 'held by "a"' in second and "deadlock" not in third


def test_only_the_dumps_with_a_report_are_marked(stacktop):
    text = THREADS + (THREADS + report("a", "b")) * 2
    assert stacktop("-folded", "-tagfocus=deadlock=.", "-", stdin=text).out == (
        "shop.Till.run;shop.Till.pay 2\nshop.Till.run;shop.Till.refund 2\n")


def test_a_deadlock_among_missing_threads_is_told(stacktop):
    done = stacktop("-stacks", "-", stdin=TITLE + CROWD + END + report("a", "b"))
    assert "Total: 3 threads" in done.out and "reports a deadlock, but" in done.err
    done = stacktop("-stacks", "-", stdin=THREADS + report("a", "b").split("Java stack")[0])
    assert "Total: 5 threads" in done.out and "reports a deadlock, but" in done.err


@pytest.mark.parametrize("name", ["two\nlines", "a\n\nb", "till #5 prio=3", 'x "y" z', '"'])
def test_odd_names(stacktop, name):
    text = TITLE + thread(name, "pay", "run") + thread("b", "refund", "run") + END
    done = stacktop("-stacks", "-", stdin=text + report(name, "b"))
    assert "threads: " + name.replace("\n", " ") + "\n" in done.out and done.err == ""
    assert done.out.count("deadlock:") == 2


def test_a_virtual_thread_is_called_by_its_carrier(stacktop):
    text = (f'{TITLE}"worker" #9 [12] prio=5 tid=0x1\n   Carrying virtual thread #21\n'
            f'{frames("mount", "run")}   Mounted virtual thread #21\n'
            f'{frames("spin", "task", "enter")}\n{thread("b", "idle", "run")}{END}')
    done = stacktop("-folded", "-", stdin=text)
    assert done.out.replace("shop.Till.", "") == "run;idle 1\nrun;mount;enter;task;spin 1\n"
    assert "lacks the virtual threads that are waiting" in done.err


CALLS = ["java.base/java.lang.Object.wait0(Native Method)", "shop.Till.run(Till.java:7)"]
WAITING = "shop.Till.run;java.lang.Object.wait0"


def test_a_dump_file_of_java_21(stacktop):
    calls = "".join(f"      {call}\n" for call in CALLS)
    text = f'812\n21.0.2\n\n#1 "main"\n{calls}\n#20 "" virtual\n{calls}\n#21 "b"\n{calls}'
    done = stacktop("-folded", "-", stdin=text)
    assert (done.out, done.err) == (f"{WAITING} 3\n", "")
    for lost in 8, len(CALLS[1]) + 3:
        done = stacktop("-folded", "-", stdin=text[:-lost])
        assert done.out == f"{WAITING} 2\n" and "cut off" in done.err


def in_json(*groups):
    return json.dumps({"threadDump": {"threadContainers": [{"threads": g} for g in groups]}})


def test_a_dump_file_in_json(stacktop):
    text = in_json([{"name": "main", "stack": CALLS}, {"name": "idle", "stack": []}], [],
                   [{"name": "", "state": "WAITING", "stack": CALLS}] * 2)
    done = stacktop("-folded", "-tagroot=thread,state", "-", stdin=text)
    assert (done.out, done.err) == (
        f"(unnamed);WAITING;{WAITING} 2\nmain;<unknown>;{WAITING} 1\n", "")
    assert 'frame 2 of thread "a"' in stacktop.fails(
        "-top", "-", stdin=in_json([{"name": "a", "stack": [CALLS[0], 7]}]))


def test_prose_is_no_dump_file(stacktop):
    done = stacktop("-folded", "-", stdin='As in #12 "It hangs"\n' + THREADS)
    assert done.out.count("\n") == 3 and done.err == ""


@pytest.mark.parametrize("call", [
    "shop.Proxy.run(<generated>)", "a.run(SourceFile:3)", "shop.Spec.pays twice(Spec.groovy:3)"])
def test_odd_frames_in_dump_files(stacktop, call):
    name = call.split("(")[0]
    for text in (f'#1 "main"\n      {call}\n      {CALLS[1]}\n\n',
                 in_json([{"name": "main", "stack": [call, CALLS[1]]}])):
        done = stacktop("-folded", "-", stdin=text)
        assert (done.out, done.err) == (f"shop.Till.run;{name} 1\n", "")


def test_other_dumps_in_the_text_are_named(stacktop):
    done = stacktop("-folded", "-", stdin=f'{THREADS}#1 "main"\n      {CALLS[1]}\n\n')
    assert done.out == "shop.Till.run 1\n" and "also holds a Java thread dump" in done.err
    done = stacktop("-folded", "-", stdin=THREADS + in_json([{"name": "a", "stack": CALLS}]))
    assert "also holds a Java dump in JSON" in done.err
