"""stacktop record and pid:N, on real processes."""
import contextlib
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from native import Program, tool
from profiles import decode
from recording import (BRIEFLY, OPTIMIZED, SOURCES, names, record, seconds, wait_until,
                       without_privilege, wrap, written)
from terminal import PATIENCE, Terminal

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="recording needs x86-64")

NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"

# The frames of subject.c under own_thread, leaf first.
STACKS = {
    "sleep": ["sleep"],
    "spin": ["spin"],
    "deep_sleep": ["sleep", *200 * ["descend"], "deep_sleep"],
    "deep_spin": ["spin", *200 * ["descend"], "deep_spin"],
    "signalled": ["sleep", "handler", "signalled"],
    "littered": ["sleep", "array", "littered"],
    "realigned": ["sleep", "aligned", "realigned"],
}


def stacks(profile, thread):
    """The distinct stacks of a thread, by the fixture's own frames and the recorder's marks."""
    return {tuple(name.removeprefix("own_") for name in names(sample)
                  if name.startswith(("own_", "[")))
            for sample in profile.samples if sample.labels["thread"] == thread}


def thread_files(pid, name):
    return [path.read_text() for path in Path(f"/proc/{pid}/task").glob(f"*/{name}")]


def wait_until_sampling(recorder):
    """It opens this file of a thread when it first looks at it."""
    def is_sampling():
        with contextlib.suppress(FileNotFoundError):
            return any(os.readlink(link).endswith("/syscall") and "/task/" in os.readlink(link)
                       for link in Path(f"/proc/{recorder.pid}/fd").iterdir())
    wait_until(is_sampling)


def assert_exact(profile, expected):
    assert {thread: stacks(profile, thread) for thread in expected} == {
        thread: {(*frames, "thread")} for thread, frames in expected.items()}


@pytest.mark.parametrize("flags", [OPTIMIZED, "-fno-omit-frame-pointer", "-static -w",
                                   f"-g -gz {NO_TABLES}", "-fno-plt -fcf-protection"])
def test_stacks_are_exact(stacktop, build, start, either_way, flags):
    subject = start(build(flags=flags), *STACKS)
    done = record(stacktop, *BRIEFLY, f"-pid={subject.pid}")
    assert_exact(done.profile, STACKS)
    assert "0.0% of the stacks are incomplete" in done.err
    assert either_way == "default" or "using ptrace" in done.err


def test_tables_may_lie_in_a_separate_debug_file(stacktop, build, start, tmp_path):
    program, debug = tmp_path / "program", tmp_path / "program.debug"
    whole = build(flags=f"-g {NO_TABLES} {OPTIMIZED}")
    tool("objcopy", "--only-keep-debug", "--compress-debug-sections", whole, debug)
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", whole, program)
    assert_exact(record(stacktop, *BRIEFLY, f"-pid={start(program, *STACKS).pid}").profile, STACKS)


def test_stacks_are_whole_on_the_way_back_from_a_signal(stacktop, build, start):
    profile = record(stacktop, "-mode=cpu", "-seconds=0.5", "-hz=5000",
                     f"-pid={start(build(), 'raising').pid}").profile
    assert seconds(profile, "[incomplete]") < 0.01 * seconds(profile, "own_raising")


def test_a_coroutine_has_a_whole_stack_of_its_own(stacktop, build, start):
    profile = record(stacktop, *BRIEFLY, f"-pid={start(build(), 'coroutine').pid}").profile
    assert stacks(profile, "coroutine") == {("sleep", "array", "littered")}


def test_frame_pointers_stand_in_for_tables(stacktop, build, start):
    subject = start(build(flags=f"{NO_TABLES} -fno-omit-frame-pointer"), "sleep", "spin")
    assert_exact(record(stacktop, *BRIEFLY, f"-pid={subject.pid}").profile,
                 {"sleep": ["sleep"], "spin": ["spin"]})


def test_a_stack_that_cannot_be_finished_is_marked(stacktop, build, start):
    subject = start(build(flags=f"{NO_TABLES} {OPTIMIZED}"), "deep_spin", "deep_sleep")
    done = record(stacktop, *BRIEFLY, f"-pid={subject.pid}")
    assert stacks(done.profile, "deep_spin") == {("spin", "[incomplete]")}
    assert stacks(done.profile, "deep_sleep") == {("sleep", "[incomplete]")}
    assert "is under [incomplete]: some code has neither unwind tables nor frame" in done.err


def test_an_outer_frame_pointer_does_not_hide_the_frames_between(stacktop, build, start):
    library = build("relay", f"-shared -fPIC {NO_TABLES} {OPTIMIZED}")
    subject = start(build(flags="-fno-omit-frame-pointer"), "library", "library_spin",
                    env={"LIBRARY": str(library)})
    profile = record(stacktop, *BRIEFLY, f"-pid={subject.pid}").profile
    assert stacks(profile, "library_spin") == {("spin", "relay", "[incomplete]")}
    assert {stack[-1] for stack in stacks(profile, "library")} == {"[incomplete]"}


def test_types_labels_and_mappings(stacktop, build, start):
    subject = start(build(), "sleep", "spin")
    done = record(stacktop, *BRIEFLY, f"-pid={subject.pid}")
    profile = done.profile
    assert profile.types == ["samples/count", "wall/nanoseconds"]
    assert profile.mappings[0] == (str(build()), Program(build()).build_id)
    assert all(build_id for _, build_id in profile.mappings)
    assert {sample.labels["tid"] for sample in profile.samples} == {
        int(tid) for tid in os.listdir(f"/proc/{subject.pid}/task")}
    whole = seconds(profile, thread="spin", state="running", process="subject", pid=subject.pid)
    assert whole >= 0.3
    assert seconds(profile, thread="sleep") == seconds(profile, tid=subject.pid) == whole
    assert seconds(profile, thread="sleep", state="blocked", syscall="pause") > whole / 2
    assert all(("syscall" in sample.labels) == (sample.labels["state"] == "blocked")
               for sample in profile.samples)
    assert re.search(r"Recorded \d+ samples of 3 threads.*\n.*-topdown out.pb.gz", done.err)


def test_every_quiet_thread_gets_all_its_time_even_with_few_files(stacktop, build, start):
    subject = start(build(), *300 * ["sleep"])
    wrap(stacktop, "prlimit", "--nofile=300:300")
    profile = record(stacktop, *BRIEFLY, f"-pid={subject.pid}").profile
    assert seconds(profile, "own_sleep") == pytest.approx(300 * seconds(profile, tid=subject.pid))


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def test_cpu_mode_leaves_out_waiting(stacktop, build, start, either_way):
    subject = start(build(), "sleep", "spin")
    profile = record(stacktop, "-mode=cpu", *BRIEFLY, f"-pid={subject.pid}").profile
    assert profile.types == ["samples/count", "cpu/nanoseconds"]
    assert 0.9 * seconds(profile) < seconds(profile, "own_spin") < cpu_seconds(subject.pid) + 0.03
    assert not any("state" in sample.labels for sample in profile.samples)


@pytest.mark.parametrize("kind", ["threads", "forks", "programs"])
def test_cpu_time_of_brief_lives_is_all_there(stacktop, build, either_way, kind):
    done = record(stacktop, "-mode=cpu", "--", build("brief"), kind, "300")
    assert seconds(done.profile) == pytest.approx(float(done.out), rel=0.1)
    assert len(done.profile.mappings) == len(set(done.profile.mappings))
    if "using ptrace" in done.err:
        assert seconds(done.profile, "[unsampled]") > 0
        assert "a higher -hz helps" in done.err
    else:
        assert 0.3 < seconds(done.profile, "own_work", thread="worker") < 0.7
        assert seconds(done.profile, "[incomplete]") < 0.03


def test_brief_children_are_left_out_on_request(stacktop, build):
    profile = record(stacktop, "-mode=cpu", "-children=false", "--", "sh", "-c",
                     f"{build('brief')} forks 100; true").profile
    assert seconds(profile) < 0.1


def test_cpu_time_of_children_from_before_is_left_out(stacktop, build, start):
    # The second child has ended, but is waited for only during the recording.
    parent = start(sys.executable, "-uc", f"""import os, subprocess, sys
command = ["{build('brief')}", "threads", "100"]
subprocess.run(command, stdout=subprocess.DEVNULL)
child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
print("ready"); input(); child.wait(); print("done"); input()""")
    recorder = stacktop.start("record", "-mode=cpu", "-children", "-output=out.pb.gz",
                              f"-pid={parent.pid}")
    wait_until_sampling(recorder)
    print(file=parent.stdin, flush=True)
    assert parent.stdout.readline() == "done\n"
    recorder.terminate()
    assert recorder.wait(PATIENCE) == 0
    assert seconds(written(stacktop)) < 0.1


def test_the_target_sees_no_eintr_and_loses_no_signal(stacktop, build, start, either_way):
    subject = start(build(), "polling", "polling", "polling", "raising", "churning")
    record(stacktop, "-seconds=0.7", "-hz=5000", f"-pid={subject.pid}")
    assert subject.communicate("")[0] == "interrupted 0, lost 0\n"


def test_the_target_survives_sigkill_of_the_recorder(stacktop, build, start, either_way):
    subject = start(build(), "spin", "deep_spin")
    recorder = stacktop.start("record", "-hz=10000", f"-pid={subject.pid}")
    wait_until_sampling(recorder)
    recorder.kill()
    recorder.wait()
    assert all("TracerPid:\t0" in status and "stop" not in status
               for status in thread_files(subject.pid, "status"))
    assert subject.communicate("")[0] == "interrupted 0, lost 0\n"
    assert not list(stacktop.folder.glob("*.gz"))


def test_a_stopped_target_stays_stopped(stacktop, build, start, either_way):
    subject = start(build(), "spin")
    subject.send_signal(signal.SIGSTOP)
    wait_until(lambda: all("(stopped)" in text for text in thread_files(subject.pid, "status")))
    profile = record(stacktop, *BRIEFLY, f"-pid={subject.pid}").profile
    assert seconds(profile, "own_spin", state="blocked") >= 0.3
    assert all("(stopped)" in text for text in thread_files(subject.pid, "status"))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, None])
def test_what_was_recorded_is_kept(stacktop, build, start, ending):
    subject = start(build(), "sleep")
    recorder = stacktop.start("record", "-output=out.pb.gz", f"-pid={subject.pid}")
    wait_until_sampling(recorder)
    wait_until(lambda: sum(os.readlink(link).endswith("/syscall")
                           for link in Path(f"/proc/{recorder.pid}/fd").iterdir()) == 2)
    if ending:
        recorder.send_signal(ending)
    else:
        time.sleep(0.1)
        subject.stdin.close()  # It stays a zombie.
    assert recorder.wait(PATIENCE) == 0
    assert seconds(written(stacktop), "own_sleep") > 0
    if not ending:
        subject.wait()


def test_progress_and_ctrl_c_on_a_terminal(stacktop, build, start):
    subject = start(build(), "sleep")
    with Terminal(stacktop, "record", f"-pid={subject.pid}") as terminal:
        terminal.expect("samples; Ctrl-C ends it")
        terminal.type("\x03")
        terminal.expect("stacktop -topdown stacktop.wall.001.pb.gz")
        assert terminal.status() == 0


def test_ctrl_c_ends_a_pid_source_with_its_report(stacktop, build, start):
    subject = start(build(), "sleep")
    with Terminal(stacktop, "-top", "-seconds=600", f"pid:{subject.pid}") as terminal:
        terminal.expect("samples; Ctrl-C ends it")
        terminal.type("\x03")
        terminal.expect("own_sleep")
        assert terminal.status() == 0


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_pid_source_is_saved_before_a_signal_ends_stacktop(stacktop, build, start, ending):
    subject = start(build(), "sleep")
    recorder = stacktop.start("-top", "-seconds=600", f"pid:{subject.pid}")
    wait_until_sampling(recorder)
    time.sleep(0.1)
    for _ in range(2):  # As timeout(1) does.
        recorder.send_signal(ending)
        time.sleep(0.002)
    assert recorder.wait(PATIENCE) == -ending
    [copy] = (stacktop.folder / "home/pprof").iterdir()
    assert "own_sleep" in stacktop("-top", copy).out


def test_a_gap_in_the_recording_is_told_in_the_file(stacktop, build, start):
    subject = start(build(), "sleep")
    recorder = stacktop.start("record", "-hz=1", "-output=out.pb.gz", f"-pid={subject.pid}")
    wait_until_sampling(recorder)
    for pause, number in (0.5, signal.SIGSTOP), (2.5, signal.SIGCONT), (0.1, signal.SIGTERM):
        time.sleep(pause)
        recorder.send_signal(number)
    assert recorder.wait(PATIENCE) == 0
    assert "\nWarning: the recording leaves out" in stacktop("-top", "out.pb.gz").out


def test_the_output_is_no_program(stacktop):
    program = Path(shutil.copy("/bin/true", stacktop.folder / "new"))
    assert "would replace the program" in stacktop.fails("record", "-output=new", "--", "./new")
    assert program.read_bytes() == Path("/bin/true").read_bytes()


def test_a_command_that_becomes_untraceable_still_ends_the_recording(stacktop, build):
    shutil.copy(build("secretive"), stacktop.folder)
    wrap(stacktop, *without_privilege())
    assert "could not be traced" in record(stacktop, "--", "./secretive").err


def test_a_cheap_system_call_does_not_get_the_stops_unnoticed(stacktop, build):
    wrap(stacktop, build("refuse"), "perf")
    done = record(stacktop, "-seconds=2", "--", build("caller"))
    share = seconds(done.profile, "own_call") / seconds(done.profile)
    assert share < 0.5 or "system calls are overstated" in done.err


def test_a_default_name_overwrites_nothing(stacktop):
    (stacktop.folder / "stacktop.wall.001.pb.gz").write_text("mine")
    assert "stacktop.wall.002.pb.gz" in stacktop("record", "--", "true").err
    assert (stacktop.folder / "stacktop.wall.001.pb.gz").read_text() == "mine"
    assert decode((stacktop.folder / "stacktop.wall.002.pb.gz").read_bytes()).types


@pytest.mark.parametrize("ending, status", [("exit 0", 0), ("exit 7", 7), ("kill -9 $$", 137)])
def test_a_command_keeps_its_streams_limits_and_status(stacktop, either_way, ending, status):
    wrap(stacktop, "prlimit", "--nofile=500:")
    script = f'read line; echo "$line $0"; ulimit -n >&2; (ls /proc/$$/fd >&2); {ending}'
    done = record(stacktop, "-hz=10000", "--", "sh", "-c", script, "-hz=1", stdin="hello\n",
                  status=status)
    assert done.out == "hello -hz=1\n"
    assert re.match(r"500\n0\n1\n2\n\D", done.err)


def test_a_command_outlives_the_time_limit(stacktop):
    record(stacktop, "-seconds=0.05", "--", "sh", "-c", "sleep 0.4; exit 3", status=3)


def test_children_of_a_command_are_followed_through_exec(stacktop, build):
    script = f"sleep 0.4 | {build()} sleep; true"
    profile = record(stacktop, "--", "sh", "-c", script).profile
    assert seconds(profile, "own_sleep", process="subject") > 0
    assert seconds(profile, process="sleep") > 0
    alone = record(stacktop, "-children=false", "--", "sh", "-c", script).profile
    assert len({sample.labels["pid"] for sample in alone.samples}) == 1


def test_exec_from_another_thread_does_not_end_the_recording(stacktop, build, either_way):
    recorder = stacktop.start("record", "-hz=10000", "-output=out.pb.gz", "--", build(),
                              "restarting", env={"RESTARTS": 40 * "x"},
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert recorder.stdout.readline() == b"ready\n"
    time.sleep(0.3)
    recorder.communicate(timeout=PATIENCE)
    assert recorder.returncode == 0
    assert seconds(written(stacktop), "own_sleep") > 0


def test_children_of_a_pid_are_followed_on_request(stacktop, build, start):
    shell = start("sh", "-c", f"{build()} sleep; true")
    assert not seconds(record(stacktop, *BRIEFLY, f"-pid={shell.pid}").profile, "own_sleep")
    done = record(stacktop, *BRIEFLY, "-children", f"-pid={shell.pid}")
    assert seconds(done.profile, "own_sleep") >= 0.3
    assert "3 threads in 2 processes" in done.err


def test_a_process_whose_main_thread_has_ended(stacktop, build, start):
    subject = start(build(), "sleep", "spin", env={"MAIN_ENDS": "1"})
    wait_until(lambda: "(zombie)" in Path(f"/proc/{subject.pid}/status").read_text())
    tid = max(os.listdir(f"/proc/{subject.pid}/task"), key=lambda tid: int(tid) != subject.pid)
    assert_exact(record(stacktop, *BRIEFLY, f"-pid={tid}").profile,
                 {"sleep": ["sleep"], "spin": ["spin"]})


@pytest.mark.parametrize("is_privileged", [True, False])
def test_replaced_files(stacktop, build, start, is_privileged):
    program = shutil.copy(build(), stacktop.folder / "program")
    library = shutil.copy(build("relay", "-shared -fPIC"), stacktop.folder / "relay.so")
    limits = [] if is_privileged else without_privilege()
    subject = start(*limits, program, "library", env={"LIBRARY": str(library)})
    for path in program, library:
        os.replace(shutil.copy(build("refuse"), stacktop.folder / "new"), path)
    wrap(stacktop, *limits)

    # Only with privilege can a deleted library be opened. Its tables are still in memory.
    relay = ["relay"] if is_privileged and os.geteuid() == 0 else []
    done = record(stacktop, *BRIEFLY, f"-pid={subject.pid}")
    assert_exact(done.profile, {"library": ["sleep", *relay, "load", "library"]})
    old_build_id = Program(build("relay", "-shared -fPIC")).build_id
    assert (str(library), old_build_id) in done.profile.mappings
    assert relay or "build id mismatch" in done.err
    assert "own_sleep" in stacktop("-top", "-seconds=1", f"pid:{subject.pid}").out


def test_generated_code(stacktop, build, start):
    subject = start(build(), "generated")
    try:
        named = record(stacktop, *BRIEFLY, f"-pid={subject.pid}")
    finally:
        os.unlink(f"/tmp/perf-{subject.pid}.map")
    assert_exact(named.profile, {"generated": ["sleep", "made_at_run_time", "generated"]})
    assert "made at run time" in record(stacktop, *BRIEFLY, f"-pid={subject.pid}").err


def test_a_target_in_other_namespaces(stacktop, build, start):
    unshare = ["unshare", "--map-root-user", "--mount", "--pid", "--fork"]
    if subprocess.run([*unshare, "mount", "-t", "tmpfs", "none", "/tmp"],
                      capture_output=True).returncode:
        pytest.skip("namespaces are not allowed")
    script = (f"exec 3<{build()}; mount -t tmpfs none /tmp && cat <&3 >/tmp/inside && "
              "chmod +x /tmp/inside && exec /tmp/inside generated")
    outer = start(*unshare, "sh", "-c", script)
    profile = record(stacktop, *BRIEFLY, "-children", f"-pid={outer.pid}").profile
    assert_exact(profile, {"generated": ["sleep", "made_at_run_time", "generated"]})
    assert {"/tmp/inside", "/tmp/perf-1.map"} <= dict(profile.mappings).keys()


def test_stripped_go(stacktop, start, tmp_path):
    tool("go", "build", "-ldflags=-s -w", "-o", tmp_path / "subject", SOURCES / "subject.go",
         env={"CGO_ENABLED": "0"})
    profile = record(stacktop, *BRIEFLY, f"-pid={start(tmp_path / 'subject').pid}").profile
    assert seconds(profile, "main.spin", state="running") > 0
    assert seconds(profile, "main.main", syscall="read") > 0
    assert not seconds(profile, "[incomplete]")
    assert all(names(sample)[-1] == "runtime.goexit" for sample in profile.samples
               if "main.leaf" in names(sample))


@pytest.mark.parametrize("kind", ["exe", "pie"])
def test_calls_from_go_to_c_lead_back_to_their_goroutine(stacktop, start, tmp_path, kind):
    tool("go", "build", f"-buildmode={kind}", "-o", tmp_path / "cgo", SOURCES / "cgo.go",
         env={"CGO_ENABLED": "1"})
    profile = record(stacktop, "-seconds=0.5", "-hz=1000",
                     f"-pid={start(tmp_path / 'cgo').pid}").profile

    def callers(function):
        return {tuple(name for name in names(sample)
                      if re.match(r"main\.call|runtime\.goexit|\[", name))
                for sample in profile.samples if function in names(sample)}

    assert callers("own_sleep") == {("main.callSleep", "runtime.goexit")}
    assert callers("own_spin") == {("main.callSpin", "runtime.goexit")}
    # These two alternate faster than their goroutine's stack can be read. Unchecked, half would be
    # crossed; as it is, only one that is read in the instant of entering the other call.
    crossed = sum(sample.values[1] for sample in profile.samples
                  for pair in ({"own_left", "main.callRight"}, {"own_right", "main.callLeft"})
                  if pair <= set(names(sample))) / 1e9
    assert crossed < 0.2 * (seconds(profile, "own_left") + seconds(profile, "own_right"))


def test_pids_are_sources_and_load_at_once(stacktop, build, start, either_way):
    first, second = start(build(), "spin"), start(build(), "deep_spin")
    done = stacktop("-proto", "-seconds=1", f"pid:{first.pid}", f"pid:{second.pid}")
    assert_exact(decode(done.stdout), {name: STACKS[name] for name in ("spin", "deep_spin")})
    assert "Saved profile in" in done.err


def test_a_pid_source_can_ask_for_cpu_time(stacktop, build, start):
    source = f"pid:{start(build(), 'sleep', 'spin').pid}/cpu"
    profile = decode(stacktop("-proto", "-seconds=1", source).stdout)
    assert profile.types == ["samples/count", "cpu/nanoseconds"]
    assert seconds(profile, "own_spin") > 0.9 * seconds(profile)
    stacktop("collect", "-store=store", "-seconds=1", source)
    assert "own_spin" in stacktop("-top", "-store=store", 'store:cpu{profile="cpu"}').out


@pytest.mark.parametrize("arguments, message", [
    ("record", "either -pid=N or -- COMMAND"),
    ("record -pid=1 -- true", "either -pid=N or -- COMMAND"),
    ("record 1234", 'unexpected "1234"; name a process as -pid=N'),
    ("record ls -d", "put -- before the command ls"),
    ("record -hz=0 -- true", "-hz must be from 1 to 10000"),
    ("record -seconds=-1 -- true", "-seconds must be"),
    ("record -mode=heap -- true", "heap"),
    ("record -pid=99999999", "pid 99999999: there is no such process"),
    ("record -pid=0", "pid 0: there is no such process"),
    ("record -pid=4294967297", "there is no such process"),
    ("record -- ./missing", "./missing: cannot run it: No such file"),
    ("record -output=no/folder -- echo ran", "cannot write no/folder"),
    ("record -output=- -- echo ran", "/dev/stdout"),
    ("-top pid:99999999", "pid:99999999: there is no such process"),
    ("-top pid:redis", "as in pid:1234"),
    ("-top pid:99999999/heap", "or pid:1234/cpu"),
])
def test_errors(stacktop, arguments, message):
    assert message in stacktop.fails(*arguments.split())
    assert not list(stacktop.folder.glob("*.gz"))


def test_a_target_that_a_debugger_holds(stacktop, build, start):
    subject = start(build())
    seize = f"ctypes.CDLL(None).ptrace(0x4206, {subject.pid}, None, None)"
    debugger = start(sys.executable, "-uc", f"import ctypes; {seize}; print('ready'); input()")
    assert re.search(rf"a debugger or tracer holds it: .*, pid {debugger.pid}",
                     stacktop.fails("record", f"-pid={subject.pid}"))
    debugger.communicate("\n")


def test_a_refusal_names_its_cause(stacktop, build, start):
    subject = start(build(), env={"UNDUMPABLE": "1"})
    wrap(stacktop, *without_privilege())
    cause = "lacks CAP_SYS_PTRACE" if os.geteuid() == 0 else "it is not dumpable"
    assert cause in stacktop.fails("record", f"-pid={subject.pid}")


def test_a_command_is_not_run_where_tracing_is_forbidden(stacktop, build):
    wrap(stacktop, build("refuse"), "all")
    # LeakSanitizer needs ptrace itself.
    assert "seccomp filter refuses ptrace" in stacktop.fails(
        "record", "--", "echo", "ran", env={"ASAN_OPTIONS": "detect_leaks=0"})
