"""The manual page and the completion scripts, as man, bash and zsh take them."""
import re
import subprocess

import pytest

from terminal import Terminal


def test_the_manual_page_has_every_flag_and_no_faulty_markup(stacktop):
    page = subprocess.run(["man", "--warnings", "--local-file", "-"], capture_output=True,
                          input=stacktop("-manual").out, text=True, env=stacktop.env)
    assert page.stderr == ""
    help_text = stacktop("-help=all").out
    flags = set(re.findall(r"^  (-\w+)", help_text, re.M))
    assert "-focus" in flags and flags <= set(re.findall(r"^ +(-\w+)", page.stdout, re.M))


def test_help_fits_one_screen_and_leads_to_every_flag(stacktop):
    overview = stacktop("-help").out
    assert len(overview.splitlines()) < 24 and max(map(len, overview.splitlines())) <= 80
    topics = overview.split("one of these:")[1].split()[:-1]
    topics += re.search("Commands:(.*)", overview)[1].split()
    reached = "".join(stacktop(f"-help={topic}").out for topic in topics)
    assert set(re.findall("^  .*", stacktop("-help=all").out, re.M)) <= set(reached.splitlines())


def test_help_explains_one_topic(stacktop):
    assert re.findall(r"^  -(\w+)", stacktop("-help=sort").out, re.M) == ["sort", "flat", "cum"]
    assert "pid:N" in stacktop("-help=sources").out and "-hz=" in stacktop("-help=hz").out
    assert "nonsense" in stacktop.fails("-help=nonsense")


SHELLS = {
    "bash": (["bash", "--norc", "-i"], "source _stacktop"),
    "zsh": (["zsh", "-f"], "fpath=($PWD $fpath); autoload compinit; compinit -u -D"),
}
# What is typed before Tab, and what the line is afterwards.
COMPLETIONS = {
    "-trac": "-traces",
    "-nodec\t5": "-nodecount=5",
    "-granularity=l": "-granularity=lines",
    "-top -diff_base=bef": "-top -diff_base=before.pb.gz",
    "-top bef": "-top before.pb.gz",
    "bef": "before.pb.gz",
    "store pru": "store prune",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_flags_values_and_files(stacktop, tmp_path, shell):
    argv, loading = SHELLS[shell]
    (tmp_path / "_stacktop").write_text(stacktop(f"-completion={shell}").out)
    (tmp_path / "before.pb.gz").touch()
    stacktop.path = argv[0]
    with Terminal(stacktop, *argv[1:], env={"PS1": "ready> "}) as terminal:
        terminal.expect("ready> ")
        terminal.type(loading + '; stacktop() { echo "got" "($*)"; }\r')
        for typed, expected in COMPLETIONS.items():
            terminal.expect("\n")
            terminal.expect("ready> ")
            terminal.type(f"stacktop {typed}" + ("\r" if "\t" in typed else "\t\r"))
            terminal.expect("got (")
            assert terminal.expect(")") == expected


def test_an_unknown_shell_is_refused(stacktop):
    assert "fish" in stacktop.fails("-completion=fish")
