"""The target runs as it would without the recorder."""
import re
import signal

import pytest
from recording import (BRIEFLY, CAN_RECORD, cpu_seconds, record, record_work, recording_of, seconds,
                       stacks, thread_files, wait_for_work, wait_until, wait_until_sampling, wrap)

pytestmark = CAN_RECORD


def test_the_target_sees_no_eintr_and_loses_no_signal(stacktop, build, start, either_way):
    subject = start(build(), "polling", "polling", "polling", "raising", "churning")
    profile = record_work(stacktop, subject, "-hz=5000", busy="polling|raising",
                          work=0.05).profile
    assert seconds(profile, "own_polling", state="running") > 0
    assert seconds(profile, "own_raising", state="running") > 0
    assert subject.communicate("")[0] == "interrupted 0, lost 0\n"


@pytest.mark.parametrize("kind", ["pipe", "vector", "socket"])
def test_no_write_comes_back_short(stacktop, build, start, either_way, kind):
    subject = start(build("writer"), kind)
    with recording_of(stacktop, subject.pid, "-hz=2000") as recorder:
        print(file=subject.stdin, flush=True)
        wait_until(lambda: sum(cpu_seconds(subject.pid, "writer").values()) > 0.2)
    assert subject.communicate("")[0] == "0 short\n"
    assert seconds(recorder.profile, "own_write", state="blocked") > 0
    assert seconds(recorder.profile, "own_read", state="running") > 0
    assert either_way == "default" or "makes large blocking writes" in recorder.err


def test_the_target_survives_sigkill_of_the_recorder(stacktop, build, start, either_way):
    subject = start(build(), "spin", "deep_spin")
    recorder = stacktop.start("record", "-hz=10000", f"-pid={subject.pid}")
    wait_until_sampling(recorder)
    wait_for_work(subject.pid, "spin", 0.02)
    recorder.kill()
    recorder.wait()
    assert all("TracerPid:\t0" in status and "stop" not in status
               for status in thread_files(subject.pid, "status"))
    assert subject.communicate("")[0] == "interrupted 0, lost 0\n"
    assert not list(stacktop.folder.glob("*.gz"))


def test_a_stopped_target_stays_stopped(stacktop, build, start, either_way):
    subject = start(build(), "spin")
    subject.send_signal(signal.SIGSTOP)
    wait_until(lambda: all("(stopped)" in text for text in thread_files(subject.pid, "status")))
    profile = record(stacktop, *BRIEFLY, f"-pid={subject.pid}").profile
    assert seconds(profile, thread="spin", state="blocked") >= 0.3
    assert stacks(profile, "spin") in ({("spin", "thread")}, {("[incomplete]",)})  # In an epilogue.
    assert all("(stopped)" in text for text in thread_files(subject.pid, "status"))


@pytest.mark.parametrize("ending, status", [("exit 0", 0), ("exit 7", 7), ("kill -9 $$", 137)])
def test_a_command_keeps_its_streams_limits_and_status(stacktop, either_way, ending, status):
    wrap(stacktop, "prlimit", "--nofile=500:")
    script = f'read line; echo "$line $0"; ulimit -n >&2; (ls /proc/$$/fd >&2); {ending}'
    done = record(stacktop, "-hz=10000", "--", "sh", "-c", script, "-hz=1", stdin="hello\n",
                  status=status)
    assert done.out == "hello -hz=1\n"
    assert re.match(r"500\n0\n1\n2\n\D", done.err)
