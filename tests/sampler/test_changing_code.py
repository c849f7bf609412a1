"""Stacks that change while they are read, and code that comes, goes or is made at run time."""
import os
import shutil
import subprocess

import pytest
from native import Program
from recording import (CAN_RECORD, assert_exact, names, record_work, recording_of, seconds,
                       wait_for_work, without_privilege, wrap)

pytestmark = CAN_RECORD


def crossed(profile):
    """The seconds in which a leaf of turns.c has the other side's caller."""
    return sum(sample.values[1] for sample in profile.samples
               for pair in ({"own_left", "own_right_leaf"}, {"own_right", "own_left_leaf"})
               if pair <= set(names(sample))) / 1e9


def assert_both_sides_are_whole(profile):
    whole = [sum(sample.values[1] for sample in profile.samples
                 if {f"own_{side}", f"own_{side}_leaf"} <= set(names(sample))) / 1e9
             for side in ("left", "right")]
    assert min(whole) > 0.05 * seconds(profile, state="running")


def leaf_library(build, side, flags=""):
    return build("turns", f"-shared -fPIC -DLEAF=own_{side}_leaf {flags}")


def test_callers_above_a_large_frame_are_those_of_the_moment(stacktop, build, start, either_way):
    profile = record_work(stacktop, start(build("turns")), busy="turns", work=0.4).profile
    assert crossed(profile) == 0
    assert_both_sides_are_whole(profile)


def test_libraries_that_take_turns_keep_their_names(stacktop, build, start, either_way):
    subject = start(build("turns"), leaf_library(build, "left"), leaf_library(build, "right"))
    profile = record_work(stacktop, subject, busy="turns", work=0.6).profile
    # Only a sample from before the first change is noticed can be mistaken.
    assert crossed(profile) < 0.03 * seconds(profile)
    assert_both_sides_are_whole(profile)


@pytest.mark.parametrize("flags", ["", "-Wl,--build-id=none"])
def test_a_library_that_is_overwritten_in_place(stacktop, build, start, flags):
    library = shutil.copy(leaf_library(build, "left", flags), stacktop.folder / "leaf.so")
    right = leaf_library(build, "right", flags)
    subject = start(build("turns"), library)
    with recording_of(stacktop, subject.pid) as recorder:
        wait_for_work(subject.pid, "turns", 0.2)
        print(file=subject.stdin, flush=True)
        assert subject.stdout.readline() == "unloaded\n"
        shutil.copyfile(right, library)
        print(file=subject.stdin, flush=True)
        wait_for_work(subject.pid, "turns", 0.2)
    assert crossed(recorder.profile) == 0
    assert_both_sides_are_whole(recorder.profile)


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
    done = record_work(stacktop, subject)
    assert_exact(done.profile, {"library": ["sleep", *relay, "load", "library"]})
    old_build_id = Program(build("relay", "-shared -fPIC")).build_id
    assert (str(library), old_build_id) in done.profile.mappings
    assert relay or "build id mismatch" in done.err
    assert "own_sleep" in stacktop("-top", "-seconds=1", f"pid:{subject.pid}").out


def test_generated_code(stacktop, build, start):
    subject = start(build(), "generated")
    try:
        named = record_work(stacktop, subject)
    finally:
        os.unlink(f"/tmp/perf-{subject.pid}.map")
    assert_exact(named.profile, {"generated": ["sleep", "made_at_run_time", "generated"]})
    assert "made at run time" in record_work(stacktop, subject).err


def test_a_map_that_the_process_cannot_have_written(stacktop, build, start):
    subject = start(build(), "generated")
    path = f"/tmp/perf-{subject.pid}.map"
    spoilers = {"it is older than the process": lambda: os.utime(path, (1e9, 1e9))}
    if os.geteuid() == 0:
        spoilers["it belongs to another user"] = lambda: (os.utime(path), os.chown(path, 1, 1))
    try:
        for cause, spoil in spoilers.items():
            spoil()
            done = record_work(stacktop, subject)
            assert f"{path} is not used: {cause}" in done.err
            assert_exact(done.profile, {"generated": ["sleep", "generated"]})
    finally:
        os.unlink(path)


def test_a_target_in_other_namespaces(stacktop, build, start):
    unshare = ["unshare", "--map-root-user", "--mount", "--pid", "--fork"]
    if subprocess.run([*unshare, "mount", "-t", "tmpfs", "none", "/tmp"],
                      capture_output=True).returncode:
        pytest.skip("namespaces are not allowed")
    script = (f"exec 3<{build()}; mount -t tmpfs none /tmp && cat <&3 >/tmp/inside && "
              "chmod +x /tmp/inside && exec /tmp/inside generated")
    outer = start(*unshare, "sh", "-c", script)
    profile = record_work(stacktop, outer, "-children").profile
    assert_exact(profile, {"generated": ["sleep", "made_at_run_time", "generated"]})
    assert {"/tmp/inside", "/tmp/perf-1.map"} <= dict(profile.mappings).keys()
