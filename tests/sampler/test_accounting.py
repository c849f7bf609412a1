"""All of a thread's time is in the profile once, under the right labels."""
import os
import re
import signal
import time

import pytest
from native import Program
from recording import (BRIEFLY, CAN_RECORD, cpu_seconds, record, record_work, seconds, thread_files,
                       wait_for_ticks, wait_until, wrap)
from terminal import PATIENCE

pytestmark = CAN_RECORD


def test_types_labels_and_mappings(stacktop, build, start):
    subject = start(build(), "sleep", "spin")
    wait_until(lambda: any(text.startswith("34 ")  # In pause().
                           for text in thread_files(subject.pid, "syscall")))
    done = record(stacktop, *BRIEFLY, f"-pid={subject.pid}")
    profile = done.profile
    assert profile.types == ["samples/count", "wall/nanoseconds"]
    assert profile.mappings[0] == (str(build()), Program(build()).build_id)
    assert all(build_id for _, build_id in profile.mappings)
    assert {sample.labels["tid"] for sample in profile.samples} == {
        int(tid) for tid in os.listdir(f"/proc/{subject.pid}/task")}
    whole = seconds(profile, thread="spin", state="running", process="subject", pid=subject.pid)
    assert whole >= 0.3
    assert seconds(profile, thread="sleep") == seconds(profile, tid=subject.pid) == whole
    assert seconds(profile, thread="sleep", state="blocked", syscall="pause") == whole
    assert all(("syscall" in sample.labels) == (sample.labels["state"] == "blocked")
               for sample in profile.samples)
    assert re.search(r"Recorded \d+ samples of 3 threads.*\n.*-topdown out.pb.gz", done.err)


def test_every_quiet_thread_gets_all_its_time_even_with_few_files(stacktop, build, start):
    subject = start(build(), *300 * ["sleep"])
    wrap(stacktop, "prlimit", "--nofile=300:300")
    profile = record(stacktop, *BRIEFLY, f"-pid={subject.pid}").profile
    assert seconds(profile, tid=subject.pid) >= 0.3
    assert seconds(profile, "own_sleep") == pytest.approx(300 * seconds(profile, tid=subject.pid))


def test_cpu_mode_leaves_out_waiting(stacktop, build, start, either_way):
    subject = start(build(), "sleep", "spin")
    profile = record_work(stacktop, subject, "-mode=cpu").profile
    assert profile.types == ["samples/count", "cpu/nanoseconds"]
    assert 0.9 * seconds(profile) < seconds(profile, "own_spin") <= seconds(profile)
    assert 0.09 < seconds(profile) <= sum(cpu_seconds(subject.pid).values())
    assert not any("state" in sample.labels for sample in profile.samples)


def test_brief_sleeps_are_blocked_time_by_the_schedulers_count(stacktop, build, either_way):
    done = record(stacktop, "-hz=500", "--", build("napper"))
    awake, whole = float(done.out), seconds(done.profile)
    assert seconds(done.profile, state="running") == pytest.approx(awake, abs=0.06 * whole)
    assert seconds(done.profile, syscall="clock_nanosleep") == pytest.approx(whole - awake,
                                                                             abs=0.06 * whole)


@pytest.mark.parametrize("mode", ["wall", "cpu"])
@pytest.mark.parametrize("habit", [[], ["sleeps"]])
def test_a_cheap_system_call_does_not_draw_the_stops(stacktop, build, mode, habit):
    wrap(stacktop, build("refuse"), "perf")
    profile = record(stacktop, f"-mode={mode}", "-hz=999", "--", build("caller"), *habit).profile
    assert seconds(profile, "own_call") < 0.4 * seconds(profile, "own_compute")


@pytest.mark.parametrize("kind", ["threads", "forks", "programs"])
def test_cpu_time_of_brief_lives_is_all_there(stacktop, build, either_way, kind):
    done = record(stacktop, "-mode=cpu", "--", build("brief"), kind, "300")
    assert seconds(done.profile) == pytest.approx(float(done.out), rel=0.1)
    assert len(done.profile.mappings) == len(set(done.profile.mappings))
    if "using ptrace" in done.err and kind != "threads":
        assert seconds(done.profile, "[unsampled]") > 0
        assert "a higher -hz helps" in done.err
    else:
        assert 0.3 < seconds(done.profile, "own_work", thread="worker") < 0.8
        assert seconds(done.profile, "[incomplete]") < 0.03


def test_a_gap_in_the_recording_is_told_in_the_file(stacktop, build, start):
    subject = start(build(), "sleep")
    recorder = stacktop.start("record", "-output=out.pb.gz", f"-pid={subject.pid}")
    wait_for_ticks(recorder)
    recorder.send_signal(signal.SIGSTOP)
    wait_until(lambda: all("(stopped)" in text for text in thread_files(recorder.pid, "status")))
    time.sleep(2.1)  # At least: a shorter pause is no gap.
    recorder.send_signal(signal.SIGCONT)
    wait_for_ticks(recorder)
    recorder.terminate()
    assert recorder.wait(PATIENCE) == 0
    assert "\nWarning: the recording leaves out" in stacktop("-top", "out.pb.gz").out
