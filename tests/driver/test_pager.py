"""What text reports do on a terminal alone: the pager, and the reminder of stored warnings."""
import pytest
from native import build, tool
from profiles import Profile
from terminal import Terminal

MARKING = {"PAGER": 'sed "s/^/paged $LESS:/"'}


@pytest.fixture(autouse=True)
def stacks(tmp_path):
    lines = [f"main;f{i} 1\n" for i in range(20000)]
    (tmp_path / "long").write_text("".join(lines) + "main;z\x1b[2Jz 1\n")
    (tmp_path / "short").write_text("".join(lines[:3]))


def test_a_long_report_is_paged_whole_and_escaped(stacktop):
    with Terminal(stacktop, "-folded", "long", env=MARKING) as terminal:
        assert terminal.expect("paged FRX:main;z\\x1b[2Jz 1").count("paged FRX:") == 20000
        assert terminal.status() == 0


@pytest.mark.parametrize("source, env", [
    ("short", MARKING), ("long", {"PAGER": ""}), ("long", {**MARKING, "TERM": "dumb"})])
def test_no_pager(stacktop, source, env):
    with Terminal(stacktop, "-folded", source, env=env) as terminal:
        assert "paged" not in terminal.expect("main;f2 1")


def test_a_pipe_is_not_paged(stacktop):
    assert "paged" not in stacktop("-folded", "long", env={**MARKING, "TERM": "xterm"}).out


def test_a_missing_pager_loses_nothing(stacktop):
    with Terminal(stacktop, "-folded", "long", env={"PAGER": "no-such-pager -R"}) as terminal:
        assert "cannot find the program no-such-pager" in terminal.expect("main;f9999 1")


def test_leaving_the_pager_early_is_no_failure(stacktop):
    with Terminal(stacktop, "-folded", "long", env={"PAGER": "head -1"}) as terminal:
        terminal.expect("main;f0 1")
        assert terminal.status() == 0


def test_the_shell_pages_and_goes_on(stacktop):
    with Terminal(stacktop, "long", env={"PAGER": "head -1 | sed s/^/paged:/"}) as terminal:
        terminal.expect("(pprof) ")
        terminal.wait_until_asleep()
        terminal.type("folded\n")
        terminal.expect("paged:main;f0 1")
        terminal.expect("(pprof) ")


def test_stored_warnings_are_one_line(stacktop, tmp_path):
    profile = Profile().sample(["main"], 1)
    warnings = ["Warning: " + "the frames are missing; " * 20, "Warning: so are others"]
    for warning in warnings:
        profile.set_text(13, warning)
    profile.save(tmp_path / "p")
    with Terminal(stacktop, "-top", "p") as terminal:
        shown, = (line for line in terminal.expect("Type:").splitlines() if "Warning" in line)
    assert shown.startswith("Warning: the frames") and len(shown) <= 200
    assert shown.endswith("… (and 1 more in -comments)")
    for report in "-top", "-comments":
        assert "\n".join(warnings) in stacktop(report, "p").out


def test_stripped_files_are_one_line(stacktop, tmp_path):
    profile = Profile().sample(["main"], 7)
    for name, value in ("small", 1), ("large", 2):
        program = build(tmp_path / name, "gcc -O2 -g -Wl,--build-id=none")
        program.add_to(profile, program.addresses[:1], value)
        tool("strip", program.path)
    profile.save(tmp_path / "p")
    with Terminal(stacktop, "-top", "p") as terminal:
        assert terminal.expect("File:").splitlines() == [
            "warning: large and 1 more are stripped; no names for 30% flat (see -comments)"]
    with Terminal(stacktop, "-comments", "p") as terminal:
        assert "/small: it is stripped" in terminal.expect("install its debug package")
    assert "install its debug package" in stacktop("-top", "p").err
