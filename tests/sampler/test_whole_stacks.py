"""Recorded stacks are right, or else marked as incomplete."""
import re
import signal

import pytest
from native import tool
from recording import (BRIEFLY, CAN_RECORD, OPTIMIZED, SOURCES, STACKS, assert_exact, cpu_seconds,
                       names, record, record_work, recording_of, seconds, stacks, thread_files,
                       wait_for_work, wait_until)

pytestmark = CAN_RECORD
NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"


@pytest.mark.parametrize("flags", [OPTIMIZED, "-fno-omit-frame-pointer", "-static -w",
                                   f"-g -gz {NO_TABLES}", "-fno-plt -fcf-protection"])
def test_stacks_are_exact(stacktop, build, start, either_way, flags):
    subject = start(build(flags=flags), *STACKS)
    for _ in range(2):  # A recording seldom has the marked stack that assert_exact() allows.
        done = record_work(stacktop, subject)
        assert_exact(done.profile, STACKS)
        if not seconds(done.profile, "[incomplete]"):
            break
    assert "; 0.0% of the stacks are incomplete" in done.err
    assert either_way == "default" or "using ptrace" in done.err


def test_tables_may_lie_in_a_separate_debug_file(stacktop, build, start, tmp_path):
    program, debug = tmp_path / "program", tmp_path / "program.debug"
    whole = build(flags=f"-g {NO_TABLES} {OPTIMIZED}")
    tool("objcopy", "--only-keep-debug", "--compress-debug-sections", whole, debug)
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", whole, program)
    assert_exact(record_work(stacktop, start(program, *STACKS)).profile, STACKS)


def test_stacks_are_whole_on_the_way_back_from_a_signal(stacktop, build, start):
    profile = record_work(stacktop, start(build(), "raising"), "-mode=cpu", "-hz=5000",
                          busy="raising", work=0.4).profile
    assert seconds(profile, "[incomplete]") < 0.01 * seconds(profile, "own_raising")


def test_a_coroutine_has_a_whole_stack_of_its_own(stacktop, build, start):
    profile = record_work(stacktop, start(build(), 'coroutine')).profile
    assert stacks(profile, "coroutine") == {("sleep", "array", "littered")}


def test_frame_pointers_stand_in_for_tables(stacktop, build, start):
    subject = start(build(flags=f"{NO_TABLES} -fno-omit-frame-pointer"), "sleep", "spin")
    assert_exact(record_work(stacktop, subject).profile,
                 {"sleep": ["sleep"], "spin": ["spin"]})


def test_a_stack_that_cannot_be_finished_is_marked(stacktop, build, start):
    subject = start(build(flags=f"{NO_TABLES} {OPTIMIZED}"), "deep_spin", "deep_sleep")
    done = record_work(stacktop, subject)
    assert stacks(done.profile, "deep_spin") == {("spin", "[incomplete]")}
    assert stacks(done.profile, "deep_sleep") == {("sleep", "[incomplete]")}
    assert "is under [incomplete]: some code has neither unwind tables nor frame" in done.err


def test_an_outer_frame_pointer_does_not_hide_the_frames_between(stacktop, build, start):
    library = build("relay", f"-shared -fPIC {NO_TABLES} {OPTIMIZED}")
    subject = start(build(flags="-fno-omit-frame-pointer"), "library", "library_spin",
                    env={"LIBRARY": str(library)})
    profile = record_work(stacktop, subject).profile
    assert stacks(profile, "library_spin") == {("spin", "relay", "[incomplete]")}
    assert {stack[-1] for stack in stacks(profile, "library")} == {"[incomplete]"}


def record_go(stacktop, subject):
    """Goroutines move between threads, so it is the whole process that must have done some work."""
    with recording_of(stacktop, subject.pid, "-native") as recorder:
        enough = sum(cpu_seconds(subject.pid).values()) + 0.5
        wait_until(lambda: sum(cpu_seconds(subject.pid).values()) > enough)
    return recorder.profile


def test_stripped_go(stacktop, start, tmp_path):
    tool("go", "build", "-ldflags=-s -w", "-o", tmp_path / "subject", SOURCES / "subject.go",
         env={"CGO_ENABLED": "0"})
    profile = record_go(stacktop, start(tmp_path / "subject"))
    assert seconds(profile, "main.spin", state="running") > 0
    assert seconds(profile, "main.main", syscall="read") > 0
    assert seconds(profile, "[incomplete]") < 0.02 * seconds(profile)
    assert all(names(sample)[-1] == "runtime.goexit" for sample in profile.samples
               if "main.leaf" in names(sample))


@pytest.mark.parametrize("kind", ["exe", "pie"])
def test_calls_from_go_to_c_lead_back_to_their_goroutine(stacktop, start, tmp_path, kind):
    tool("go", "build", f"-buildmode={kind}", "-o", tmp_path / "cgo", SOURCES / "cgo.go",
         env={"CGO_ENABLED": "1"})
    profile = record_go(stacktop, start(tmp_path / "cgo"))

    def callers(function):
        return {tuple(name for name in names(sample)
                      if re.match(r"main\.call|runtime\.goexit|\[", name))
                for sample in profile.samples if function in names(sample)}

    assert callers("own_sleep") == {("main.callSleep", "runtime.goexit")}
    # The last two alternate faster than the stack of a goroutine that runs on could be read.
    for side in "Spin", "Left", "Right":
        assert callers(f"own_{side.lower()}") - {("[incomplete]",)} == {
            (f"main.call{side}", "runtime.goexit")}
    assert seconds(profile, "[incomplete]") < 0.1 * seconds(profile, state="running")


def test_a_thread_that_was_stopped_in_an_epilogue_skips_no_caller(stacktop, build, start):
    subject = start(build(), "leaving")
    wait_for_work(subject.pid, "leaving", 0.01)
    subject.send_signal(signal.SIGSTOP)
    wait_until(lambda: all("(stopped)" in text for text in thread_files(subject.pid, "status")))
    profile = record(stacktop, *BRIEFLY, f"-pid={subject.pid}").profile
    assert stacks(profile, "leaving") == {("epilogue", "[incomplete]")}
