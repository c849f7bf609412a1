"""Starting programs and recording them."""
import functools
import os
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
