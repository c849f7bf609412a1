"""Native stacks as gdb, eu-stack, coredumpctl and perf script print them."""
import pytest

from pasting import WAYS


@pytest.fixture
def fold(stacktop):
    """The folded stacks of a text, and the warnings."""
    def run(text, *flags):
        done = stacktop("-folded", *flags, "-", stdin=text)
        return done.out.splitlines(), done.err
    return run


HOLDERS = {
    "perf": "shop 7 1.000000: 1 cycles:\n\t1000 {}+0x1 (/srv/shop)\n\n",
    "gdb": "#0  0x0000000000001000 in {} () from /lib/libshop.so\n",
    "eu_stack": "#0  0x0000000000001000 {}\n",
    "call_tree": "0  1 ip=10\n  1000 {} 1 ip=5f\n",
}

SHORTENED = {
    "(anonymous namespace)::Run(int)": "(anonymous namespace)::Run",
    "Cart<int>::operator()(int) const": "Cart::operator()",
    "<shop::Cart<u8>>::add": "<shop::Cart<>>::add",
    "take(int)": "take",
    "_ZN4shop4CartIiE3addEi": "shop::Cart::add",
}
KEPT = ["<shop::Cart as shop::Sum>::add", "Cart::operator()", "py::<module>:/srv/shop.py",
        "java.lang.String::<clinit>", "main.(*Cart).Add"]


@pytest.mark.parametrize("holder", HOLDERS)
def test_names_are_shortened_and_stay_so_when_saved(stacktop, fold, tmp_path, holder):
    saved = tmp_path / "saved.pb.gz"
    for printed, short in {**SHORTENED, **{name: name for name in KEPT}}.items():
        text = HOLDERS[holder].format(printed)
        assert fold(text) == ([f"{short} 1"], "")
        stacktop("-proto", f"-output={saved}", "-", stdin=text)
        assert stacktop("-folded", saved).out == f"{short} 1\n"


@pytest.mark.parametrize("mode, name", [
    ("force", "(anonymous namespace)::Cart::add"),
    ("demangle=templates", "(anonymous namespace)::Cart<int>::add"),
    ("demangle=full", "(anonymous namespace)::Cart<int>::add(int) const"),
    ("demangle=none", "(anonymous namespace)::Cart<int>::add(int) const"),
])
def test_the_modes_of_demangling(fold, mode, name):
    text = HOLDERS["gdb"].format("(anonymous namespace)::Cart<int>::add(int) const")
    assert fold(text, f"-symbolize={mode}") == ([f"{name} 1"], "")


def test_a_saved_profile_is_still_shortened_as_by_pprof(stacktop, tmp_path):
    saved = tmp_path / "saved.pb.gz"
    text = HOLDERS["perf"].format("<a::A as b::B>::run")
    stacktop("-proto", "-symbolize=none", f"-output={saved}", "-", stdin=text)
    assert stacktop("-folded", saved).out == "::run 1\n"


BT = "#0  0x0000000000001000 in pause () from /lib/libc.so.6\n#1  0x0000000000002000 in main ()\n"
WORKER = ("#0  0x0000000000001000 in pause () from /lib/libc.so.6\n"
          "#1  0x0000000000003000 in work (job=1,\n    tries=2) at shop.c:7\n"
          "#2  0x0000000000004000 in clone () from /lib/libc.so.6\n")
ALL = (f'\nThread 2 (Thread 0x7f02 (LWP 12) "worker"):\n{WORKER}'
       f'\nThread 1 (Thread 0x7f01 (LWP 11) "shop"):\n{BT}')
BOTH = ["clone;work;pause 1", "main;pause 1"]
DETACHED = "[Inferior 1 (process 11) detached]\n"


def test_the_frames_of_a_frame_filter(fold):
    text = ("#0  0x0000000000001000 in  () at /lib/libgui.so.5\n"
            "#1  0x0000000000002000 in  ()\n"
            "#2  0x0000000000003000 in Loop::run(int) () at /lib/libgui.so.5\n")
    assert fold(text) == (["Loop::run;[unknown];[libgui.so.5] 1"], "")


@pytest.mark.parametrize("text, workers, mains", [
    (BT + ALL, 1, 1),
    (ALL + "(gdb) bt\n" + BT, 1, 1),
    (BT + WORKER + BT + ALL, 1, 1),
    (WORKER[:WORKER.index("#2")] + "(More stack frames follow...)\n" + ALL, 1, 1),
    ((BT + ALL + DETACHED) * 3, 3, 3),
    ((BT + ALL) * 3, 3, 3),
    (BT * 3 + WORKER, 1, 3),
    ((BT + DETACHED) * 3 + ALL, 1, 4),
    (BT + "Continuing.\n" + ALL, 1, 2),
])
def test_a_thread_that_is_shown_twice_counts_once(fold, text, workers, mains):
    assert fold(text) == ([f"clone;work;pause {workers}", f"main;pause {mains}"], "")


def test_a_repeat_leaves_no_trace(stacktop):
    assert stacktop("-raw", "-", stdin=WORKER + ALL).out == stacktop("-raw", "-", stdin=ALL).out


PROMPTS = ["--Type <RET> for more, q to quit, c to continue without paging--",
           "---Type <return> to continue, or q <return> to quit---"]


@pytest.mark.parametrize("prompt", PROMPTS)
@pytest.mark.parametrize("answer", ["", "\n", "c\n"])
def test_the_pager_may_ask_before_any_line(fold, prompt, answer):
    lines = ALL.splitlines(keepends=True)
    for at in range(len(lines)):
        assert fold("".join([*lines[:at], prompt, answer, *lines[at:]])) == (BOTH, "")


def test_quitting_the_pager_is_a_cut(fold):
    stacks, warning = fold(ALL[:ALL.rindex("#1")] + "#1  0x0000000000005000 in idle ()\n" +
                           PROMPTS[0] + "q\nQuit\n")
    assert stacks == BOTH[:1] and "cut off" in warning


def test_a_blank_before_the_frame_numbers(fold):
    assert fold(ALL.replace("#", "# ")) == (BOTH, "")


CORE = """\
           PID: 11 (shop)
       Message: Process 11 (shop) of user 1000 dumped core.

                Stack trace of thread 11:
                #0  0x00007f0000001000 n/a (libc.so.6 + 0x1000)
                #1  0x00007f0000002000 raise (libc.so.6 + 0x2000)
                #2  0x0000550000003000 _ZN4shop3payEv (shop + 0x3000)
                #3  0x0000550000004000 _start (shop + 0x4000)

                Stack trace of thread 12:
                #0  0x00007f0000005000 n/a (n/a + 0x0)
                #1  0x00007f0000006000 n/a (/lib/libold.so (deleted) + 0x6000)
                #2  0x00007f0000007000 __clone (libc.so.6)
                ELF object binary architecture: AMD x86-64
"""


@pytest.mark.parametrize("way", WAYS)
def test_coredumpctl(fold, way):
    assert fold(WAYS[way](CORE), "-tagroot=thread") == (
        ["11;_start;shop::pay;raise;[libc.so.6] 1", "12;__clone;[libold.so];[unknown] 1"], "")


def test_coredumpctl_cut_in_a_frame(fold):
    stacks, warning = fold(CORE[:CORE.index("one (libc")])
    assert stacks == ["_start;shop::pay;raise;[libc.so.6] 1"] and "cut off" in warning


REPORTS = [
    "    #0 0x55000011bb in take /srv/shop.c:2\n"
    "    #1 0x55000011f1 in std::function<void ()>::operator()() const /srv/f.h:5:3\n"
    "    #2 0x55000010b0 in _start (/srv/shop+0x10b0) (BuildId: 12ab)\n",
    "    #0 0x55000011bb  (/srv/shop+0x11bb)\n",
    "    #0 take /srv/shop.c:2 (shop+0x11bb)\n",
]


@pytest.mark.parametrize("frames", REPORTS)
def test_a_sanitizers_report_is_named(stacktop, frames):
    text = f"READ of size 4 by thread T0\n{frames}\nfreed by thread T0 here:\n{frames}"
    assert "a sanitizer's report" in stacktop("-top", "-", stdin=text, status=2).err


def test_a_sanitizers_report_beside_a_backtrace_is_left_out(fold):
    stacks, warning = fold(REPORTS[0] + ALL)
    assert stacks == BOTH and "also holds a sanitizer's report" in warning


FIELDS = {"comm": f"{'dd':>16} ", "tid": f"{812:5} ", "period": f"{250:10} ", "event": "cycles: "}


def flat_script(fields, file=""):
    start = "".join(FIELDS[field] for field in fields.split())
    frames = [(0xffffffff81001000, "fault"), (0x401000, "add"), (0x401008, "add")]
    return "".join(f"{start} {address:16x} {name}{file}\n" for address, name in frames)


@pytest.mark.parametrize("file", ["", " (/bin/dd)"])
@pytest.mark.parametrize("fields", ["", "comm", "tid", "period", "comm tid", "comm period",
                                    "tid period", "comm tid event", "comm tid period event"])
def test_perf_script_without_call_chains_or_times(fold, fields, file):
    each = 250 if "period" in fields else 1
    assert fold(flat_script(fields, file)) == ([f"add {2 * each}", f"fault {each}"], "")


def test_perf_script_without_call_chains_has_its_threads_and_cuts(fold):
    stacks, warning = fold(flat_script("comm tid")[:-8], "-tagroot=thread,tid")
    assert stacks == ["dd;812;add 1", "dd;812;fault 1"] and "cut off" in warning


def test_an_inner_function_of_libc_is_not_where_a_thread_waits(stacktop):
    text = ("#0  lll_mutex_lock_optimized (m=0x10) at ./nptl/pthread_mutex_lock.c:48\n"
            "#1  0x0000000000002000 in std::mutex::lock() ()\n")
    assert " in std::mutex::lock\n" in stacktop("-stacks", "-", stdin=text).out
