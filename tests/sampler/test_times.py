"""What a recording knows of time, the files that it writes meanwhile, and the `command` label."""
import datetime
import json
import signal
import subprocess
import time

import pytest
from profiles import decode
from recording import (CAN_RECORD, record, recording_of, seconds, wait_for_ticks, wait_for_work,
                       wait_until)
from terminal import PATIENCE

pytestmark = CAN_RECORD


def filled(folder, pattern):
    wait_until(lambda: any(path.stat().st_size for path in folder.glob(pattern)))
    return next(folder.glob(pattern))


def test_a_sleeper_is_one_slice_and_a_range_takes_times_of_day(stacktop, build, start):
    subject = start(build(), "sleep", "spin")
    with recording_of(stacktop, subject.pid) as recorder:
        moment = time.time_ns() // 10**6
        wait_for_work(subject.pid, "spin", 0.05)
    events = json.loads(stacktop("-perfetto", "out.pb.gz").out)["traceEvents"]
    [sleep] = [event for event in events if event["name"] == "own_sleep"]
    assert sleep["dur"] / 1e6 == pytest.approx(seconds(recorder.profile, "own_sleep"))
    lanes = stacktop("-timeline", "out.pb.gz").out.splitlines()
    assert any(lane.startswith(50 * "·") and " sleep (tid" in lane for lane in lanes)

    since = datetime.datetime.fromtimestamp(moment / 1e3, datetime.timezone.utc).isoformat()
    span = f"-time_range={since}..{(moment + 20) / 1e3:.3f}"
    assert stacktop("-folded", "-show=own_sleep", "-focus=own_sleep", span,
                    "out.pb.gz").out == "own_sleep 20000000\n"


def test_last_and_sigusr1(stacktop, build, start):
    subject = start(build(), "sleep", "deep_spin")
    with recording_of(stacktop, subject.pid, "-last=50ms") as recorder:
        for name in "out.001.pb.gz", "out.002.pb.gz":
            wait_for_work(subject.pid, "spin", 0.06)
            recorder.send_signal(signal.SIGUSR1)
            interim = decode(filled(stacktop.folder, name).read_bytes())
            assert seconds(interim, "own_sleep") == pytest.approx(0.05)
    assert seconds(recorder.profile, "own_sleep") == pytest.approx(0.05)
    assert "Wrote out.002.pb.gz" in recorder.err


def test_shedding_keeps_names_and_labels_apart(stacktop, build, start):
    """Each child brings new samples and strings, so the table is built anew many times."""
    script = f"{build()} sleep <&3 & for i in $(seq 200); do /bin/true; done; sleep 0.2; kill $!"
    profile = record(stacktop, "-hz=2000", "-last=100ms", "--", "bash", "-c",
                     f"exec 3< <(exec sleep 100); holder=$!; {script} $holder").profile
    assert {sample.labels["command"] for sample in profile.samples} <= {"bash", "sleep", "subject"}
    assert seconds(profile, "own_sleep") == seconds(profile, "own_sleep", command="subject",
                                                    thread="sleep", state="blocked") < 0.1001


def test_a_killed_recording_is_kept(stacktop, build, start):
    subject = start(build(), "sleep")
    killed, ended = (stacktop.start("record", f"-output={name}", f"-pid={subject.pid}")
                     for name in ("killed", "ended"))
    wait_for_ticks(killed)
    partial = filled(stacktop.folder, "killed.*.partial")
    filled(stacktop.folder, "ended.*.partial")
    killed.kill()
    ended.terminate()
    assert (killed.wait(PATIENCE), ended.wait(PATIENCE)) == (-signal.SIGKILL, 0)
    assert seconds(decode(partial.read_bytes()), "own_sleep") > 0
    assert {path.name for path in stacktop.folder.glob("*ed*")} == {"ended", partial.name}


@pytest.mark.parametrize("title, label", [
    ("/usr/bin/sh", "sh input.txt"),
    ("db: alice shop idle", "db: alice shop idle input.txt"),
    ("db: master /bin/db --key hunter2", "db: master /bin/db input.txt"),
    ("db: url=x hunter2", "db: input.txt"),
    ("/opt/db hunter2 input.txt", "db input.txt input.txt")])
def test_a_command_has_no_secrets(stacktop, title, label):
    (stacktop.folder / "input.txt").touch()
    words = title, "-c", "echo; read line", "hunter2", "--key=input.txt", "input.txt", "."
    with subprocess.Popen(words, executable="/bin/sh", cwd=stacktop.folder, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as shell:
        shell.stdout.readline()
        profile = record(stacktop, "-seconds=0.03", f"-pid={shell.pid}").profile
    assert {sample.labels["command"] for sample in profile.samples} == {label}
