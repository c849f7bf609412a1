"""Java's frames and thread names."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from native import tool
from recording import BRIEFLY, names, record, seconds, without_privilege, wrap
from runtimes import SUBJECTS, folded, record_until, samples_of, versions

FILE = "shop/Subject.java"
SOURCE = (SUBJECTS / FILE).read_text().splitlines()
LONG_NAME = "a-name-of-more-than-15-bytes-ö€😀"
CHAIN = ["spin", *3 * ["forward", "A.pass", "forward", "B.pass", "forward", "C.pass"], "forward"]


@pytest.fixture(scope="session")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    tool("javac", "-J-XX:TieredStopAtLevel=1", "--release", "11", "-d", folder, SUBJECTS / FILE)
    return folder


@pytest.fixture(params=versions("openjdk", "java", "java"))
def java(request):
    return request.param


def home_of(java):
    return Path(shutil.which(java)).resolve().parent.parent


def version_of(java):
    printed = subprocess.check_output([java, "--full-version"], text=True)
    return int(re.search(r"\d+", printed)[0])


@pytest.fixture
def subject(start, classes, java):
    def started(*words, before=()):
        options = [word for word in words if word.startswith("-")]
        process = start(*before, java, "-XX:-UsePerfData", "-Xlog:disable", "-Xmx64m", *options,
                        "-cp", classes, "shop.Subject", *words[len(options):])
        return f"-pid={process.pid}"
    return started


def own(sample):
    """The names of the subject's frames, root first, from below its `work` on."""
    found = [name[len("shop.Subject."):] for name in reversed(names(sample))
             if name.startswith("shop.Subject")]
    return found[found.index("work") + 1:] if "work" in found else found


def whole(samples):
    return [sample for sample in samples if not names(sample)[-1].startswith("[")]


def has(pattern, **labels):
    return lambda profile: any(re.search(pattern, folded(sample))
                               for sample in whole(samples_of(profile, **labels)))


def test_frames_have_names_files_and_lines(stacktop, subject):
    def is_asleep(profile):
        return all(has("JVM_Sleep", thread=name)(profile) for name in (LONG_NAME, "deep"))
    profile = record_until(stacktop, is_asleep, subject("rest", "deep"))
    sample = samples_of(profile, thread=LONG_NAME, state="blocked")[-1]
    assert [(frame.name, SOURCE[frame.line - 1].strip())
            for frame in sample.frames if frame.file == FILE][:5] == [
        ("shop.Subject.rest", "Thread.sleep(1000_000);"),
        ("shop.Subject.descend", "if (depth == 0) rest();"),
        ("shop.Subject.descend", "else descend(depth - 1);"),
        ("shop.Subject.descend", "else descend(depth - 1);"),
        ("shop.Subject.work", 'case "rest": descend(2); break;')]
    assert re.search(r"JavaCalls::call_helper;java\.lang\.Thread\.run;.*;"
                     r"shop\.Subject\$\$Lambda\.call;", folded(sample))
    assert own(samples_of(profile, thread="deep")[-1]) == [*1501 * ["descend"], "rest"]
    assert has("CompileBroker::compiler_thread_loop", thread="C1 CompilerThread0")(profile)
    assert has("VMThread::run", thread="VM Thread")(profile)


@pytest.mark.parametrize("compiler", ["-Xint", "-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation"])
def test_running_frames_follow_the_calls(stacktop, subject, either_way, compiler):
    seen = []

    def has_enough(profile):
        seen.extend(samples_of(profile, thread="spin"))
        return len(seen) >= 40
    record_until(stacktop, has_enough, "-cpu", "-hz=1000", subject("-Xbatch", compiler, "spin"))
    assert len(whole(seen)) >= 0.9 * len(seen)
    for sample in whole(seen):
        assert own(sample) == CHAIN[:len(own(sample))] and own(sample)


def test_inlined_calls_show(stacktop, subject):
    target = subject("-Xbatch", "-XX:-TieredCompilation", "spin")
    record_until(stacktop, has("C.pass;shop.Subject.forward"), target)
    assert re.search(r"shop\.Subject\.forward \((partial-)?inline\)",
                     stacktop("-top", "out.pb.gz").out)


def test_stubs_and_native_callees_stay(stacktop, subject):
    target = subject("-Xbatch", "copy", "squeeze")
    record_until(stacktop, has(r"shop\.Subject\.copy;\w*arraycopy\w*$"), target)
    record_until(stacktop, has(r"Deflater\.deflateBytesBytes;Java_java_util_zip_.*;deflate"),
                 target)


@pytest.mark.parametrize("options", [
    "-XX:+UseSerialGC", "-XX:+UseParallelGC -XX:-UseCompressedOops", "-XX:+UseZGC",
    "-XX:+UseShenandoahGC", "-XX:+UseG1GC -XX:HeapBaseMinAddress=64g",
    "-XX:-UseCompressedClassPointers -Xshare:off", "-XX:+UseCompactObjectHeaders"])
def test_names_under_each_collector_and_header(stacktop, subject, options):
    target = subject("-XX:+UnlockExperimentalVMOptions", "-XX:+IgnoreUnrecognizedVMOptions",
                     *options.split(), "rest", "litter")
    record_until(stacktop, has("shop.Subject.rest", thread=LONG_NAME), target)


@pytest.mark.parametrize("compiler", ["-Xint", "-Xbatch"])
def test_a_virtual_thread_is_whole(stacktop, subject, java, compiler):
    target = subject(compiler, "virtual")
    if version_of(java) < 21:  # There the subject rests on a thread of the usual kind.
        record_until(stacktop, has("Subject.virtual;shop.Subject.rest", thread="virtual"), target)
        return
    profile = record_until(stacktop, has("Subject.spin", thread="mounted"), target)
    for sample in whole(samples_of(profile, thread="mounted")):
        assert own(sample).count("dive") == 201
        assert "Continuation.run;jdk.internal.vm.Continuation.enterSpecial;" in folded(sample)


def test_a_class_in_the_place_of_an_unloaded_one_has_its_own_name(stacktop, subject):
    profile = record_until(stacktop, lambda found: has("Guest1")(found) and has("Guest2")(found),
                           "-seconds=1", subject("-XX:+UseSerialGC", "unload"))
    assert {match for sample in profile.samples
            for match in re.findall(r"host(\d);.*Guest(\d)", folded(sample))} == {
        ("1", "1"), ("2", "2")}


def test_only_waits_for_work_are_idle(stacktop, subject):
    waiting = "pool-1-thread-1", "Finalizer", "Reference Handler", "Signal Dispatcher", "VM Thread"
    profile = record_until(
        stacktop, lambda found: all(seconds(found, thread=name, idle="true") for name in waiting),
        subject("pool", "rest"))
    assert not {"main", LONG_NAME} & {sample.labels["thread"]
                                      for sample in samples_of(profile, idle="true")}


def test_list_finds_the_source_in_its_package(stacktop, subject):
    record_until(stacktop, has("JVM_Sleep"), subject("rest"))
    assert re.search(r"s +\d+: +else descend\(depth - 1\);",
                     stacktop("-list=descend", f"-source_path={SUBJECTS}", "out.pb.gz").out)


def test_a_child_in_a_pid_namespace(stacktop, subject):
    user = [] if os.geteuid() == 0 else ["--map-root-user"]
    target = subject("rest", before=["unshare", *user, "--pid", "--fork", "--mount-proc"])
    record_until(stacktop, has("shop.Subject.rest", thread=LONG_NAME), "-children", target)


def test_without_privilege(stacktop, subject):
    wrap(stacktop, *without_privilege())
    record_until(stacktop, has("Subject.spin;shop.Subject.forward", thread="spin"),
                 subject("spin", before=without_privilege()))


def test_a_jvm_that_is_loaded_late_keeps_its_host(stacktop, classes, java, tmp_path):
    home = home_of(java)
    tool("gcc", f"-I{home}/include", f"-I{home}/include/linux", SUBJECTS / "jvm_host.c", "-o",
         tmp_path / "host")
    script = 'mkfifo out; { sleep 0.2; echo; grep -qm1 loaded out; sleep 0.5; } | "$@" >out'
    record_until(stacktop, has(r"main;call;.*;shop\.Subject\.outer;shop\.Subject\.callBack;"
                               r"own_callback;.*;shop\.Subject\.inner;.*read", thread="main"),
                 "-seconds=60", "--", "sh", "-c", f'cd "$(mktemp -dp .)"; {script}', "sh",
                 tmp_path / "host", home / "lib/server/libjvm.so", f"-Djava.class.path={classes}")


def test_an_unknown_layout_is_named_once(stacktop, start, classes, tmp_path):
    home, copy = home_of("java"), tmp_path / "jdk"
    subprocess.run(["cp", "-rs", home, copy], check=True)
    for name in "bin/java", "lib/libjli.so", "lib/server/libjvm.so":
        (copy / name).unlink()
        shutil.copy(home / name, copy / name)
    library = copy / "lib/server/libjvm.so"
    library.write_bytes(library.read_bytes().replace(b"_orig_pc_offset\0", b"_orig_pc_moved_\0"))
    process = start(copy / "bin/java", "-XX:-UsePerfData", "-cp", classes, "shop.Subject", "rest")
    done = record(stacktop, *BRIEFLY, f"-pid={process.pid}")
    assert done.err.count("unknown layout, without nmethod::_orig_pc_offset") == 1
    assert seconds(done.profile, "VMThread::run") and not seconds(done.profile, "shop.Subject.rest")
