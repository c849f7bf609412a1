"""pid:N as a source."""
import os
import re
import shutil
import signal
from pathlib import Path

import pytest
from profiles import decode
from recording import CAN_RECORD, STACKS, assert_exact, seconds, wait_for_ticks, wait_until
from terminal import PATIENCE, Terminal

pytestmark = CAN_RECORD


def test_pids_are_sources_and_load_at_once(stacktop, build, start, either_way):
    first, second = start(build(), "spin"), start(build(), "deep_spin")
    done = stacktop("-proto", "-seconds=1", f"pid:{first.pid}", f"pid:{second.pid}")
    assert_exact(decode(done.stdout), {name: STACKS[name] for name in ("spin", "deep_spin")})
    assert "Saved profile in" in done.err


def test_a_pid_source_can_ask_for_cpu_time(stacktop, build, start):
    source = f"pid:{start(build(), 'sleep', 'spin').pid}/cpu"
    profile = decode(stacktop("-proto", "-seconds=1", source).stdout)
    assert profile.types == ["samples/count", "cpu/nanoseconds"]
    assert seconds(profile, "own_spin") > 0.9 * seconds(profile)
    stacktop("collect", "-store=store", "-seconds=1", source)
    assert "own_spin" in stacktop("-top", "-store=store", 'store:cpu{profile="cpu"}').out


def test_a_pid_source_follows_symbolize(stacktop, build, start):
    program = shutil.copy(build(), stacktop.folder / "program")
    source = f"pid:{start(program, 'sleep').pid}"
    os.unlink(program)  # Its names can then be had only while it is recorded.
    profile = decode(stacktop("-proto", "-seconds=1", "-symbolize=none", source).stdout)
    assert seconds(profile, thread="sleep") >= 1
    assert not seconds(profile, "own_sleep")


def test_ctrl_c_ends_a_pid_source_with_its_report(stacktop, build, start):
    subject = start(build(), "sleep")
    with Terminal(stacktop, "-top", "-seconds=600", f"pid:{subject.pid}") as terminal:
        terminal.expect("samples; Ctrl-C ends it")
        terminal.type("\x03")
        terminal.expect("own_sleep")
        assert terminal.status() == 0


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_pid_source_is_saved_before_a_signal_ends_stacktop(stacktop, build, start, ending):
    subject = start(build(), "sleep")
    recorder = stacktop.start("-top", "-seconds=600", f"pid:{subject.pid}")
    wait_for_ticks(recorder)
    for _ in range(2):  # As timeout(1) does.
        recorder.send_signal(ending)
        wait_until(lambda: recorder.poll() is not None or re.search(
            r"ShdPnd:\s0+\n", Path(f"/proc/{recorder.pid}/status").read_text()))
    assert recorder.wait(PATIENCE) == -ending
    [copy] = (stacktop.folder / "home/pprof").iterdir()
    assert "own_sleep" in stacktop("-top", copy).out


def test_a_pid_source_says_that_it_left_children_out(stacktop, build, start):
    source = f"pid:{start('sh', '-c', f'{build()} sleep; true').pid}"
    assert "child processes are left out; add -children" in stacktop(
        "-top", "-seconds=1", source).err
    done = stacktop("-proto", "-seconds=1", "-children", "-hz=200", source)
    assert "left out" not in done.err
    assert seconds(decode(done.stdout), "own_sleep") >= 1
    assert "Period: 5000000\n" in stacktop("-raw", "-", stdin=done.stdout).out


def test_a_pid_without_children_gets_no_hint(stacktop, build, start):
    assert "left out" not in stacktop("record", "-seconds=0.1", f"pid:{start(build()).pid}").err
