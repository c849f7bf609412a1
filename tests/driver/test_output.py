"""Where reports go: files, pipes, terminals, Graphviz and viewers, working and failing."""
import os
import resource
import shutil
import signal
import subprocess
import time
from xml.etree import ElementTree

import pytest

import engine_profiles
from profiles import Profile
from terminal import Terminal


@pytest.fixture(autouse=True)
def profiles(tmp_path):
    engine_profiles.cpu().save(tmp_path / "cpu")


@pytest.fixture
def old(tmp_path):
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports/old").write_text("old")
    return tmp_path / "reports/old"


def is_untouched(old):
    return old.read_text() == "old" and os.listdir(old.parent) == ["old"]


def test_a_file_is_replaced_through_its_link_and_keeps_its_mode(stacktop, tmp_path, old):
    old.chmod(0o600)
    (tmp_path / "link").symlink_to("reports/old")
    assert stacktop("-top", "-output=link", "cpu").out == ""
    assert old.read_text() == stacktop("-top", "cpu").out
    assert old.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("flags", ["-top absent", "-top -focus=( cpu", "-peek=nothing cpu"])
def test_a_failed_report_leaves_the_old_file(stacktop, old, flags):
    stacktop.fails(f"-output={old}", *flags.split())
    assert is_untouched(old)


def test_a_failed_write_leaves_the_old_file(stacktop, old):
    process = stacktop.start(
        "-dot", f"-output={old}", "cpu", stderr=subprocess.PIPE, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert str(old) in process.communicate(timeout=60)[1]
    assert process.returncode == 2 and is_untouched(old)


@pytest.mark.parametrize("path", ["absent/out", "cpu/out", "home"])
def test_an_unusable_path_is_named(stacktop, path):
    message = stacktop.fails("-top", f"-output={path}", "cpu")
    assert path in message and "directory" in message


def test_a_full_disk_is_an_error(stacktop):
    with open("/dev/full", "w") as full:
        process = stacktop.start("-top", "cpu", stdout=full, stderr=subprocess.PIPE, text=True)
    assert "No space" in process.communicate(timeout=60)[1]
    assert process.returncode == 2


def test_a_closed_pipe_is_silent(stacktop):
    reader, writer = os.pipe()
    os.close(reader)
    process = stacktop.start("-traces", "cpu", stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert process.communicate(timeout=60)[1] == ""
    assert process.returncode in (0, -signal.SIGPIPE)


def test_a_profile_is_not_poured_onto_a_terminal(stacktop, tmp_path):
    with Terminal(stacktop, "-proto", "cpu") as terminal:
        terminal.expect("profile001.pb.gz")
        assert terminal.status() == 0
    assert (tmp_path / "profile001.pb.gz").read_bytes() == stacktop("-proto", "cpu").stdout


@pytest.mark.parametrize("report, start", [
    ("-png", b"\x89PNG"), ("-gif", b"GIF8"), ("-pdf", b"%PDF"), ("-ps", b"%!PS")])
def test_graphviz_draws_each_kind_of_image(stacktop, report, start):
    assert stacktop(report, "-nodecount=3", "cpu").stdout.startswith(start)


def test_odd_names_stay_text_in_an_image(stacktop):
    profile = Profile()
    for name in 'say "hi"', "<script>x</script>", "nul\0byte", "back\\", b"latin\xe9", "a&b":
        profile.sample([[(name, 'odd".go', 1)]], 1, labels={"key": 'odd"\\'})
    image = ElementTree.fromstring(stacktop("-svg", "-lines", "-", stdin=profile.encode()).stdout)
    texts = [text.text for text in image.iter("{http://www.w3.org/2000/svg}text")]
    assert 'say "hi"' in texts and "a&b" in texts


@pytest.fixture
def programs(tmp_path):
    """A folder to be the whole of PATH."""
    (tmp_path / "bin").mkdir()
    return tmp_path / "bin"


def add_script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_missing_graphviz_is_named(stacktop, programs, old):
    message = stacktop.fails("-svg", f"-output={old}", "cpu", env={"PATH": str(programs)})
    assert "graphviz" in message and is_untouched(old)


def test_failing_graphviz_is_quoted(stacktop, programs):
    add_script(programs / "dot", "echo half an image; echo out of ink >&2; exit 1")
    assert "out of ink" in stacktop.fails("-png", "cpu", env={"PATH": str(programs)})


VIEWERS = {"kcachegrind": b"positions:", "eog": b"<?xml", "evince": b"%PDF", "gv": b"%!PS"}


@pytest.mark.parametrize("viewer", VIEWERS)
def test_a_missing_viewer_is_named(stacktop, programs, viewer):
    (programs / "dot").symlink_to(shutil.which("dot"))
    message = stacktop.fails(f"-{viewer}", "-nodecount=3", "cpu", env={"PATH": str(programs)})
    assert f"package {viewer}" in message


@pytest.mark.parametrize("viewer, start", [*VIEWERS.items(), ("web", b"<?xml")])
def test_a_viewer_gets_the_report(stacktop, tmp_path, programs, viewer, start):
    seen = tmp_path / "seen"
    add_script(programs / viewer,
               f'for last; do :; done; cp "${{last#file://}}" {seen}.new && mv {seen}.new {seen}')
    env = {"PATH": f"{programs}:{os.environ['PATH']}", "BROWSER": "web"}
    assert stacktop(f"-{viewer}", "-nodecount=3", "cpu", env=env).out == ""
    deadline = time.monotonic() + 60
    while not seen.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert seen.read_bytes().startswith(start)
