"""Following processes as they fork, run other programs and end."""
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from recording import (BRIEFLY, CAN_RECORD, assert_exact, record, recording_of, seconds,
                       wait_for_ticks, wait_for_work, wait_until, without_privilege, wrap, written)
from terminal import PATIENCE

pytestmark = CAN_RECORD


def test_brief_children_are_left_out_on_request(stacktop, build):
    script = f"""import subprocess, time
subprocess.run(["{build('brief')}", "forks", "200"], stdout=subprocess.DEVNULL)
while time.process_time() < 0.2: pass"""
    profile = record(stacktop, "-mode=cpu", "-children=false", "--", sys.executable, "-c",
                     script).profile
    assert 0.1 < seconds(profile) < 0.35  # The children have used 0.4 s.


def test_cpu_time_of_children_from_before_is_left_out(stacktop, build, start):
    # Each child uses 0.2 s. The second has ended, but is waited for only during the recording.
    parent = start(sys.executable, "-uc", f"""import os, subprocess, time
command = ["{build('brief')}", "threads", "100"]
subprocess.run(command, stdout=subprocess.DEVNULL)
child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
print("ready"); input(); child.wait()
enough = time.process_time() + 0.1
while time.process_time() < enough: pass
print("done"); input()""")
    with recording_of(stacktop, parent.pid, "-mode=cpu", "-children") as recorder:
        print(file=parent.stdin, flush=True)
        assert parent.stdout.readline() == "done\n"
    assert 0.08 < seconds(recorder.profile) < 0.2


@pytest.mark.parametrize("flags, processes", [([], {"sh", "cat", "subject"}),
                                              (["-children=false"], {"sh"})])
def test_children_of_a_command_are_followed_through_exec(stacktop, build, flags, processes):
    recorder = stacktop.start("record", "-hz=500", "-output=out.pb.gz", *flags, "--", "sh", "-c",
                              f"{build()} sleep | cat; true",
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert recorder.stdout.readline() == b"ready\n"
    wait_for_ticks(recorder)
    recorder.communicate(timeout=PATIENCE)
    profile = written(stacktop)
    assert {sample.labels["process"] for sample in profile.samples} - {"stacktop"} == processes
    assert (seconds(profile, "own_sleep") > 0) == ("subject" in processes)


def test_children_of_a_pid_are_followed_on_request(stacktop, build, start):
    shell = start("sh", "-c", f"{build()} sleep; true")
    assert not seconds(record(stacktop, *BRIEFLY, f"-pid={shell.pid}").profile, "own_sleep")
    done = record(stacktop, *BRIEFLY, "-children", f"-pid={shell.pid}")
    assert seconds(done.profile, "own_sleep") >= 0.3
    assert "3 threads in 2 processes" in done.err


def test_exec_from_another_thread_does_not_end_the_recording(stacktop, build, either_way):
    recorder = stacktop.start("record", "-hz=10000", "-output=out.pb.gz", "--", build(),
                              "restarting", env={"RESTARTS": 40 * "x"},
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert recorder.stdout.readline() == b"ready\n"
    wait_for_ticks(recorder)
    recorder.communicate(timeout=PATIENCE)
    assert recorder.returncode == 0
    assert seconds(written(stacktop), "own_sleep") > 0


def test_a_process_whose_main_thread_has_ended(stacktop, build, start):
    subject = start(build(), "sleep", "spin", env={"MAIN_ENDS": "1"})
    wait_until(lambda: "(zombie)" in Path(f"/proc/{subject.pid}/status").read_text())
    tid = max(os.listdir(f"/proc/{subject.pid}/task"), key=lambda tid: int(tid) != subject.pid)
    with recording_of(stacktop, tid) as recorder:
        wait_for_work(subject.pid, "spin", 0.1)
    assert_exact(recorder.profile, {"sleep": ["sleep"], "spin": ["spin"]})


def test_a_command_that_becomes_untraceable_still_ends_the_recording(stacktop, build):
    shutil.copy(build("secretive"), stacktop.folder)
    wrap(stacktop, *without_privilege())
    recorder = stacktop.start("record", "-hz=500", "--", "./secretive", stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    print(file=recorder.stdin, flush=True)
    assert recorder.stdout.readline() == "hidden\n"
    wait_for_ticks(recorder)
    assert "could not be traced" in recorder.communicate(timeout=PATIENCE)[1]
    assert recorder.returncode == 0
