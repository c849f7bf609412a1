"""CPython's frames, thread names and GIL."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from native import tool
from recording import BRIEFLY, names, record, seconds, wait_until
from runtimes import SUBJECTS, folded, record_until, samples_of, versions

SUBJECT = SUBJECTS / "src/shop/subject.py"  # Its module is named from below src.
SOURCE = SUBJECT.read_text().splitlines()


@pytest.fixture(params=versions("python", "python3", "/usr/bin/python3"))
def python(request):
    return request.param


def settled(subject):
    """After its "ready", the main thread needs the GIL once more, to go and read its input."""
    wait_until(lambda: Path(f"/proc/{subject.pid}/syscall").read_text().startswith("0 0x0 "))
    return subject


def own(sample):
    """The subject's frames, root first, each with the text of its line."""
    return [(frame.name.removeprefix("shop.subject:"), SOURCE[frame.line - 1].strip())
            for frame in reversed(sample.frames) if frame.file == str(SUBJECT)]


def asleep(profile, thread):
    return [own(sample) for sample in samples_of(profile, thread=thread, syscall="clock_nanosleep")
            + samples_of(profile, thread=thread, syscall="pselect6")]


def test_frames_have_qualified_names_and_lines(stacktop, start, python):
    threads = "a-name-of-more-than-15-bytes", "coroutine", "deep"
    subject = settled(start(python, SUBJECT, *threads))
    profile = record_until(stacktop, lambda found: all(asleep(found, name) for name in threads),
                           f"-pid={subject.pid}")
    assert asleep(profile, threads[0]) == [[
        ("Cart.__init__", "self.größe()"),
        ("logged.<locals>.wrapper", "return function(*arguments)"),
        ("Cart.größe", "sum(inner())"),
        ("Cart.größe.<locals>.inner", "yield rest()"),
        ("rest", "time.sleep(1000)")]]
    assert [name for name, _ in asleep(profile, "coroutine")[0]] == [
        "<lambda>", "handle", "query", "rest"]
    assert [name for name, _ in asleep(profile, "deep")[0]] == [
        "<lambda>", *501 * ["descend"], "rest"]
    assert {sample.labels["thread"] for sample in profile.samples} == {
        *threads, "MainThread", "pool_0"}
    assert not any(re.search("Py|incomplete", folded(sample)) for sample in profile.samples)


@pytest.mark.parametrize("mode", ["wall", "cpu"])
def test_running_frames_are_whole(stacktop, start, python, either_way, mode):
    subject = start(python, SUBJECT, "spin", "squeeze")

    def has_both(profile):
        return (seconds(profile, "shop.subject:fibonacci")
                and any(re.search(r"subject:squeeze;.*(deflate|libz)", folded(sample))
                        for sample in profile.samples))
    profile = record_until(stacktop, has_both, f"-mode={mode}", f"-pid={subject.pid}")
    for sample in samples_of(profile, thread="spin"):
        if not names(sample)[-1].startswith("["):
            assert re.fullmatch(r"[^:]*;(threading:Thread\.\w+;)+shop\.subject:spin"
                                r"(;shop\.subject:fibonacci){0,12}(;[^:]*)?", folded(sample))


@pytest.mark.parametrize("mode", ["wall", "cpu"])
def test_a_thread_that_must_not_be_stopped_has_stacks(stacktop, start, python, either_way, mode):
    subject = start(python, SUBJECT, "reply")
    wanted = re.compile(r"[^:]*start_thread;(threading:Thread\.\w+;)+shop\.subject:reply;"
                        r"[^;]*<lambda>(;shop\.subject:fibonacci)+")

    def is_mostly_whole(profile):
        samples = [sample for sample in samples_of(profile, thread="reply")
                   if sample.labels.get("state") != "blocked"]
        whole = sum(sample.values[1] for sample in samples if wanted.fullmatch(folded(sample)))
        return whole > 0.8 * sum(sample.values[1] for sample in samples)
    record_until(stacktop, is_mostly_whole, "-seconds=1", f"-mode={mode}", f"-pid={subject.pid}")


def test_the_gil_is_held_or_waited_for(stacktop, start, python):
    options = ["-Xgil=1"] * ("freethreading" in python)
    subject = settled(start(python, *options, SUBJECT, "spin", "rival", "deep"))
    profile = record_until(
        stacktop, lambda found: seconds(found, gil="held") and seconds(found, gil="waiting"),
        f"-pid={subject.pid}")
    assert {sample.labels["thread"] for sample in profile.samples
            if "gil" in sample.labels} <= {"spin", "rival"}


def test_only_waits_for_work_are_idle(stacktop, start, python):
    subject = start(python, SUBJECT, "loop", "coroutine")
    profile = record_until(
        stacktop, lambda found: all(seconds(found, thread=name, idle="true")
                                    for name in ("loop", "pool_0")), f"-pid={subject.pid}")
    assert {sample.labels["thread"] for sample in samples_of(profile, idle="true")} == {
        "loop", "pool_0"}
    top = stacktop("-top", "-seconds=1", "-tagignore=idle=true", f"pid:{subject.pid}").out
    assert "subject:query" in top and "_worker" not in top


def test_list_shows_the_source(stacktop, start):
    subject = start("/usr/bin/python3", SUBJECT, "coroutine")
    record(stacktop, *BRIEFLY, f"-pid={subject.pid}")
    assert re.search(r"\ds +\d+: +await query\(\)|\dms +\d+: +await query\(\)",
                     stacktop("-list=subject:handle", "out.pb.gz").out)


def test_list_shows_the_source_in_a_container(stacktop, start, tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/subject.py").write_text("another file\n" * 200)
    user = [] if os.geteuid() == 0 else ["--map-root-user"]
    subject = start("unshare", *user, "--mount", "sh", "-c",
                    'mount --bind "$0" "$1" && exec /usr/bin/python3 "$1/subject.py" coroutine',
                    SUBJECT.parent, tmp_path / "app")
    assert "await query()" in stacktop("-list=subject:handle", f"pid:{subject.pid}/now").out


def test_native_keeps_the_interpreter(stacktop, start):
    subject = start("/usr/bin/python3", SUBJECT, "deep")
    top = stacktop("-top", "-native", "-seconds=1", f"pid:{subject.pid}").out
    assert "_PyEval_EvalFrameDefault" in top and "descend" not in top


def test_children_and_forks_are_read_by_themselves(stacktop, python):
    script = ("import os, time\n"
              "def child(): time.sleep(1)\n"
              "def parent(): os.wait()\n"
              "parent() if os.fork() else child()\n")
    profile = record(stacktop, "--", "sh", "-c", f'{python} -c "$0"; true', script).profile
    pids = [{sample.labels["pid"] for sample in profile.samples if name in names(sample)}
            for name in ("<string>:child", "<string>:parent")]
    assert [len(each) for each in pids] == [1, 1] and pids[0] != pids[1]


def test_in_a_pid_namespace(stacktop, start):
    user = [] if os.geteuid() == 0 else ["--map-root-user"]
    outer = start("unshare", *user, "--pid", "--fork", "--mount-proc", "/usr/bin/python3", SUBJECT,
                  "deep")
    profile = record(stacktop, *BRIEFLY, "-children", f"-pid={outer.pid}").profile
    assert seconds(profile, "shop.subject:descend", thread="deep")


@pytest.mark.parametrize("is_static", [False, True], ids=["libpython", "static"])
def test_an_embedding_program_keeps_its_frames(stacktop, start, tmp_path, is_static):
    def config(*words):
        return subprocess.check_output(["/usr/bin/python3-config", *words], text=True).split()
    library = [f"-l:lib{word[2:]}.a" if is_static and word.startswith("-lpython") else word
               for word in config("--ldflags", "--embed")]
    tool("gcc", "-O1", "-no-pie", "-fno-lto", *config("--includes"), SUBJECTS / "embedder.c", "-o",
         tmp_path / "host", *library, "-lexpat", "-lz")
    subject = start(tmp_path / "host")
    wanted = "main;own_host;<string>:<module>;<string>:outer;own_callback;<string>:inner;"
    record_until(stacktop, lambda found: any(wanted in folded(sample) for sample in found.samples),
                 f"-pid={subject.pid}")


def test_an_unknown_version_is_named_once(stacktop, start, tmp_path):
    future = tmp_path / "python3"
    shutil.copy("/usr/bin/python3", future)
    symbols = subprocess.check_output(["nm", "-D", future], text=True)
    address = int(re.search(r"(\w+) . Py_Version\n", symbols)[1], 16)
    headers = subprocess.check_output(["readelf", "-lW", future], text=True)
    with future.open("r+b") as file:
        file.seek(address - int(re.search(r"LOAD +\w+ (\w+)", headers)[1], 16) + 2)
        file.write(bytes([77]))
    subject = start(future, SUBJECT, "deep", env={"PYTHONHOME": "/usr"})
    done = record(stacktop, *BRIEFLY, f"-pid={subject.pid}")
    assert done.err.count("Python 3.77") == 1
    assert seconds(done.profile, "_PyEval_EvalFrameDefault")
