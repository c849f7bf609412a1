"""Goroutine and thread dumps: what is read from each, and what is said of damage."""
import json
import random
import re

import pytest

from pasting import WAYS, each_line, stamp

FOLDED = {
    "goroutines": ["main.descend;main.descend 1", "main.main;panic 1",
                   "main.work;main.(*Queue[...]).Pop 2"],
    "go_debug1": ["main.serve.func1;main.(*Queue[...]).Pop 3", "main.work 12"],
    "go_heap": ["main.main 48", "main.main;runtime.gopanic;main.report 4096"],
    "gdb": ["[libc.so.6];take_lock;shop::Queue::pop;<signal handler called>;pause 1",
            "main;idle 1"],
    "eu_stack": ["[libc.so.6];take_lock;shop::Queue::pop 1", "main;pause 1"],
    "jstack": ["java.lang.Thread.run;shop.Till.transfer 1",
               "shop.Report.<init>;java.lang.Thread.sleep 1"],
    "java_dump_file": [
        "java.lang.VirtualThread.run;java.lang.VirtualThread.park 1",
        "java.lang.VirtualThread.run;shop.Till$$Lambda.run;shop.Till.transfer 1",
        "shop.Report.main;java.lang.Thread.sleepNanos0 1"],
    "py_spy": ["app:<module>;app:serve 1", "threads:run;app:take;sem_wait 1"],
    "faulthandler": ["shop.app:<module>;shop.app:serve 1", "threading:run;shop.app:take 1"],
    "call_tree": ["[unknown] 1", "clone 1", "clone;shop::Server::accept 2",
                  "clone;shop::Server::accept;epoll_wait 6", "clone;write 4"],
}


@pytest.fixture
def dump(fixtures):
    return lambda name: (fixtures / f"dumps/{name}.txt").read_text()


@pytest.fixture
def fold(stacktop):
    """The folded stacks of a text, and the warnings."""
    def run(text, *flags):
        done = stacktop("-folded", *flags, "-", stdin=text)
        return done.out.splitlines(), done.err
    return run


@pytest.mark.parametrize("name", FOLDED)
def test_stacks(fold, dump, name):
    assert fold(dump(name)) == (FOLDED[name], "")


@pytest.mark.parametrize("way", WAYS)
def test_pasting_changes_nothing(stacktop, dump, way):
    for name in FOLDED:
        clean = stacktop("-raw", "-", stdin=dump(name))
        pasted = stacktop("-raw", "-", stdin=WAYS[way](dump(name)))
        assert (name, pasted.out, pasted.err) == (name, clean.out, "")


@pytest.mark.parametrize("name, label, total", [
    ("goroutines", "state=^chan receive$", 2),
    ("goroutines", r"state=^select \(no cases\)$", 1),
    ("goroutines", "wait=720s", 1),
    ("goroutines", "wait=60s:", 2),
    ("goroutines", r"created_by=^main\.serve$", 2),
    ("goroutines", "panic=^stock is negative; then rollback failed$", 1),
    ("goroutines", r'tenant=^south \[eu\]. "2"$', 1),
    ("go_debug1", "tenant=^north$", 3),
    ("gdb", "thread=^(worker|811)$", 2),
    ("eu_stack", "thread=^812$", 1),
    ("jstack", 'thread=^refund "late"$', 1),
    ("jstack", "state=^TIMED_WAITING$", 1),
    ("java_dump_file", 'thread=^refund "late"$', 1),
    ("java_dump_file", "state=^BLOCKED$", 1),
    ("py_spy", "thread=^MainThread$", 1),
    ("py_spy", "state=^idle$", 1),
    ("faulthandler", "thread=^worker$", 1),
    ("faulthandler", "panic=^Segmentation fault$", 1),
    ("call_tree", "thread=^acceptor$", 10),
    ("call_tree", "thread=^log writer$", 4),
])
def test_labels(fold, dump, name, label, total):
    stacks, _ = fold(dump(name), f"-tagfocus={label}")
    assert sum(int(stack.split()[-1]) for stack in stacks) == total


@pytest.mark.parametrize("name, row", [
    ("goroutines", "main.main /src/my shop/main.go:97"),
    ("go_debug1", "main.serve.func1 /src/my shop/main.go:16"),
    ("gdb", "shop::Queue::pop queue.h:17"),
    ("eu_stack", "take_lock pool.cc:16"),
    ("jstack", "java.lang.Thread.run Thread.java:840"),
    ("java_dump_file", "shop.Report.main Report.java:8"),
    ("py_spy", "app:take app.py:5"),
    ("faulthandler", "shop.app:take /src/shop/app.py:5"),
])
def test_files_and_lines(stacktop, dump, name, row):
    assert f" {row}\n" in stacktop("-top", "-lines", "-", stdin=dump(name)).out


@pytest.mark.parametrize("name", sorted(set(FOLDED) - {"go_heap"}))
def test_dumps_in_one_text_add_up(fold, dump, name):
    doubled = [f"{stack} {2 * int(count)}"
               for stack, count in (line.rsplit(" ", 1) for line in FOLDED[name])]
    assert fold(dump(name) + "\n" + dump(name)) == (sorted(doubled), "")


def test_a_second_heap_profile_is_not_added(fold, dump):
    stacks, warnings = fold(dump("go_heap") * 2)
    assert stacks == FOLDED["go_heap"] and "another profile" in warnings


def test_a_dump_of_another_kind_is_named(fold, dump):
    stacks, warnings = fold(dump("gdb") + "\n" + dump("goroutines"))
    assert stacks == FOLDED["goroutines"] and "also holds a gdb backtrace" in warnings


@pytest.mark.parametrize("name, end, whole", [
    ("goroutines", "main.work(0xc0000123", ["main.main;panic 1"]),
    ("goroutines", "\t/src/shop/wor", ["main.main;panic 1"]),
    ("goroutines", "goroutine 18 [cha", ["main.main;panic 1"]),
    ("goroutines", "7890, {0x4b1f20, 0x3})\n\t/src/shop/work.go:3",
     ["main.main;panic 1", "main.work;main.(*Queue[...]).Pop 1"]),
    ("goroutines", "created by main.se",
     ["main.main;panic 1", "main.work;main.(*Queue[...]).Pop 1"]),
    ("go_debug1", "main.serve.fu", ["main.work 12"]),
    ("go_debug1", "3 @ 0x4821ee 0x51", ["main.work 12"]),
    ("go_debug1", "main.work+0x4b\t/src/shop/work.go:30\n", ["main.work 12"]),
    ("gdb", "in main () at po", FOLDED["gdb"][:1]),
    ("eu_stack", "#2  0x00007f3a5d1", ["main;pause 1"]),
    ("eu_stack", "take_lock(char", ["main;pause 1"]),
    ("jstack", "at java.lang.Thread.run(java", FOLDED["jstack"][1:]),
    ("java_dump_file", "park(VirtualThr", FOLDED["java_dump_file"][1:]),
    ("java_dump_file", '#30 "" vir', FOLDED["java_dump_file"][1:]),
    ("py_spy", "run (thr", ["app:<module>;app:serve 1"]),
    ("faulthandler", "line 11 i", ["threading:run;shop.app:take 1"]),
    ("call_tree", "a100 wri", FOLDED["call_tree"][:-1]),
])
def test_a_cut_leaves_the_whole_stacks(fold, dump, name, end, whole):
    text = dump(name)
    stacks, warnings = fold(text[:text.index(end) + len(end)])
    assert stacks == whole
    assert "cut off" in warnings or "incomplete" in warnings


@pytest.mark.parametrize("name, before", [
    ("goroutines", "\t/src/shop/work.go:30"), ("goroutines", "main.work("),
    ("go_debug1", "#\t0x5144ce"), ("gdb", "#3 "), ("eu_stack", "#2 "), ("py_spy", "    take"),
    ("jstack", "\tat shop.Report"), ("faulthandler", '  File "/usr'),
    ("call_tree", "      7f3a5d15b200"),
])
def test_lines_inside_a_stack_are_counted(fold, dump, name, before):
    noise = "12:00:01 served /cart (3 ms)\nwarning: retrying db.internal:5432\n"
    stacks, warnings = fold(dump(name).replace(before, noise + before, 1))
    assert stacks == FOLDED[name]
    assert "skipped 2 lines" in warnings and "served /cart" in warnings


def test_a_fatal_error_that_is_printed_twice(fold, dump):
    text = "fatal error: concurrent map writes\n" * 2 + dump("goroutines").split("\n", 2)[2]
    assert fold(text, "-tagfocus=panic=^concurrent map writes$") == (["main.main;panic 1"], "")


def test_missing_frames_are_noticed(fold, dump):
    _, warnings = fold(dump("gdb").replace("#1  <signal handler called>\n", ""))
    assert "frames missing: 1" in warnings


def test_a_prefix_on_the_first_line_only(fold, dump):
    text = dump("goroutines").replace("goroutine 18", "2025/03/04 10:15:02 stuck: goroutine 18")
    assert fold(text) == (FOLDED["goroutines"], "")
    assert fold(text[text.index("2025"):])[0] == [FOLDED["goroutines"][0], FOLDED["goroutines"][2]]


@pytest.mark.parametrize("seed", range(5))
def test_interleaved_writers_are_told_apart(fold, dump, seed):
    pods = {pod: dump("goroutines").splitlines() for pod in ("shop-x2k8q", "shop-b-lmnop")}
    order = [pod for pod, lines in pods.items() for _ in lines]
    random.Random(seed).shuffle(order)
    log = each_line(lambda n, pod: f"[pod/{pod}/app] {stamp(n)} {pods[pod].pop(0)}")
    assert fold(log("\n".join(order))) == fold(dump("goroutines") * 2)


def test_many_goroutines_keep_their_stacks_and_waits(fold):
    """Frames that share names, places or callers must not be taken for one another."""
    rng, text, expected = random.Random(1), "", {}
    for number in range(3000):
        frames = [(rng.choice(["a.F", "a.Fn", "a.(*F).G"]), rng.choice([1, 12]))
                  for _ in range(rng.randint(1, 3))]
        minutes = rng.randrange(4)
        text += f"goroutine {number} [select{f', {minutes} minutes' if minutes else ''}]:\n"
        text += "".join(f"{name}({number:#x})\n\ta.go:{line}\n" for name, line in frames) + "\n"
        if minutes >= 2:
            stack = ";".join(f"{name} a.go:{line}" for name, line in reversed(frames))
            expected[stack] = expected.get(stack, 0) + 1
    assert fold(text, "-lines", "-tagfocus=wait=120s:")[0] == \
        sorted(f"{stack} {count}" for stack, count in expected.items())


def test_a_tree_without_indentation_is_refused(stacktop, dump):
    flat = "".join(line.lstrip(" ") for line in dump("call_tree").splitlines(keepends=True))
    assert "line 6: the tree has lost its indentation" in stacktop.fails("-top", "-", stdin=flat)


@pytest.mark.parametrize("name", ["goroutines", "go_debug1", "jstack"])
def test_the_escapes_of_syslog(fold, dump, name):
    text = dump(name).replace("\t", "#011")
    for log in each_line(lambda n, line: f"shop: {line}")(text), text.replace("\n", "#012"):
        assert fold(log, "-lines") == fold(dump(name), "-lines")


@pytest.mark.parametrize("name", FOLDED)
def test_a_dump_as_one_string(fold, dump, name):
    text = "\n" + dump(name)
    for log in f"10:15:02 stuck {json.dumps(text)}\n", f"{text.encode()}\n":
        assert fold(log, "-lines") == fold(text, "-lines")


def test_visualvm_and_kotlin(fold):
    text = ('"main" - Thread t@1\n   java.lang.Thread.State: RUNNABLE\n'
            "\tat shop.Cart.add(Cart.java:1)\n\tat shop.CartTest.adds an item(CartTest.kt:2)\n")
    assert fold(text, "-tagroot=thread,state") == (
        ["main;RUNNABLE;shop.CartTest.adds an item;shop.Cart.add 1"], "")


def test_the_context_lines_of_grep(fold, dump):
    def grep(number, line):
        mark = ":" if line.startswith("goroutine") else "-"
        return f"shop.log{mark}{number}{mark}{line}"
    assert fold(each_line(grep)(dump("goroutines"))) == (FOLDED["goroutines"], "")


def test_no_break_spaces_in_one_line(fold, dump):
    text = dump("faulthandler").replace(" ", "\xa0", 4)
    assert fold(text, "-tagfocus=panic=Segmentation fault") == (FOLDED["faulthandler"][:1], "")
    assert fold("a\xa0b\xa0c 1\n" + "d 1\n" * 8) == (["a\xa0b\xa0c 1", "d 8"], "")


def test_gccgo_prints_no_arguments(fold):
    text = ("goroutine 7 [sleep]:\ntime.Sleep\n\t../libgo/go/runtime/time.go:187\n"
            "main.serve..func1\n\t/src/shop/main.go:34\n"
            "created by main.serve\n\t/src/shop/main.go:68 +0x298\n")
    assert fold(text) == (["main.serve..func1;time.Sleep 1"], "")


@pytest.mark.parametrize("name", ["gdb", "goroutines", "eu_stack"])
def test_links_that_a_tracker_added(fold, dump, name):
    linked = re.sub(r"#\d+|\d\d\d", r"[\g<0>](https://example.com/issues/1#step:4)", dump(name))
    assert fold(linked) == fold(dump(name))


def test_rays_remark_on_repeated_lines(fold, dump):
    text = dump("faulthandler").replace("in take", "in take [repeated 12x across cluster] (Ray...)")
    assert fold(text) == fold(dump("faulthandler"))


def test_python_functions_of_one_name_stay_apart(fold):
    text = ("Thread 1 (idle)\n    0x7f01 (libc.so.6)\n    f (a/api/utils.py:1)\n"
            "    f (b/api/utils.py:1)\n    f (<frozen runpy>:88)\n    main (python.c:15)\n")
    assert fold(text) == (["main;runpy:f;b.api.utils:f;a.api.utils:f;[libc.so.6] 1"], "")


JAVA = '"t" #1 prio=5 nid=0x1 runnable\n\tat app//a.B.adds (two) items(B.kt:3)\n'


@pytest.mark.parametrize("rest, callers", [
    ("\tat a.B$$Lambda$3/0x0800.run(Unknown Source)\n", "a.B$$Lambda.run"),
    ("\tat a.B.c(B.java:1)\n\t...\n", "[incomplete];a.B.c"),
    ("\tat a.B.run(B.java:1)\n\t... 12 more\n", "[incomplete];a.B.run"),
    ("\tat a.B.run(B.java:1)\n" * 1023, "[incomplete]" + ";a.B.run" * 1023),
    ("\tat a.B.run(B.java:1)\n" * 1030, ";".join(["a.B.run"] * 1030)),
    ("\tat a.B.run(B.java:1)\nERROR failed\nx.Oops: no\n\tat x.Y.z(Y.java:1)\n", "a.B.run"),
    ("WARN got java.io.IOException\n\tat x.Y.z(Y.java:1)\n\t... 3 more\n", "[incomplete]"),
    ("INFO served /cart\n\tat a.B.run(B.java:1)\n", "a.B.run"),
], ids=range(8))
def test_where_a_java_stack_ends(fold, rest, callers):
    assert fold(JAVA + rest)[0] == [f"{callers};a.B.adds (two) items 1"]
