"""A process that cannot be recorded is refused with the cause."""
import os
import re
import subprocess
import sys

import pytest
from recording import CAN_RECORD, without_privilege, wrap

pytestmark = CAN_RECORD


def test_a_target_that_a_debugger_holds(stacktop, build, start):
    subject = start(build())
    seize = f"ctypes.CDLL(None).ptrace(0x4206, {subject.pid}, None, None)"
    debugger = start(sys.executable, "-uc", f"import ctypes; {seize}; print('ready'); input()")
    assert re.search(rf"a debugger or tracer holds it: .*, pid {debugger.pid}",
                     stacktop.fails("record", f"-pid={subject.pid}"))
    debugger.communicate("\n")


def test_a_refusal_names_its_cause(stacktop, build, start):
    subject = start(build(), env={"UNDUMPABLE": "1"})
    wrap(stacktop, *without_privilege())
    cause = "lacks CAP_SYS_PTRACE" if os.geteuid() == 0 else "it is not dumpable"
    assert cause in stacktop.fails("record", f"-pid={subject.pid}")


def test_a_command_is_not_run_where_tracing_is_forbidden(stacktop, build):
    wrap(stacktop, build("refuse"), "all")
    # LeakSanitizer needs ptrace itself.
    assert "seccomp filter refuses ptrace" in stacktop.fails(
        "record", "--", "echo", "ran", env={"ASAN_OPTIONS": "detect_leaks=0"})


def test_a_command_is_not_run_without_libdw(stacktop, tmp_path):
    (tmp_path / "libdw.so.1").touch()
    assert "cannot load libdw.so.1; install the package libdw1" in stacktop.fails(
        "record", "--", "echo", "ran", env={"LD_LIBRARY_PATH": str(tmp_path)})


def test_the_proc_of_another_pid_namespace_is_refused(stacktop):
    unshare = ["unshare", "--map-root-user", "--pid", "--fork"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("namespaces are not allowed")
    wrap(stacktop, *unshare)
    # LeakSanitizer is misled by such a /proc itself.
    assert "/proc belongs to another PID namespace" in stacktop.fails(
        "record", "--", "echo", "ran", env={"ASAN_OPTIONS": "detect_leaks=0"})
