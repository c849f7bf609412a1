"""How stacktop record ends, what it writes, and its errors."""
import shutil
import signal
from pathlib import Path

import pytest
from profiles import decode
from recording import CAN_RECORD, record, seconds, wait_for_ticks, written
from terminal import PATIENCE, Terminal

pytestmark = CAN_RECORD


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, None])
def test_what_was_recorded_is_kept(stacktop, build, start, ending):
    subject = start(build(), "sleep")
    recorder = stacktop.start("record", "-output=out.pb.gz", f"-pid={subject.pid}")
    wait_for_ticks(recorder)
    if ending:
        recorder.send_signal(ending)
    else:
        subject.stdin.close()  # It stays a zombie.
    assert recorder.wait(PATIENCE) == 0
    assert seconds(written(stacktop), "own_sleep") > 0
    if not ending:
        subject.wait()


def test_progress_and_ctrl_c_on_a_terminal(stacktop, build, start):
    subject = start(build(), "sleep")
    with Terminal(stacktop, "record", f"-pid={subject.pid}") as terminal:
        terminal.expect("samples; Ctrl-C ends it")
        terminal.type("\x03")
        terminal.expect("stacktop -topdown stacktop.wall.001.pb.gz")
        assert terminal.status() == 0


def test_the_output_is_no_program(stacktop):
    program = Path(shutil.copy("/bin/true", stacktop.folder / "new"))
    assert "would replace the program" in stacktop.fails("record", "-output=new", "--", "./new")
    assert program.read_bytes() == Path("/bin/true").read_bytes()


def test_a_default_name_overwrites_nothing(stacktop):
    (stacktop.folder / "stacktop.wall.001.pb.gz").write_text("mine")
    assert "stacktop.wall.002.pb.gz" in stacktop("record", "--", "true").err
    assert (stacktop.folder / "stacktop.wall.001.pb.gz").read_text() == "mine"
    assert decode((stacktop.folder / "stacktop.wall.002.pb.gz").read_bytes()).types


def test_a_command_outlives_the_time_limit(stacktop):
    script = "until test -s out.pb.gz; do sleep 0.01; done; exit 3"
    record(stacktop, "-seconds=0.05", "--", "sh", "-c", script, status=3)


@pytest.mark.parametrize("arguments, message", [
    ("record", "either -pid=N or -- COMMAND"),
    ("record -pid=1 -- true", "either -pid=N or -- COMMAND"),
    ("record 1234", 'unexpected "1234"; name a process as -pid=N'),
    ("record ls -d", "put -- before the command ls"),
    ("record -hz=0 -- true", "-hz must be from 1 to 10000"),
    ("record -seconds=-1 -- true", "-seconds must be"),
    ("record -mode=heap -- true", "heap"),
    ("record -pid=99999999", "pid 99999999: there is no such process"),
    ("record -pid=0", "pid 0: there is no such process"),
    ("record -pid=4294967297", "there is no such process"),
    ("record -- ./missing", "./missing: cannot run it: No such file"),
    ("record -output=no/folder -- echo ran", "cannot write no/folder"),
    ("record -output=- -- echo ran", "/dev/stdout"),
    ("-top pid:99999999", "pid:99999999: there is no such process"),
    ("-top pid:redis", "as in pid:1234"),
    ("-top pid:99999999/heap", "or pid:1234/cpu"),
])
def test_errors(stacktop, arguments, message):
    assert message in stacktop.fails(*arguments.split())
    assert not list(stacktop.folder.glob("*.gz"))
