"""Starting programs and recording them."""
import contextlib
import functools
import os
import platform
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from native import tool
from profiles import decode
from terminal import PATIENCE

SOURCES = Path(__file__).resolve().parent.parent / "fixtures/record"
BRIEFLY = "-seconds=0.3", "-hz=200"
OPTIMIZED = "-fomit-frame-pointer"
CAN_RECORD = pytest.mark.skipif(platform.machine() != "x86_64", reason="recording needs x86-64")


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    @functools.cache
    def compiled(name="subject", flags=OPTIMIZED):
        path = tmp_path_factory.mktemp("built") / name
        tool("gcc", "-O2", "-pthread", "-fno-optimize-sibling-calls", *flags.split(),
             SOURCES / f"{name}.c", "-o", path)
        return path
    return compiled


@pytest.fixture
def start():
    """Starts a command and waits for its "ready". It is killed, with its children, in the end."""
    started = []

    def start_one(*command, env=None, **keywords):
        started.append(subprocess.Popen(
            list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
            env={**os.environ, **(env or {})}, start_new_session=True, **keywords))
        assert started[-1].stdout.readline() == "ready\n"
        return started[-1]

    yield start_one
    for process in started:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()


def wrap(stacktop, *command):
    """From now on, stacktop runs under this command."""
    script = stacktop.folder / f"wrapped-{Path(stacktop.path).name}"
    script.write_text(f'#!/bin/sh\nexec {" ".join(map(str, command))} "{stacktop.path}" "$@"\n')
    script.chmod(0o755)
    stacktop.path = str(script)


@pytest.fixture(params=["default", "ptrace"])
def either_way(request, stacktop, build):
    if request.param == "ptrace":
        wrap(stacktop, build("refuse"), "perf")
    return request.param


def without_privilege():
    """What to put before a command, so that even root runs it with no capabilities."""
    return ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []


def written(stacktop):
    return decode((stacktop.folder / "out.pb.gz").read_bytes())


def record(stacktop, *arguments, **keywords):
    done = stacktop("record", "-output=out.pb.gz", *arguments, **keywords)
    done.profile = written(stacktop)
    return done


def names(sample):
    return [frame.name for frame in sample.frames]


def seconds(profile, function=None, **labels):
    return sum(sample.values[1] for sample in profile.samples
               if labels.items() <= sample.labels.items()
               and (function is None or function in names(sample))) / 1e9


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


# The frames of subject.c under own_thread, leaf first.
STACKS = {
    "sleep": ["sleep"],
    "spin": ["spin"],
    "deep_sleep": ["sleep", *200 * ["descend"], "deep_sleep"],
    "deep_spin": ["spin", *200 * ["descend"], "deep_spin"],
    "signalled": ["sleep", "handler", "signalled"],
    "littered": ["sleep", "array", "littered"],
    "realigned": ["sleep", "aligned", "realigned"],
}


def stacks(profile, thread):
    """The distinct stacks of a thread, by the fixture's own frames and the recorder's marks."""
    return {tuple(name.removeprefix("own_") for name in names(sample)
                  if name.startswith(("own_", "[")))
            for sample in profile.samples if sample.labels["thread"] == thread}


def assert_exact(profile, expected):
    """A busy thread that is met in a brief wait runs on while it is read, and is marked for it."""
    def is_blurred(sample):
        return ("spin" in sample.labels["thread"] and sample.labels.get("state") == "blocked"
                and "[incomplete]" in names(sample))
    sharp = profile._replace(samples=[s for s in profile.samples if not is_blurred(s)])
    assert all(seconds(sharp, thread=thread) > 0.9 * seconds(profile, thread=thread)
               for thread in expected)
    assert {thread: stacks(sharp, thread) for thread in expected} == {
        thread: {(*frames, "thread")} for thread, frames in expected.items()}


def thread_files(pid, name):
    texts = []
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            texts.append((thread / name).read_text())
    return texts


def wait_until_sampling(recorder):
    """It opens this file of a thread when it first looks at it."""
    def is_sampling():
        with contextlib.suppress(FileNotFoundError):
            return any(os.readlink(link).endswith("/syscall") and "/task/" in os.readlink(link)
                       for link in Path(f"/proc/{recorder.pid}/fd").iterdir())
    wait_until(is_sampling)


def wait_for_ticks(recorder):
    """Until it has looked at all threads some times over, going by its reads and its sleeps."""
    def reads():
        return int(re.search(r"syscr: (\d+)", Path(f"/proc/{recorder.pid}/io").read_text())[1])

    def sleeps():
        return sum(int(re.search(r"^voluntary\w+:\s+(\d+)", status, re.MULTILINE)[1])
                   for status in thread_files(recorder.pid, "status"))
    wait_until_sampling(recorder)
    enough_reads, enough_sleeps = reads() + 100, sleeps() + 5
    wait_until(lambda: reads() > enough_reads and sleeps() > enough_sleeps)


def cpu_seconds(pid, pattern=""):
    """The CPU time so far of each thread whose name matches."""
    times = {}
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if re.search(pattern, (thread / "comm").read_text()):
                times[thread.name] = int((thread / "schedstat").read_text().split()[0]) / 1e9
    return times


def wait_for_work(pid, pattern, work):
    """Until each thread whose name matches has had `work` more seconds on a CPU."""
    before = cpu_seconds(pid, pattern)
    wait_until(lambda: all(used >= before.get(tid, 0) + work
                           for tid, used in cpu_seconds(pid, pattern).items()))


@contextlib.contextmanager
def recording_of(stacktop, pid, *arguments):
    """Records for as long as the block takes. Then the recorder has a `profile` and an `err`."""
    recorder = stacktop.start("record", "-hz=500", "-output=out.pb.gz", *arguments, f"-pid={pid}",
                              stderr=subprocess.PIPE, text=True)
    try:
        wait_for_ticks(recorder)
        yield recorder
    finally:
        recorder.terminate()
        recorder.err = recorder.communicate(timeout=PATIENCE)[1]
    assert recorder.returncode == 0, recorder.err
    recorder.profile = written(stacktop)


def record_work(stacktop, subject, *arguments, busy="spin", work=0.1):
    """Records until the threads named like `busy` have done some work, however long that takes."""
    with recording_of(stacktop, subject.pid, *arguments) as recorder:
        wait_for_work(subject.pid, busy, work)
    return recorder
