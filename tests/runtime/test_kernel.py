"""-kernel."""
import re
import subprocess

import pytest
from recording import without_privilege, wrap
from runtimes import folded, record_until, samples_of

SCRIPT = """
import os, sys, threading
def draw():
    while True: os.getrandom(1 << 20)
threading.Thread(target=draw, daemon=True).start()
print("ready", flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("flags", [[], ["-native"]])
def test_frames_stand_below_the_call(stacktop, start, flags):
    if subprocess.run(["cat", "/proc/self/stack"], capture_output=True).returncode:
        pytest.skip("the kernel's stacks take root")
    subject = start("/usr/bin/python3", "-c", SCRIPT)
    draw = "Eval" if flags else "<string>:draw;"

    def has_both(profile):
        return all(any(re.search(pattern, folded(sample))
                       for sample in samples_of(profile, state=state))
                   for state, pattern in [("running", draw + ".*;do_syscall_64;.*random"),
                                          ("blocked", "read;.*do_syscall_64;.*pipe_read")])
    record_until(stacktop, has_both, "-kernel", *flags, f"-pid={subject.pid}")


def test_the_missing_right_is_named(stacktop):
    wrap(stacktop, *without_privilege())
    assert re.search("-kernel: .*(CAP_PERFMON|SYS_ADMIN)",
                     stacktop.fails("record", "-kernel", "--", "true"))
