"""What debuggers, tracers, the kernel and Java's servers print, also as people paste it."""
import subprocess
from pathlib import Path

import pytest
from pasting import WAYS

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures" / "tools"
PAY, SAVE = "shop.Shop.main;shop.Till.pay 1", "java.lang.Thread.run;shop.Till.save"
SYSCALL = "entry_SYSCALL_64_after_hwframe"
STACKS = {
    "android": [f"{SAVE};[libdisk.so];disk::File::sync;fsync 1", PAY],
    "hadoop": [f"{SAVE} 1", PAY],
    "jhsdb": [f"{SAVE} 1", PAY],
    "spring": [f"{SAVE} 1", PAY],
    "hot_threads": ["java.lang.Thread.run;shop.Till.pay 9", f"{SAVE} 1"],
    "lldb": ["[libstdc++.so.6];Job::operator();Cart::add;Cart::weigh 1", "main;pause 1"],
    "leaks": ["main;[libcart.so];malloc 120", "main;operator new 72"],
    "pytest_timeout": ["runpy:_run_module_as_main;srv.till:test_pay 1",
                       "srv.till:serve;srv.till:pay;srv.till:pay;srv.till:pay 1"],
    "kernel": ["do_syscall_64;cart_spin 1", "ret_from_fork;cart_wait;schedule 1"],
    "kernel_arm": ["kthread;cart_wait;schedule;__schedule 1"],
    "proc_stack": [f"{SYSCALL};do_wait 1", f"{SYSCALL};futex_wait 2"],
    "bpftrace": ["[unknown] 2", "[unknown];Cart::add 41", f"main;read;{SYSCALL};vfs_read 3"],
    "bcc": ["[Missed User Stack];schedule 30", "[unknown];Cart::add;schedule 4100"],
    "stackcount": ["main;malloc 3", "main;pay;malloc 14"],
    "dtrace": ["[unknown];main;Cart::add;[shop] 41", "main;__read;sys_syscall;read 3"],
    "pt_pmp": ["clone;operator<<;[libaio] 4", "clone;start_thread;await;pthread_cond_wait 31",
               "main;poll 1"],
}
REFUSED = {("pt_pmp", "deep-in-a-log"), ("kernel_arm", "record-in-docker"),
           ("proc_stack", "record-in-docker")}


def text_of(tool):
    return (FIXTURES / f"{tool}.txt").read_text()


@pytest.fixture
def fold(stacktop):
    def run(text, *flags):
        done = stacktop("-folded", *flags, "-", stdin=text)
        return sorted(done.out.splitlines()), done.err
    return run


@pytest.mark.parametrize("tool", STACKS)
def test_stacks_and_counts(fold, tool):
    assert fold(text_of(tool)) == (STACKS[tool], "")


@pytest.mark.parametrize("way", WAYS)
def test_pasted(fold, way):
    found = {tool: fold(WAYS[way](text_of(tool)))[0] for tool in STACKS
             if (tool, way) not in REFUSED}
    assert found == {tool: STACKS[tool] for tool in found}


@pytest.mark.parametrize("tool, flag, stack", [
    ("leaks", "-sample_index=inuse_objects", "main;operator new 3"),
    ("leaks", "-tagroot=leak", "indirect;main;[libcart.so];malloc 120"),
    ("bpftrace", "-sample_index=bytes", "[libc.so.6];pay 4096"),
    ("bpftrace", "-tagroot=key", "idle;[unknown] 2"),
    ("dtrace", "-tagroot=key", "shop;main;__read;sys_syscall;read 3"),
    ("bcc", "-tagroot=thread", "my shop;[Missed User Stack];schedule 30"),
    ("kernel", "-tagroot=thread,state", "kworker/u8:0;D;ret_from_fork;cart_wait;schedule 1"),
    ("kernel_arm", "-tagroot=thread,tid", "shop;812;kthread;cart_wait;schedule;__schedule 1"),
    ("pytest_timeout", "-tagroot=thread",
     "till (1);srv.till:serve;srv.till:pay;srv.till:pay;srv.till:pay 1"),
    ("android", "-tagroot=lock,holder,holder_tid", f"shop.Till@734e62f;saver;14;{PAY}"),
    ("hadoop", "-tagroot=lock,holder,holder_tid", f"shop.Till@734e62f;saver;14;{PAY}"),
    ("spring", "-tagroot=lock,holder,holder_tid", f"shop.Till@734e62f;saver;14;{PAY}"),
    ("jhsdb", "-tagroot=lock,holder,holder_tid", f"shop.Till@734e62f;14;14;{PAY}"),
])
def test_types_and_labels(fold, tool, flag, stack):
    assert stack in fold(text_of(tool), flag)[0]


def test_off_cpu_time_is_a_time(stacktop):
    assert "4.13ms total" in stacktop("-top", "-", stdin=text_of("bcc")).out


@pytest.mark.parametrize("tool, end", [
    ("bpftrace", "add(int, char"), ("bcc", "    schedule\n    --\n    Cart"), ("dtrace", "`main\n"),
    ("leaks", "0x40a4b)\n"), ("pytest_timeout", "as_main\n"), ("hot_threads", "Till.java:7)\n"),
    ("kernel", "do_syscall_64+0x3e/0x90\n")])
def test_a_cut_is_told(fold, tool, end):
    text = text_of(tool)
    assert "cut off" in fold(text[:text.index(end) + len(end)])[1]


def test_lldb_counts_each_stop(fold):
    assert "main;pause 2" in fold(text_of("lldb") * 2)[0]


def test_a_real_leak(fold, tmp_path):
    source = "#include <stdlib.h>\nint main(void) { for (int i = 0; i < 3; i++) malloc(10); }"
    subprocess.run(["gcc", "-g", "-w", "-O0", "-fno-builtin", "-fsanitize=leak", "-xc", "-", "-o",
                    tmp_path / "leak"], input=source, text=True, check=True)
    report = subprocess.run([tmp_path / "leak"], env={}, capture_output=True, text=True).stderr
    (stack,), warnings = fold(report)
    # The last block may still be in a register.
    assert "main;" in stack and stack.endswith(("malloc 30", "malloc 20")) and warnings == ""
