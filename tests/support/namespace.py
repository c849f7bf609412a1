"""A PID namespace of a test's own, so that pid:all and its kin see no other process."""
import os
import shlex
import subprocess
from pathlib import Path

import pytest
from recording import wait_until, wrap


def child_of(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children")
    wait_until(children.read_text)
    return int(children.read_text().split()[0])


def inner_pid(pid):
    [ids] = (line for line in Path(f"/proc/{pid}/status").read_text().splitlines()
             if line.startswith("NSpid:"))
    return int(ids.split()[-1])


class Namespace:
    """Its first process is a shell, which waits for orphans. All end with that one."""

    def __init__(self, folder):
        is_root = os.geteuid() == 0
        unshare = ["unshare", *([] if is_root else ["--map-root-user"]), "--pid", "--kill-child",
                   "--mount-proc"]
        if subprocess.run([*unshare, "true"], capture_output=True).returncode:
            pytest.skip("namespaces are not allowed")
        self.folder, self.started = folder, []
        self.enter = []
        self.first = self.start(*unshare, "sh", "-c", "echo ready; cat; true")
        self.enter = ["nsenter", f"--target={self.first.outer}", "--pid", "--mount",
                      *([] if is_root else ["--user", "--preserve-credentials"]),
                      f"--wdns={folder}"]

    def start(self, *command, env=None):
        """Waits for its "ready". `outer` is its id as the test sees it, and `inner` its own."""
        process = subprocess.Popen([*self.enter, *map(str, command)], stdin=subprocess.PIPE,
                                   stdout=subprocess.PIPE, text=True, bufsize=1,
                                   env={**os.environ, **(env or {})})
        self.started.append(process)
        assert process.stdout.readline() == "ready\n"
        process.outer = child_of(process.pid)
        process.inner = inner_pid(process.outer)
        return process

    def run(self, *command):
        return subprocess.run([*self.enter, *map(str, command)], check=True, text=True,
                              stdout=subprocess.PIPE).stdout

    def pretend_cgroup(self, process, path):
        """Making a real one would change the machine. This changes only our own /proc."""
        text = self.folder / f"cgroup-{process.inner}"
        is_mounted = text.exists()
        with open(text, "r+" if is_mounted else "w") as file:
            file.write(f"0::{path}\n")
            file.truncate()
        if not is_mounted:
            self.run("mount", "--bind", text, f"/proc/{process.inner}/cgroup")

    def close(self):
        for process in self.started:
            process.stdin.close()
        for process in self.started:
            process.wait()
            process.stdout.close()


@pytest.fixture
def namespace(stacktop):
    """From now on, stacktop runs in it, as the child of the process that a test starts."""
    own = Namespace(stacktop.folder)
    stacktop.bare_path = stacktop.path
    wrap(stacktop, shlex.join(own.enter))
    yield own
    own.close()
