"""pid:all, pid:name= and pid:cgroup=, each in a PID namespace of its own."""
import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from namespace import child_of
from profiles import decode
from recording import (CAN_RECORD, STACKS, assert_exact, cpu_seconds, record, seconds, wait_until,
                       wait_for_work, wrap, written)
from terminal import PATIENCE
from tmux import Tmux

pytestmark = CAN_RECORD
CONTAINER = 4 * "0123456789abcdef"


def processes(profile):
    return {sample.labels["process"] for sample in profile.samples}


def copy(stacktop, program, name):
    return shutil.copy(program, stacktop.folder / name)


class Recorder:
    def __init__(self, stacktop, *arguments):
        self.stacktop = stacktop
        self.process = stacktop.start("record", "-output=out.pb.gz", *arguments,
                                      stderr=subprocess.PIPE, text=True)
        self.pid = child_of(self.process.pid)
        wait_until(lambda: len(os.listdir(f"/proc/{self.pid}/task")) >= 3)
        self.so_far()

    def so_far(self):
        os.kill(self.pid, signal.SIGUSR1)
        [_, name, *_] = self.process.stderr.readline().replace(";", "").split()
        return decode((self.stacktop.folder / name).read_bytes())

    def wait_for(self, condition):
        wait_until(lambda: condition(self.so_far()))


@contextlib.contextmanager
def recording(stacktop, *arguments):
    """Records for as long as the block takes. Then the recorder has a `profile` and an `err`."""
    recorder = Recorder(stacktop, *arguments)
    try:
        yield recorder
    finally:
        os.kill(recorder.pid, signal.SIGTERM)
        recorder.err = recorder.process.communicate(timeout=PATIENCE)[1]
    assert recorder.process.returncode == 0, recorder.err
    recorder.profile = written(stacktop)


def test_all_are_recorded_but_stacktop(stacktop, namespace, build):
    namespace.start(copy(stacktop, build(), "first"), "sleep")
    namespace.start(copy(stacktop, build(), "second"), "deep_sleep")
    with recording(stacktop, "pid:all") as other:
        profile = decode(stacktop("-proto", "-seconds=1", "pid:all").stdout)
    assert processes(profile) == {"sh", "cat", "first", "second"}
    assert_exact(profile, {name: STACKS[name] for name in ("sleep", "deep_sleep")})
    assert seconds(profile, "own_sleep", process="first") >= 1
    assert "File:" not in stacktop("-top", "out.pb.gz").out
    assert "left out" not in other.err


@pytest.mark.parametrize("way", ["default", "ptrace"])
def test_cpu_time_of_early_and_late_processes_is_the_kernels(stacktop, namespace, build, way):
    if way == "ptrace":
        stacktop.path = stacktop.bare_path
        wrap(stacktop, shlex.join(namespace.enter), build("refuse"), "perf")
    early = namespace.start(copy(stacktop, build(), "early"), "spin")
    wait_for_work(early.outer, "spin", 0.3)
    before = sum(cpu_seconds(early.outer).values())
    with recording(stacktop, "-pid=all/cpu") as recorder:
        late = namespace.start(copy(stacktop, build(), "late"), "deep_spin", "sleep")
        wait_for_work(late.outer, "spin", 0.3)
        least = sum(cpu_seconds(late.outer).values())
    profile = recorder.profile
    assert least - 0.02 < seconds(profile, process="late") <= sum(cpu_seconds(late.outer).values())
    assert 0 < seconds(profile, process="early") <= sum(cpu_seconds(early.outer).values()) - before
    assert seconds(profile, "own_deep_spin") > 0.9 * seconds(profile, process="late")


@pytest.mark.parametrize("kind", ["threads", "forks", "programs"])
def test_brief_threads_and_processes_count_once(stacktop, namespace, build, kind):
    with recording(stacktop, "-hz=19", "pid:all/cpu") as recorder:
        script = f"echo ready; echo $({build('brief')} {kind} 300); read _"
        shell = namespace.start("sh", "-c", script)
        used = float(shell.stdout.readline())
    assert seconds(recorder.profile) == pytest.approx(used, abs=0.06)


def test_the_past_of_an_orphan_is_not_counted_at_its_end(stacktop, namespace):
    family = namespace.start(sys.executable, "-uc", """import os, time
if os.fork() == 0:
    while time.process_time() < 0.4: pass
    print("ready")
os.read(0, 1); os._exit(0)""")
    child = child_of(family.outer)
    with recording(stacktop, "pid:all/cpu") as recorder:
        os.kill(family.outer, signal.SIGKILL)
        family.wait()
        os.kill(child, signal.SIGKILL)
        wait_until(lambda: not Path(f"/proc/{child}").exists())
    assert seconds(recorder.profile) < 0.1


def test_a_name_is_that_of_the_process_or_its_program(stacktop, namespace, build):
    for name in "web-1", "web-2", "cache", "a-very-long-name-of-a-web-server":
        namespace.start(copy(stacktop, build(), name), "sleep")
    assert processes(record(stacktop, "-seconds=0.1", "pid:name=^web").profile) == {
        "web-1", "web-2"}
    assert processes(record(stacktop, "-seconds=0.1", "pid:name=server$|a/b/wall").profile) == {
        "a-very-long-nam"}
    assert "no process matches" in stacktop("record", "-seconds=0.1", "pid:name=wbe/cpu").err


def test_a_name_is_followed_through_exec(stacktop, namespace, build):
    wanted = copy(stacktop, build(), "wanted")
    shell = namespace.start(sys.executable, "-uc", f"""import os, time
while time.process_time() < 0.15: pass
print("ready"); input(); os.execl("{wanted}", "wanted", "spin")""")
    before = sum(cpu_seconds(shell.outer).values())
    with recording(stacktop, "pid:name=^wanted$/cpu") as recorder:
        print(file=shell.stdin)
        recorder.wait_for(lambda profile: seconds(profile, "own_spin") > 0)
    assert processes(recorder.profile) == {"wanted"}
    assert seconds(recorder.profile) <= sum(cpu_seconds(shell.outer).values()) - before


@pytest.mark.parametrize("flags, expected", [([], {"boss"}), (["-children"], {"boss", "subject"})])
def test_children_of_a_name_are_followed_on_request(stacktop, namespace, build, flags, expected):
    namespace.start(copy(stacktop, "/bin/sh", "boss"), "-c", f"{build()} sleep; true")
    assert processes(record(stacktop, "-seconds=0.1", *flags, "pid:name=boss").profile) == expected


def test_a_cgroup_is_one_that_the_kernel_names(stacktop, namespace):
    own = namespace.run("cat", "/proc/self/cgroup").splitlines()
    path = max((line.split(":", 2)[2] for line in own), key=len)
    assert processes(record(stacktop, "-seconds=0.1", f"pid:cgroup={path}").profile) == {
        "sh", "cat"}
    assert not record(stacktop, "-seconds=0.1", f"pid:cgroup={path}x").profile.samples


def test_a_cgroup_takes_those_below_it_and_gives_labels(stacktop, namespace, build):
    for name, path in [("web", "/shop.slice/web.service/worker"),
                       ("db", f"/shop.slice/docker-{CONTAINER}.scope/init.scope"),
                       ("pod", f"/shop.slice/kubepods/pod1/{CONTAINER[::-1]}"),
                       ("other", "/shop.slices/other.service")]:
        namespace.pretend_cgroup(namespace.start(copy(stacktop, build(), name)), path)
    profile = record(stacktop, "-seconds=0.1", "pid:cgroup=shop.slice/").profile
    assert {tuple(map(sample.labels.get, ("process", "unit", "container")))
            for sample in profile.samples} == {("web", "web.service", None),
                                               ("db", None, "0123456789ab"),
                                               ("pod", None, "fedcba987654")}


def test_a_process_is_followed_into_a_cgroup_and_out(stacktop, namespace, build):
    def is_followed():
        with contextlib.suppress(FileNotFoundError):
            return any(os.readlink(link).endswith(f"/proc/{mover.inner}/task")
                       for link in Path(f"/proc/{recorder.pid}/fd").iterdir())
    with recording(stacktop, "pid:cgroup=/in") as recorder:
        mover = namespace.start(build(), "sleep")
        namespace.pretend_cgroup(mover, "/in")
        recorder.wait_for(lambda profile: seconds(profile, "own_sleep") > 0)
        namespace.pretend_cgroup(mover, "/out")
        wait_until(lambda: is_followed() is False)
        at_exit = seconds(recorder.so_far())
    assert seconds(recorder.profile) == at_exit


def test_those_that_may_not_be_read_are_counted_in_one_line(stacktop, namespace, build):
    powerless = "setpriv", "--bounding-set=-all", "--inh-caps=-all"
    namespace.start(*powerless, copy(stacktop, build(), "app-open"))
    for _ in range(3):
        namespace.start(*powerless, copy(stacktop, build(), f"app-shut{_}"),
                        env={"UNDUMPABLE": "1"})
    stacktop.path = stacktop.bare_path
    wrap(stacktop, shlex.join(namespace.enter), *powerless)
    done = record(stacktop, "-seconds=0.1", "pid:name=^app")
    assert processes(done.profile) == {"app-open"}
    [line] = (line for line in done.err.splitlines() if "not permitted" in line)
    assert "left out 3 processes that may not be read, such as app-shut0, pid" in line


def test_the_live_view_gains_a_process(stacktop, namespace, build):
    with Tmux(stacktop, "-tui", "-seconds=2", "pid:all", size=(200, 50)) as screen:
        screen.expect("● live", without="own_sleep")
        namespace.start(build(), "sleep")
        screen.expect("own_sleep")
        screen.leave()


@pytest.mark.parametrize("arguments, message", [
    ("-top pid:name=", "expected a regex"),
    ("-top pid:name=(/cpu", "missing"),
    ("-top pid:cgroup=", "expected a path"),
    ("-top pid:all/now", "one look takes one process"),
    ("-top pid:all/heap", "for many, pid:all"),
    ("-top -hz=10001 pid:all", "-hz must be from 1 to 10000"),
    ("record -mode=wall pid:all/cpu", "-mode asks for another time"),
    ("record pid:1/now", "one look is no recording"),
    ("collect -every=1s pid:name=(", "missing"),
    ("collect -every=1s -hz=-1 pid:all", "-hz must be"),
])
def test_errors(stacktop, namespace, arguments, message):
    assert message in stacktop.fails(*arguments.split())
