"""-stacks."""
import itertools

import pytest
from profiles import Profile

VENDOR = "example.com/shop/vendor/"
PARKED = [("runtime.gopark", "/usr/local/go/src/runtime/proc.go", 435)]
LOCKING = [("sync.(*Mutex).Lock", "/usr/local/go/src/sync/mutex.go", 46)]
WATCH = [(VENDOR + "example.org/kv.(*Client).watch", f"/go/src/{VENDOR}example.org/kv/watch.go", 9)]
PAY = [("main.pay", "/home/builder/shop/pay.go", 31)]
MAIN = [("main.main", "/home/builder/shop/main.go", 12)]


def dump(path, watchers, payers=2):
    profile = Profile("goroutine/count")
    for i in range(watchers):
        profile.sample([PARKED, WATCH], 1, labels={
            "state": "select", "created_by": "main.serve", "wait": (120 + 60 * i, "seconds")})
    profile.sample([PARKED, LOCKING, PAY, MAIN], payers, labels={"state": "sync.Mutex.Lock"})
    return profile.save(path)


def test_groups_show_state_wait_creator_and_the_first_own_frame(stacktop, tmp_path):
    assert stacktop("-stacks", dump(tmp_path / "dump", 6)).out == """\
Type: goroutine
Total: 8 goroutines in 2 distinct stacks
States: 6 select, 2 sync.Mutex.Lock
Paths leave out /home/builder/shop/

6 (75.00%) in kv.(*Client).watch  watch.go:9
  state: select; waiting 2 min to 7 min
  created by: main.serve
      runtime.gopark  runtime/proc.go:435
    > example.org/kv.(*Client).watch  example.org/kv/watch.go:9

2 (25.00%) in main.pay  pay.go:31
  state: sync.Mutex.Lock
      runtime.gopark  runtime/proc.go:435
      sync.(*Mutex).Lock  sync/mutex.go:46
    > main.pay  pay.go:31
      main.main  main.go:12
"""


@pytest.mark.parametrize("extra", [[], ["-tagshow=state"]])
def test_a_diff_ranks_by_growth(stacktop, tmp_path, extra):
    before, after = dump(tmp_path / "before", 1, payers=50), dump(tmp_path / "after", 9, payers=49)
    text = stacktop("-stacks", *extra, "-diff_base", before, after).out
    assert "Total: +7 (51 -> 58) goroutines in 2 changed stacks" in text
    assert text.index("+8 (1 -> 9) in kv.(*Client).watch") < text.index("-1 (50 -> 49) in main.pay")


def test_a_panic_comes_first(stacktop, tmp_path):
    profile = Profile("goroutine/count").sample([PARKED, WATCH], 30)
    profile.sample([PAY, MAIN], 1, labels={"panic": "index out of range [3]"})
    groups = stacktop("-stacks", profile.save(tmp_path / "panic")).out.split("\n\n")
    assert groups[1].startswith("1 (3.23%) in main.pay  pay.go:31\n  panic: index out of range [3]")


def test_filters_and_nodecount_say_what_is_missing(stacktop, tmp_path):
    path = dump(tmp_path / "dump", 6)
    assert "Total: 2 (25.00%) goroutines" in stacktop("-stacks", "-focus=pay", path).out
    assert stacktop("-stacks", "-nodecount=1", path).out.endswith(
        "\nLeft out 1 of 2 stacks, which add up to 2\n")


@pytest.mark.parametrize("library, own", [
    ([("clock_gettime", ""), ("__clock_gettime", "")], ("Timer::lap", "timer.cc")),
    ([("testing.(*M).Run", "testing/testing.go"), ("main.main", "_testmain.go")],
     ("shop.TestMain", "/src/shop/shop_test.go")),
    ([("__futex_abstimed_wait_common", ""), ("pthread_cond_wait@@GLIBC_2.3.2", ""),
      ("std::condition_variable::wait", "")], ("Queue::pop", "queue.cc")),
    ([("jdk.internal.misc.Unsafe.park", ""), ("java.util.concurrent.locks.LockSupport.park", "")],
     ("com.example.Pool.take", "Pool.java")),
    ([("aeshashbody", "runtime/asm_amd64.s")], ("main.count", "main.go")),
    ([("wait", "/usr/lib/python3.11/threading.py")], ("read", "/srv/app/jobs.py")),
    ([("internal/poll.runtime_pollWait", "a.go"), ("net/http.(*Client).Do", "b.go")],
     ("go.etcd.io/etcd.Get", "c.go")),
])
def test_runtimes_and_standard_libraries_are_passed_over(stacktop, tmp_path, library, own):
    stack = [[(name, file, 0)] for name, file in [*library, own, ("outer", "")]]
    path = Profile().sample(stack, 1).save(tmp_path / "one")
    assert f"    > {own[0]}" in stacktop("-stacks", "-symbolize=none", path).out


def test_a_stripped_program_heads_its_stack_and_a_stripped_library_does_not(stacktop, tmp_path):
    profile = Profile()
    frames = [profile.location(start + 16, profile.mapping(file, start, start + 4096))
              for file, start in [("/lib/libssl.so.3", 4096), ("/srv/server", 8192)]]
    profile.sample(["pthread_mutex_lock", *frames], 1)
    out = stacktop("-stacks", "-symbolize=none", profile.save(tmp_path / "p")).out
    assert " in [server]\n" in out


def test_negative_values_are_called_changes(stacktop, tmp_path):
    profile = Profile().sample(["a"], 2).sample(["b"], -2)
    assert "these are changes" in stacktop("-stacks", profile.save(tmp_path / "p")).out


def goroutines(count, *names):
    frames = "".join(f"{name}(...)\n\t/src/shop/main.go:5\n" for name in names)
    return "".join(f"goroutine {i + 2} [select]:\n{frames}\n" for i in range(count))


SPELLINGS = [
    ["main.(*Queue[...]).Pop", "main.work"],
    ["runtime.gopark", "main.(*Queue[go.shape.[]int]).Pop", "main.work"],
    ["runtime.gopark", "main.(*Queue[...]).Pop", "main.work", "main.main.gowrap1",
     "runtime.goexit"],
]


@pytest.mark.parametrize("before, after", itertools.permutations(SPELLINGS, 2))
def test_the_ways_in_which_go_prints_a_stack_meet_in_a_diff(stacktop, tmp_path, before, after):
    (tmp_path / "before").write_text(goroutines(5, *before))
    words = "-stacks", "-diff_base", tmp_path / "before", "-"
    assert "in 0 changed stacks" in stacktop(*words, stdin=goroutines(5, *after)).out
    done = stacktop(*words, stdin=goroutines(8, *after))
    assert f"\n+3 (5 -> 8) in {after[after[0] == 'runtime.gopark']} " in done.out
    assert "in 1 changed stack\n" in done.out and done.err == ""


def test_stacks_that_both_sides_tell_apart_stay_apart(stacktop, tmp_path):
    def text(parked, busy):
        return (goroutines(parked, "runtime.gopark", "main.work")
                + goroutines(busy, "runtime.mallocgc", "main.work"))
    (tmp_path / "before").write_text(text(5, 2))
    out = stacktop("-stacks", "-diff_base", tmp_path / "before", "-", stdin=text(7, 0)).out
    assert "+2 (5 -> 7)" in out and "-2 (2 -> 0)" in out


@pytest.mark.parametrize("stack, lines", [
    ("main;" + "walk;" * 1000 + "leaf", ["leaf", "walk", "... the frame above, 999 more times",
                                         "main"]),
    ("b;" + "a;b;" * 50 + "leaf", ["leaf", "b", "a", "... the 2 frames above, 49 more times", "b"]),
    ("walk;" * 15 + "walk", ["walk"] * 16),
    ("walk;" * 16 + "walk", ["walk", "... the frame above, 16 more times"]),
])
def test_a_long_recursion_is_printed_once(stacktop, stack, lines):
    group = stacktop("-stacks", "-", stdin=stack + " 1\n").out.split("\n\n")[1]
    assert [line[6:] for line in group.splitlines()[1:]] == lines


def test_a_deadlock_of_all_goroutines_is_pinned_on_none_but_the_main_one(stacktop):
    message, others = "all goroutines are asleep - deadlock!\n", goroutines(5, "main.work")
    out = stacktop("-stacks", "-", stdin=f"fatal error: {message}\n{others}").out
    assert out.startswith("Fatal error: " + message) and "in 1 distinct stack" in out
    main = "goroutine 1 [select]:\nmain.main()\n\t/src/shop/main.go:9\n\n"
    out = stacktop("-stacks", "-", stdin=f"fatal error: {message}\n{main}{others}").out
    assert "in main.main  main.go:9\n  panic: " + message in out
