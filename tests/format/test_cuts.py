"""Texts that end between two lines: those that were cut there, and whole ones that look alike."""
import re

import pytest

ENDINGS = {
    "line-break": lambda text: text,
    "no-line-break": str.rstrip,
    "code-block": lambda text: f"It hangs:\n```\n{text}```\nAny idea?\n",
}

# Each writes a thread, from its number and its frames with the leaf first.
THREADS = {
    "go": lambda n, names: f"goroutine {n} [select]:\n" + "".join(
        f"{name}()\n\t/a.go:1 +0x1\n" for name in names),
    "gdb": lambda n, names: f"Thread {n} (LWP {n}):\n" + "".join(
        f"#{i}  0x0000000000401000 in {name} () at a.c:1\n" for i, name in enumerate(names)),
    "eu-stack": lambda n, names: f"TID {n}:\n" + "".join(
        f"#{i}  0x0000000000401000 {name}\n" for i, name in enumerate(names)),
    "jstack": lambda n, names: f'"t{n}" #{n} prio=5 nid=0x{n} runnable\n' + "".join(
        f"\tat {name}(A.java:1)\n" for name in names),
    "py-spy": lambda n, names: f"Thread {n} (idle)\n" + "".join(
        f"    {name} (a.py:1)\n" for name in names),
    "faulthandler": lambda n, names: f"Thread 0x{n} (most recent call first):\n" + "".join(
        f'  File "a.py", line 1 in {name}\n' for name in names),
    "perf": lambda n, names: f"shop {n} 1.5: cycles:\n" + "".join(
        f"\t            1000 {name} (/shop)\n" for name in names),
}
WORKER = ["wait", "take", "run"]


@pytest.fixture(params=ENDINGS)
def read(stacktop, request):
    """The folded stacks of a text, and whether it is said to be cut."""
    def run(text):
        done = stacktop("-folded", "-sample_index=0", "-", stdin=ENDINGS[request.param](text))
        stacks = re.sub(r"\b(a|threading):", "", done.out)  # Python's modules.
        return stacks.splitlines(), "cut off" in done.err or "incomplete" in done.err
    return run


def dump(kind, *stacks, numbers=(5, 6, 7)):
    return "\n".join(THREADS[kind](*thread) for thread in zip(numbers, stacks))


@pytest.mark.parametrize("kind", THREADS)
def test_the_start_of_an_earlier_stack_is_a_cut(read, kind):
    assert read(dump(kind, WORKER, WORKER[:2])) == (["run;take;wait 1"], True)


@pytest.mark.parametrize("kind", THREADS)
def test_other_short_stacks_are_whole(read, kind):
    assert read(dump(kind, ["wait", "take", "serve"], ["poll", "take"])) == (
        ["serve;take;wait 1", "take;poll 1"], False)
    assert read(dump(kind, ["take"], WORKER, WORKER[:2])) == (
        ["run;take;wait 1", "take 1", "take;wait 1"], False)


@pytest.mark.parametrize("kind", ["go", "gdb", "eu-stack", "faulthandler", "perf"])
def test_a_heading_without_frames_is_a_cut(read, kind):
    assert read(dump(kind, WORKER, [])) == (["run;take;wait 1"], True)


@pytest.mark.parametrize("kind, stump", [
    ("gdb", "Thread 6 (LW"), ("eu-stack", "TID 6"), ("py-spy", "Thread 6 (id"),
    ("faulthandler", "Current thread 0x7f"),
])
def test_part_of_a_heading_is_a_cut(stacktop, kind, stump):
    done = stacktop("-folded", "-", stdin=dump(kind, WORKER) + stump)
    assert re.search(r"run;\S*take;\S*wait 1\n$", done.out) and "cut off" in done.err


@pytest.mark.parametrize("heading, is_cut", [
    ("goroutine 9 [select]:", True),
    ("goroutine 17 [syscall, locked to thread]:", False),
])
def test_a_goroutine_ends_with_its_creator(read, heading, is_cut):
    created = (dump("go", WORKER) + "created by main.main\n\t/a.go:9 +0x1\n\n") * 2
    assert read(f"{created}{heading}\npoll()\n\t/a.go:2 +0x1\n") == (
        ["poll 1"] * (not is_cut) + ["run;take;wait 2"], is_cut)


@pytest.mark.parametrize("root", ["runtime.runFinalizers", "runtime.runCleanups"])
def test_the_runtimes_goroutines_have_no_creator(read, root):
    created = (dump("go", WORKER) + "created by main.main\n\t/a.go:9 +0x1\n\n") * 2
    assert read(created + dump("go", ["poll", root])) == (
        ["run;take;wait 2", f"{root};poll 1"], False)


@pytest.mark.parametrize("root, is_cut", [
    ("main.main", False), ("runtime.main", False), ("shop/db.init.0", False), ("main.serve", True)])
def test_the_main_goroutine_starts_in_main(read, root, is_cut):
    stacks, warned = read(dump("go", WORKER, ["poll", root], numbers=(5, 1)))
    assert (f"{root};poll 1" not in stacks, warned) == (is_cut, is_cut)


def test_frames_that_go_has_elided_are_no_cut(read):
    text = dump("go", ["walk"], numbers=[1]) + "...additional frames elided...\n"
    assert read(text) == (["walk 1"], False)


def test_a_goroutine_with_frame_pointers_starts_in_goexit(read):
    def text(*stack):
        return dump("go", WORKER, stack).replace("+0x1", "+0x1 fp=0x8 sp=0x4 pc=0x2")
    assert read(text("poll", "serve")) == (["run;take;wait 1"], True)
    assert read(text("poll", "runtime.goexit")) == (
        ["run;take;wait 1", "runtime.goexit;poll 1"], False)


def test_the_dump_of_a_signal_ends_with_registers(read):
    text = "SIGQUIT: quit\nPC=0x48a601 m=0 sigcode=0\n\n" + dump("go", WORKER) + "\n"
    stacks, is_cut = read(text)
    assert stacks[0].endswith("run;take;wait 1") and is_cut
    assert read(text + "rax    0xca\n") == (["run;take;wait 1"], False)


@pytest.mark.parametrize("kind, entry, root, is_odd", [
    ("gdb", "clone3", "serve", True),
    ("gdb", "clone3", "main", False),
    ("gdb", "clone3", "__GI___clone", False),
    ("gdb", "clone3", "__start_context", False),
    ("gdb", "clone3", "??", False),
    ("gdb", "work", "serve", False),
    ("eu-stack", "_start", "main", True),
    ("eu-stack", "_start", "start_thread", True),
    ("eu-stack", "_start", "__clone3", False),
    ("eu-stack", "_start", "runtime.goexit.abi0", False),
    ("jstack", "Shop.main", "Pool.take", True),
    ("jstack", "Shop.main", "Timer.run", False),
    ("jstack", "Native.callback", "Pool.take", False),
])
def test_a_stack_with_an_odd_root_is_incomplete(stacktop, kind, entry, root, is_odd):
    done = stacktop("-folded", "-", stdin=dump(kind, ["wait", entry], ["poll", root]))
    assert len(done.out.splitlines()) == 2 and "cut off" not in done.err
    assert ("[incomplete];" in done.out) == is_odd


def test_gdb_stops_at_a_main_program_of_any_name(read):
    text = dump("gdb", ["wait", "clone3"], ["poll", "solver"]).replace("a.c", "a.f90")
    assert read(text) == (["clone3;wait 1", "solver;poll 1"], False)


@pytest.mark.parametrize("kind", ["py-spy", "faulthandler"])
def test_a_python_thread_starts_in_bootstrap(stacktop, read, kind):
    def text(*stack):
        return dump(kind, ["wait", "_shutdown"], stack).replace("a.py", "threading.py")
    assert "[incomplete]" in stacktop("-top", "-", stdin=text("poll", "run")).out
    assert read(text("run", "_bootstrap")) == (["_bootstrap;run 1", "_shutdown;wait 1"], False)


def test_an_excerpt_of_one_stack_is_shown(stacktop):
    done = stacktop("-folded", "-", stdin=dump("go", WORKER, numbers=[1]))
    assert done.out == "[incomplete];run;take;wait 1\n"


def test_a_dump_that_names_only_some_creators_is_whole(read):
    created = (dump("go", WORKER) + "created by main.main\n\t/a.go:9 +0x1\n\n") * 4
    bare = "goroutine 9 [select]:\npoll()\n\t/a.go:2 +0x1\n"
    assert read(f"{bare}\n{created}{bare}\n{bare}") == (["poll 3", "run;take;wait 4"], False)


def test_gdb_counts_down_to_thread_1(read):
    assert read(dump("gdb", WORKER, ["poll"], numbers=(3, 2))) == (["run;take;wait 1"], True)
    assert read(dump("gdb", WORKER, WORKER, numbers=(3, 2))) == (["run;take;wait 2"], True)
    assert read(dump("gdb", WORKER, WORKER, numbers=(2, 1))) == (["run;take;wait 2"], False)
    assert read(dump("gdb", WORKER, WORKER, numbers=(3, 2)) + "(gdb) quit\n")[1] is False


def test_one_thread_of_many_is_no_cut(read):
    found = "[New LWP 2]\n[New LWP 3]\n[New LWP 4]\n"
    assert read(found + dump("gdb", ["wait", "clone3"], numbers=[4])) == (["clone3;wait 1"], False)


def test_hotspot_ends_with_its_jni_references(read):
    text = "Full thread dump OpenJDK:\n\n" + dump("jstack", WORKER, ["poll"])
    assert read(text) == (["run;take;wait 1"], True)
    assert read(text + "\nJNI global refs: 4\n") == (["poll 1", "run;take;wait 1"], False)
    assert read(text.replace("nid=", "Id=")) == (["poll 1", "run;take;wait 1"], False)


def test_go_names_each_address_but_the_last(read):
    text = ("--- contention:\n5 1 @ 0x11 0x91\n#\t0x10\tpoll+0x1\ta.go:1\n\n"
            "5 2 @ 0x51 0x21 0x21 0x21 0x91\n")
    frame = "#\t0x20\twalk+0x1\ta.go:2\n"
    for lines in range(3):
        assert read(text + frame * lines) == (["poll 1"], True)
    assert read(text + frame * 3) == (["poll 1", "walk;walk;walk 2"], False)


def test_a_heap_profile_states_its_allocations(read):
    text = "heap profile: 1: 8 [5: 40] @ heap/2\n1: 8 [2: 16] @ 0x11\n#\t0x10\tf+0x1\ta.go:1\n"
    assert read(text) == (["f 2"], True)
    assert read(text.replace("[5: 40]", "[2: 16]")) == (["f 2"], False)


def test_the_top_lines_of_a_tree_add_up(read):
    text = "0  10 ip=1\n  a0 poll 3 ip=1\n  b0 run 5 ip=1\n    c0 take 1 ip=1\n"
    assert read(text) == (["poll 3"], True)
    assert read(text.replace("10", "8")) == (["poll 3", "run 4", "run;take 1"], False)


@pytest.mark.parametrize("legend", ["Showing nodes accounting for 9s, 90.00% of 10s total",
                                    "9s of 10s total (90.00%)"])
def test_a_table_states_the_sum_of_its_rows(stacktop, legend):
    text = f"{legend}\nflat flat% sum% cum cum%\n6s 60.00% 60.00% 6s 60.00% f\n"
    assert "rows reach 60.00% of the total, not 90.00%" in stacktop("-top", "-", stdin=text).err
    assert "cut" not in stacktop("-top", "-", stdin=text + "3s 30.00% 90.00% 3s 30.00% g\n").err


def test_a_bt_counts_once_beside_a_limited_dump(stacktop):
    whole = dump("gdb", WORKER, numbers=[1]).split("\n", 1)[1]
    limited = dump("gdb", WORKER[:2], ["poll", "serve"], numbers=(2, 1))
    assert stacktop("-folded", "-", stdin=f"{whole}\n{limited}").out == \
        "serve;poll 1\ntake;wait 1\n"
