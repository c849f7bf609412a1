"""The shell, on pipes and at a terminal. What it shares with pprof is in the transcripts."""
import contextlib
import os
import signal
import subprocess

import pytest

import engine_profiles
from profiles import Profile, decode
from terminal import Terminal

PROMPT = "(pprof) "
CTRL_C, CTRL_D, CTRL_R, CTRL_U, UP, LEFT = "\x03", "\x04", "\x12", "\x15", "\x1b[A", "\x1b[D"


@pytest.fixture(autouse=True)
def profiles(tmp_path):
    engine_profiles.save_all(tmp_path)


def answers(stacktop, *commands, source="cpu"):
    """What each command printed."""
    return stacktop(source, stdin="\n".join(commands) + "\n").out.split(PROMPT)[1:-1]


def test_a_bare_choice_sets_its_option(stacktop):
    assert answers(stacktop, "cum", "lines", "top")[-1] == \
        stacktop("-top", "-cum", "-lines", "-compact_labels", "-nodecount=10", "cpu").out


def test_a_lone_bar_pipes(stacktop):
    whole, piped = answers(stacktop, "top Put|Walk", "top Put|Walk | tail -n 2 | tr a-z A-Z")
    assert piped == "".join(whole.splitlines(keepends=True)[-2:]).upper()


def test_a_pipe_takes_a_profile_and_wins_over_the_output_option(stacktop, tmp_path):
    answers(stacktop, "output=unused", "proto | cat > piped")
    assert decode((tmp_path / "piped").read_bytes()).types[0] == "samples/count"
    assert not (tmp_path / "unused").exists()


def test_a_command_that_stops_reading_is_no_error(stacktop, tmp_path):
    Profile().sample([f"f{i}" for i in range(30000)], 1).save(tmp_path / "deep")
    done = stacktop("deep", stdin="traces | true\ntop 1\n")
    assert "f0" in done.out
    assert "stacktop:" not in done.err


def test_a_profile_goes_to_a_numbered_file(stacktop, tmp_path):
    assert answers(stacktop, "proto", "proto") == ["", ""]
    assert sorted(path.name for path in tmp_path.glob("profile*")) == \
        ["profile001.pb.gz", "profile002.pb.gz"]


def test_a_failed_command_keeps_the_file_and_the_shell(stacktop, tmp_path):
    (tmp_path / "out").write_text("old")
    done = stacktop("cpu", stdin="peek nothing > out\ntop 1")
    assert (tmp_path / "out").read_text() == "old"
    assert "nothing" in done.err and "store::Table::Put" in done.out


def test_a_report_does_not_replace_its_source(stacktop, tmp_path):
    before = (tmp_path / "cpu").read_bytes()
    done = stacktop("cpu", stdin="top > ./cpu\noutput=cpu\ntree\n")
    assert done.err.count("would replace") == 2
    assert (tmp_path / "cpu").read_bytes() == before


def test_a_tilde_is_the_home_folder_and_appending_is_explained(stacktop, tmp_path):
    done = stacktop("cpu", stdin="top > ~/rows\ntop >> more\n", env={"HOME": str(tmp_path)})
    assert "flat%" in (tmp_path / "rows").read_text()
    assert "| cat >> FILE" in done.err and not (tmp_path / ">").exists()


def test_commands_from_a_file_run_once_each(stacktop, tmp_path):
    (tmp_path / "script").write_text("top 1\ntop 1 | cat\ntop 1\n")
    with open(tmp_path / "script") as script:
        shell = stacktop.start("cpu", stdin=script, stdout=subprocess.PIPE)
        assert shell.communicate(timeout=60)[0].count(b"flat%") == 3


def test_options_are_listed_as_pprof_lists_them(stacktop):
    lines = stacktop("cpu", stdin="focus=a b\nsamples\nnodefraction=.25\no").err.splitlines()
    expected = [
        "  focus                     = a b                  ",
        '  hide                      = ""                   ',
        "  nodecount                 = -1                   //: default",
        "  nodefraction              = 0.25                 ",
        "  sample_index              = samples              //: [samples | cpu]",
        "  sort                      = flat                 //: [cum | flat]",
    ]
    assert [line for line in lines if line in expected] == expected


@pytest.mark.parametrize("topic, words", [
    ("", ["top", "focus", "quit, exit, q", "| COMMAND"]),
    ("peek", ["peek PATTERN"]),
    ("focus", ["focus=REGEX"]),
    ("lines", ["granularity=", "addresses"]),
    ("o", ["options, o"]),
    ("nothing", ['no command or option "nothing"']),
])
def test_help(stacktop, topic, words):
    done = stacktop("cpu", stdin=f"help {topic}\n")
    assert all(word in done.err for word in words), done.err
    assert done.out == PROMPT * 2


def test_the_greeting_points_out_an_empty_sample_type(stacktop, tmp_path):
    Profile("made/count", "kept/count").sample(["f"], 1, 0).save(tmp_path / "freed")
    assert "Type: kept" in stacktop("freed").err
    assert "adds up to 0" in stacktop("freed").err
    assert "adds up to 0" not in stacktop("-sample_index=made", "freed").err


def test_an_endless_line_is_refused(stacktop):
    assert "longer than" in stacktop("cpu", stdin="x" * (2 << 20), status=2).err


def test_an_interrupt_sent_to_the_shell_ends_only_the_command(stacktop, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    Profile().sample([f"f{i}" for i in range(30000)], 1).save(tmp_path / "deep")
    shell = stacktop.start("deep", stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                           stderr=subprocess.PIPE)
    shell.stdin.write(b"traces > fifo\ntop 1\n")
    shell.stdin.flush()
    with open(tmp_path / "fifo"):  # Never read, so the report is stuck.
        shell.send_signal(signal.SIGINT)
        out, err = shell.communicate(timeout=60)
    assert (shell.returncode, b"flat%" in out, b"Interrupted" in err) == (0, True, True)


def prompt(terminal):
    shown = terminal.expect(PROMPT)
    terminal.wait_until_asleep()
    return shown


def enter(terminal, keys):
    terminal.type(keys + "\r")
    terminal.expect("\n")
    return prompt(terminal)


@contextlib.contextmanager
def session(stacktop, source="cpu", **env):
    with Terminal(stacktop, source, env=env) as terminal:
        prompt(terminal)
        yield terminal
        terminal.type(CTRL_D)
        assert terminal.status() == 0


def test_lines_can_be_edited(stacktop):
    with session(stacktop, "names") as terminal:
        assert "focus=größe" in enter(terminal, f"junk{CTRL_U}top gröe{LEFT}ß")


def test_tab_completes_and_lists(stacktop):
    with session(stacktop) as terminal:
        enter(terminal, "nodec\t2")
        shown = enter(terminal, "top Tree\t")
        assert "Showing top 2 nodes" in shown and "(*Tree[go.shape.int]).Walk" in shown
        terminal.type("top runtime.\t")
        terminal.expect("runtime.gcDrain   runtime.mallocgc  runtime.nextFree")
        prompt(terminal)
        assert "focus=runtime.gcDrain" in enter(terminal, "g\t")


def test_history_is_kept_between_runs(stacktop, tmp_path):
    state = {"XDG_STATE_HOME": str(tmp_path / "state")}
    with session(stacktop, **state) as terminal:
        for line in "top Put", "top 3", "top 3", "":
            enter(terminal, line)
    history = tmp_path / "state/stacktop/history"
    assert history.read_text() == "top Put\ntop 3\n"
    assert history.stat().st_mode & 0o077 == 0
    with session(stacktop, **state) as terminal:
        assert "focus=Put" in enter(terminal, UP + UP)


def test_a_long_history_is_cut_to_its_end(stacktop, tmp_path):
    history = tmp_path / "home/.local/state/stacktop/history"
    history.parent.mkdir(parents=True)
    history.write_text("".join(f"top {i}\n" for i in range(5000)))
    with session(stacktop):
        assert history.read_text().splitlines() == [f"top {i}" for i in range(4000, 5000)]


def test_the_shell_works_without_a_place_for_history(stacktop, tmp_path):
    with session(stacktop, XDG_STATE_HOME=str(tmp_path / "cpu")) as terminal:
        assert "cannot keep the history" in enter(terminal, "top 1")
        assert "history" not in enter(terminal, "top 2")


@pytest.mark.parametrize("kind", ["xterm", "dumb"])
def test_ctrl_c_ends_the_line_or_the_command_but_not_the_shell(stacktop, kind):
    with session(stacktop, TERM=kind) as terminal:
        terminal.type("quit")
        terminal.expect("quit")
        terminal.wait_until_asleep()
        terminal.type(CTRL_C)
        prompt(terminal)

        terminal.type("top | exec cat - /dev/tty\r")
        terminal.expect("flat%")
        terminal.type(CTRL_C)
        assert "Interrupted" in prompt(terminal)
        assert "flat%" in enter(terminal, "top 1")


def test_ctrl_c_ends_a_search_of_the_history_but_not_the_shell(stacktop):
    with session(stacktop) as terminal:
        terminal.type(CTRL_R)
        terminal.expect("bck:")
        terminal.wait_until_asleep()
        terminal.type(CTRL_C)
        prompt(terminal)
        assert "flat%" in enter(terminal, "top 1")


def test_names_cannot_steer_the_terminal(stacktop, tmp_path):
    Profile().sample(["a\x1b[2Jb", "a\x1b[2Jc"], 1).save(tmp_path / "odd")
    with session(stacktop, "odd") as terminal:
        assert r"a\x1b[2Jb" in enter(terminal, "top")
        terminal.type("top a\t\t")
        terminal.expect(r"a\x1b[2Jb  a\x1b[2Jc")
        prompt(terminal)
        assert r"a\x1b[2Jc" in enter(terminal, "")
