"""Words that are taken for a missing file, though something else was meant."""
import pytest

from profiles import Profile


@pytest.fixture(autouse=True)
def profiles(tmp_path):
    (tmp_path / "runs").mkdir()
    for name in "cpu.pb.gz", "runs/before.pb.gz":
        Profile().sample(["checkout"], 1).save(tmp_path / name)


@pytest.mark.parametrize("words, advice", [
    ("top cpu.pb.gz", "did you mean -top"),
    ("help", "did you mean -help"),
    ("-top \N{EN DASH}focus=x cpu.pb.gz", "did you mean -focus, with a plain dash?"),
    ("recrod -pid=1", "did you mean record?"),
    ("-list cpu.pb.gz", "-list took the word after it"),
    ("-top cpu.pb", "did you mean cpu.pb.gz?"),
    ("-top -diff_base=runs/befor.pb.gz cpu.pb.gz", "did you mean runs/before.pb.gz?"),
    ("-top -diff_base=~/old cpu.pb.gz", "write $HOME"),
    ("-top 1234", "pid:1234"),
    ("-top pid=1234", "pid:1234"),
    ("-peek=Checkout cpu.pb.gz", "did you mean checkout?"),
])
def test_the_message_says_what_was_meant(stacktop, words, advice):
    assert advice in stacktop.fails(*words.split())


@pytest.mark.parametrize("name", ["elsewhere", "runs/no/such", "gone/", "link", ""])
def test_nothing_is_suggested_without_a_near_name(stacktop, tmp_path, name):
    (tmp_path / "link").symlink_to("nowhere")
    assert stacktop.fails("-top", name).endswith("No such file or directory\n")


def test_a_file_may_be_named_like_a_flag(stacktop, tmp_path):
    (tmp_path / "cpu.pb.gz").rename(tmp_path / "top")
    assert "checkout" in stacktop("top", "-top").out


def test_output_without_a_report(stacktop):
    assert "-output names no report" in stacktop("-output=cpu.html", "cpu.pb.gz").err


def test_a_mean_of_the_first_sample_type(stacktop):
    assert "every value is 1" in stacktop("-top", "-mean", "-sample_index=0", "cpu.pb.gz").err


def test_a_mistyped_shell_command(stacktop):
    message = stacktop("cpu.pb.gz", stdin="tpo\nfocsu x\n").err
    assert "did you mean top?" in message and "did you mean focus?" in message


def test_only_a_profile_replaces_a_source(stacktop):
    for words in ["cpu.pb.gz"], ["-diff_base=cpu.pb.gz", "runs"]:
        assert "would replace" in stacktop.fails("-html", "-output=./cpu.pb.gz", *words)
    stacktop("-proto", "-output=cpu.pb.gz", "cpu.pb.gz", "runs")
    assert stacktop("-folded", "cpu.pb.gz").out == "checkout 2\n"
