"""What all command-line tests share: a way to run stacktop away from the user's own settings."""
import os
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent

# A background job or nohup ignores these, and stacktop would inherit that.
for ignorable in signal.SIGINT, signal.SIGHUP:
    if signal.getsignal(ignorable) == signal.SIG_IGN:
        signal.signal(ignorable, lambda *_: None)


# In CI any other skip is a failure.
ALLOWED_SKIPS = {
    "perf may not record here": "perf events are up to the host's kernel and seccomp filter",
    "the kernel's symbols cannot be read": "a container may mask /proc/kallsyms",
    "the kernel hides its addresses": "kptr_restrict is up to the host",
    "the kernel puts no core in the working folder": "core_pattern is up to the host",
    "namespaces are not allowed": "a container may forbid unshare",
}


def fail_if_skipped(report):
    if not report.skipped or os.environ.get("CI") != "true":
        return
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else "expected to fail"
    if reason.removeprefix("Skipped: ") not in ALLOWED_SKIPS:
        report.outcome = "failed"
        report.longrepr = f"{reason}; in CI that needs a row in ALLOWED_SKIPS of tests/conftest.py"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    fail_if_skipped((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_if_skipped((yield).get_result())


class Stacktop:
    """Calling it runs the program in the test's folder, and requires the given exit status."""

    def __init__(self, folder):
        self.path = str(Path(os.environ.get("STACKTOP", ROOT / "build/stacktop")).resolve())
        self.folder = folder
        home = folder / "home"
        home.mkdir()
        self.env = {name: value for name, value in os.environ.items()
                    if name == "PATH" or name.endswith("SAN_OPTIONS")}
        self.env.update(HOME=str(home), TMPDIR=str(home), TZ="UTC")

    def __call__(self, *args, status=0, stdin=b"", env=None, timeout=120):
        """The result has `stdout` and `stderr` as bytes, and `out` and `err` as text."""
        done = subprocess.run([self.path, *map(str, args)], capture_output=True, timeout=timeout,
                              input=stdin.encode() if isinstance(stdin, str) else stdin,
                              cwd=self.folder, env={**self.env, **(env or {})})
        done.out, done.err = (data.decode(errors="replace") for data in (done.stdout, done.stderr))
        assert done.returncode == status, done.err
        return done

    def fails(self, *args, **keywords):
        """Requires status 2 and no output, and returns the message."""
        done = self(*args, status=2, **keywords)
        assert done.out == ""
        return done.err

    def start(self, *args, env=None, **keywords):
        return subprocess.Popen([self.path, *map(str, args)], cwd=self.folder,
                                env={**self.env, **(env or {})}, **keywords)


@pytest.fixture
def stacktop(tmp_path):
    return Stacktop(tmp_path)


@pytest.fixture(scope="session")
def fixtures():
    return ROOT / "tests/fixtures"
