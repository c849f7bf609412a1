"""The usual mistakes get a message that says what to do instead."""
import os
import subprocess

import pytest

from http_mock import reply, serving
from profiles import Profile

CPU = Profile("cpu/nanoseconds").sample(["shop.(*Cart).checkout", "main"], 5, labels={
    "state": "running", "thread": "web"}).sample(["main"], 2, labels={"state": "blocked"}).encode()


@pytest.fixture(autouse=True)
def cpu_profile(tmp_path):
    (tmp_path / "cpu.pb.gz").write_bytes(CPU)


@pytest.mark.parametrize("words, advice", [
    ("-tpo", "did you mean -top?"),
    ("-TOP", "did you mean -top?"),
    ("--diff-base=x", "did you mean -diff_base?"),
    ("-o x", "did you mean -output?"),
    ("-top10", "did you mean -top?"),
    ("-flame", "did you mean -flamegraph?"),
    ("-inuse_spce", "did you mean -inuse_space?"),
    ("-line", "did you mean -lines?"),
    ("record -second=1", "did you mean -seconds?"),
    ("collect -evry=1s", "did you mean -every?"),
    ("store list -hlep", "did you mean -help?"),
    ("-top -pid=1", "pid:N"),
    ("-top -last=9", "it belongs after stacktop record"),
    ("record -top", "it is for reports"),
    ("-qqqqq", "-help lists them"),
    ("-=", "-help lists them"),
    ("-" + "t" * 500, "-help lists them"),
], ids=lambda text: text[:20])
def test_an_unknown_flag(stacktop, words, advice):
    assert advice in stacktop.fails(*words.split())


def test_a_number_may_carry_its_unit(stacktop):
    stacktop("-compare", "-fail_above=2%", "-timeout=5s", "-diff_base=cpu.pb.gz", "cpu.pb.gz")
    assert "not a whole number" in stacktop.fails("-top", "-timeout=5ms", "cpu.pb.gz")
    assert "not a whole number" in stacktop.fails("-top", "-nodecount=5s", "cpu.pb.gz")


def test_seconds_do_nothing_for_a_file(stacktop):
    assert "ignoring -seconds" in stacktop("-top", "-seconds=5s", "cpu.pb.gz").err


@pytest.mark.parametrize("flag, ending", [
    ("-focus=Checkout", "; did you mean checkout?"),
    ("-hide=chekout", "; did you mean checkout?"),
    ("-focus=elsewhere", " matched no samples"),
    ("-tagfocus=sate=running", "; the labels are: state, thread"),
    ("-tagroot=thred", "; the labels are: state, thread"),
    ("-tagignore=state=idle", "; state is one of: running, blocked"),
])
def test_a_filter_that_matches_nothing(stacktop, flag, ending):
    assert stacktop("-top", flag, "cpu.pb.gz").err.endswith(ending + "\n")


def test_a_pattern_that_is_mistyped_or_a_glob(stacktop):
    assert "did you mean checkout?" in stacktop.fails("-list=checkuot", "cpu.pb.gz")
    assert ".*, not *" in stacktop.fails("-top", "-focus=*check*", "cpu.pb.gz")


def test_the_labels_that_are_listed_are_few(stacktop, tmp_path):
    profile = Profile()
    for number in range(1000):
        profile.sample(["main"], 1, labels={"id": f"n{number}"})
    message = stacktop("-top", "-tagfocus=id=x", profile.save(tmp_path / "ids")).err
    assert message.endswith("n7, ...\n")


@pytest.mark.parametrize("kind, advice", [("delay", "SetMutexProfileFraction"), ("cpu", "idle")])
def test_a_profile_without_samples(stacktop, tmp_path, kind, advice):
    message = stacktop("-top", Profile(f"{kind}/nanoseconds").save(tmp_path / "none")).err
    assert "none: the profile has no samples" in message and advice in message


def test_a_diff_without_changes_is_no_empty_profile(stacktop):
    assert stacktop("-stacks", "-diff_base=cpu.pb.gz", "cpu.pb.gz").err == ""


def test_a_wrong_path_on_the_right_server(stacktop):
    routes = {"/debug/pprof/haep": reply(b"Unknown profile", 404, {"X-Go-Pprof": "1"}),
              "/heap": reply(b"ok\n")}
    with serving(routes) as server:
        assert "lists the profiles" in stacktop.fails("-top", server.url + "/debug/pprof/haep")
        assert "imports net/http/pprof" in stacktop.fails("-top", server.url)
        assert "under /debug/pprof/" in stacktop.fails("-top", server.url + "/heap")


def test_headers_from_a_pipe_serve_every_request(stacktop):
    with serving({"/a": reply(CPU), "/b": reply(CPU)}) as server:
        script = '"$0" -top -header=@<(echo "# Why"; echo "X-Key: 1") -header="X-Too: 2" $1/a $1/b'
        subprocess.run(["bash", "-c", script, stacktop.path, server.url], env=stacktop.env,
                       check=True, stdout=subprocess.DEVNULL)
    sent = [(request.headers["X-Key"], request.headers["X-Too"]) for request in server.requests]
    assert sent == [("1", "2")] * 2


@pytest.mark.parametrize("piped, cause", [
    ("", "did its command fail?"),
    ("A: b\nhunter2\n", "line 2"),
    (f"@{os.devnull}: hunter2\n", "line 1"),
])
def test_a_pipe_without_proper_headers(stacktop, piped, cause):
    message = stacktop.fails("-top", "-header=@/dev/stdin", "cpu.pb.gz", stdin=piped)
    assert cause in message and "hunter2" not in message


@pytest.mark.parametrize("top", ["", "./"])
def test_a_lock_is_blamed_on_its_caller_and_not_on_libc(stacktop, tmp_path, top):
    frames = [[("lll_mutex_lock_optimized", top + "nptl/pthread_mutex_lock.c", 48)],
              [("vfprintf", top + "stdio-common/vfprintf.c", 9)],
              [("Ledger::add", "ledger.cc", 9)]]
    path = Profile().sample(frames, 1).save(tmp_path / "wall")
    assert "in Ledger::add  ledger.cc:9" in stacktop("-stacks", path).out


def test_sides_that_share_no_stack(stacktop, tmp_path):
    Profile().sample([[("main.leak", "main.go", 5)]], 20).save(tmp_path / "old")
    Profile().sample([[("main.leak", "main.go", 8)]], 120).save(tmp_path / "new")
    words = "-stacks", "-diff_base=old", "new"
    assert "add -functions" in stacktop(*words).err
    mended = stacktop("-functions", *words)
    assert "+100 (20 -> 120) in main.leak" in mended.out and mended.err == ""


def test_a_diff_of_one_goroutine_is_of_goroutines(stacktop, tmp_path):
    for count in 4, 5:
        Profile("goroutine/count").sample(["main"], count).save(tmp_path / f"dump{count}")
    assert "+1 (4 -> 5) goroutines" in stacktop("-stacks", "-diff_base=dump4", "dump5").out


@pytest.mark.parametrize("given, is_doubted", [("client", True), ("server.debug", False)])
def test_a_binary_that_no_build_id_vouches_for(stacktop, tmp_path, given, is_doubted):
    (tmp_path / given).symlink_to(stacktop.path)
    profile = Profile()
    profile.sample([profile.location(0x1008, profile.mapping("/srv/server", 0x1000, 0x2000))], 1)
    message = stacktop("-top", given, profile.save(tmp_path / "bare")).err
    assert ("the profile is of server" in message) == is_doubted
