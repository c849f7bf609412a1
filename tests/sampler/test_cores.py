"""Core files as sources: their layouts, their files, and their damage."""
import errno
import random
import re
import resource
import shutil
import struct
from pathlib import Path

import cores
import pytest
from hangs import build_till, deadlocks, gcore, groups, line_of, look_until
from http_mock import reply, serving
from native import tool
from recording import CAN_RECORD, wrap

pytestmark = CAN_RECORD
CRASH = (f"in crash  {line_of('till.cc', '(volatile int *)')}\n"
         "  crash: SIGSEGV (Segmentation fault) at address 0x10\n")


@pytest.fixture
def hung(stacktop, start, tmp_path):
    def core_of(program):
        subject = start(program, "deadlock")
        look_until(stacktop, subject, "States: 4 blocked", "Deadlock")
        return gcore(subject, tmp_path)
    return core_of


def test_the_thread_that_crashed_comes_first_in_a_core_of_the_kernel(stacktop, till, start,
                                                                     tmp_path):
    if (not re.fullmatch(r"core[^/]*\n", Path("/proc/sys/kernel/core_pattern").read_text())
            or resource.getrlimit(resource.RLIMIT_CORE)[1] != resource.RLIM_INFINITY):
        pytest.skip("the kernel puts no core in the working folder")
    subject = start("prlimit", "--core=unlimited", till, "deadlock", "convoy", cwd=tmp_path)
    look_until(stacktop, subject, "Deadlock", "3 threads wait")
    subject.communicate("\n")
    done = stacktop("-stacks", *tmp_path.glob("core*"))
    assert CRASH in groups(done.out)[0] and done.out.count("crash:") == 1 and done.err == ""
    assert len(deadlocks(done.out)) == 1 and "3 threads wait for prices" in done.out


def test_and_in_one_that_gdb_wrote(stacktop, till, tmp_path):
    (tmp_path / "line").write_text("\n")
    tool("gdb", "-batch", "-nx", "-ex", "run convoy <line", "-ex", "gcore core", till,
         folder=tmp_path)
    assert CRASH in groups(stacktop("-stacks", "core").out)[0]


def test_every_form_gives_the_same(stacktop, till, hung, tmp_path):
    core = hung(till)
    expected = stacktop("-stacks", core).out
    (tmp_path / "kernel").write_bytes(cores.as_kernel_writes(cores.segments_of(core.read_bytes())))
    tool("zstd", "-q", core, "-o", tmp_path / "packed")
    for arguments in ["kernel"], ["packed"], [till, core], ["-max_input=1kB", core]:
        done = stacktop("-stacks", *arguments)
        assert (done.out, done.err) == (expected, "")
    assert stacktop("-stacks", "-", stdin=(tmp_path / "packed").read_bytes()).out == expected
    twice = stacktop("-stacks", core, "packed").out
    assert "Total: 8 threads" in twice and deadlocks(twice) == deadlocks(expected)
    assert "-max_input" in stacktop.fails("-stacks", "-max_input=1kB", "packed")
    assert not list((tmp_path / "home").glob("stacktop-core*"))


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_missing_or_different_file_is_named_and_not_used(stacktop, hung, tmp_path, build_id):
    flag = f"-Wl,--build-id={build_id}"
    program = build_till(tmp_path / "till", flag)
    core = hung(program)
    expected = stacktop("-stacks", core).out
    (tmp_path / "kept").mkdir()
    kept = shutil.move(program, tmp_path / "kept")
    done = stacktop("-stacks", core)
    assert f"{program}: No such file or directory; stacks through it" in done.err
    assert "take_both" not in done.out and "Deadlock of 2" in done.out

    other = bytearray(Path(kept).read_bytes())
    for note in re.finditer(b"GNU\0", bytes(other[:cores.PAGE])):
        other[note.end() + 8] ^= 1
    program.write_bytes(other)
    done = stacktop("-stacks", core)
    assert re.search(f"{program}: (build id mismatch|the file here differs)", done.err)
    assert "take_both" not in done.out

    for done in (stacktop("-stacks", kept, core),
                 stacktop("-stacks", core, env={"PPROF_BINARY_PATH": str(tmp_path / "kept")})):
        assert (done.out, done.err) == (expected, "")


def test_a_truncated_core_gives_what_it_has(stacktop, till, hung, tmp_path):
    whole = hung(till).read_bytes()
    assert "registers of its threads were in the rest" in stacktop.fails(
        "-stacks", "-", stdin=whole[:len(whole) // 2])
    whole = cores.as_kernel_writes(cores.segments_of(whole))
    (tmp_path / "whole").write_bytes(whole)
    tool("zstd", "-q", tmp_path / "whole")
    packed = (tmp_path / "whole.zst").read_bytes()
    for cut in whole[:-200000], packed[:-10]:  # The stack of the main thread comes last.
        done = stacktop("-stacks", "-", stdin=cut)
        assert re.search(rf"the core is truncated to \d+ of {len(whole)} bytes", done.err)
        assert "Total: 4 threads" in done.out and "in take_both" in done.out


def test_a_file_that_cannot_be_checked_is_named(stacktop, till, hung):
    segments = [segment._replace(data=b"") if segment.data.startswith(b"\x7fELF") else segment
                for segment in cores.segments_of(hung(till).read_bytes())]
    done = stacktop("-stacks", "-", stdin=cores.as_kernel_writes(segments))
    assert f"{till}: the core lacks its first page" in done.err and "in take_both" in done.out


@pytest.mark.parametrize("is_packed", [False, True])
def test_memory_does_not_grow_with_the_core(stacktop, tmp_path, is_packed):
    small = bytearray(cores.small_core())
    size = 300 << 20 if is_packed else 2 << 30
    struct.pack_into("<QQ", small, 64 + 2 * 56 + 32, size, size)
    with (tmp_path / "core").open("wb") as core:
        core.write(small)
        core.truncate(len(small) - cores.PAGE + size)
    if is_packed:
        tool("zstd", "-q", "-1", "--rm", tmp_path / "core")
    wrap(stacktop, "/usr/bin/time", "--format=%M", "--output=peak")
    done = stacktop("-stacks", *tmp_path.glob("core*"))
    assert "Total: 2 threads" in done.out and "truncated" not in done.err
    assert int((tmp_path / "peak").read_text()) < 200 * 1024


@pytest.mark.parametrize("result, state", [(-512, "blocked"), (-516, "blocked"),
                                           (-errno.EINTR, "blocked"), (-errno.ETIMEDOUT, "blocked"),
                                           (0, "running"), (-errno.EAGAIN, "running")])
def test_a_thread_is_blocked_unless_its_call_got_an_answer(stacktop, result, state):
    out = stacktop("-stacks", "-", stdin=cores.small_core(result=result)).out
    assert f"States: 2 {state}\n" in out
    assert ("waits for: " in out) == (state == "blocked")


def test_damage_never_crashes(stacktop, tmp_path):
    chance = random.Random(16)
    for number in range(300):
        data = bytearray(cores.small_core())
        for _ in range(chance.randrange(1, 8)):
            data[chance.randrange(18, 1400)] = chance.choice([0, 1, 127, 255])
        end = chance.choice([None, chance.randrange(64, 9000)])
        (tmp_path / f"core{number}").write_bytes(data[:end])
    assert "Total: " in stacktop("-stacks", *sorted(tmp_path.glob("core*"))).out


def test_a_core_of_another_machine_is_refused(stacktop):
    data = bytearray(cores.small_core())
    data[18] = 183
    assert "no 64-bit x86-64 program" in stacktop.fails("-stacks", "-", stdin=bytes(data))


def test_a_core_from_a_url_is_not_taken(stacktop, tmp_path):
    (tmp_path / "core").write_bytes(cores.small_core())
    tool("zstd", "-q", tmp_path / "core")
    with serving({f"/{path.name}": reply(path.read_bytes())
                  for path in tmp_path.glob("core*")}) as server:
        for name in "core", "core.zst":
            assert "Total: 2 threads" in stacktop("-stacks", name).out
            assert "only from a local file" in stacktop.fails("-stacks", f"{server.url}/{name}")
