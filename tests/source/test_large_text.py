"""Texts that are large enough to be read on several cores, in pieces."""
import fcntl
import gzip
import os
import random
import re
import resource
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from collecting import wait_for

SIZE = 4_600_000
# Some differ only in what looks like an address.
NAMES = [f"example.com/shop/{package}.{name}" for package in ("cart", "0xa1", "0xb2")
         for name in ("Add", "(*Till).Ring", "Pop[...]", "op0x1f", "op0x2e", "run.func1")]


def folded(rng, number, stack):
    return ";".join(reversed(stack)) + " 1\n"


def perf_script(rng, number, stack):
    return (f"shop {rng.randrange(7, 10)} [001] {1 + number / 1000:.6f}:          1 cycles:u: \n"
            + "".join(f"\t{4096 + NAMES.index(name):16x} {name}+0x1 (/srv/shop)\n"
                      for name in stack) + "\n")


def goroutine(rng, number, stack):
    status = rng.choice(["select", "sleep"]) + rng.choice(["", f", {rng.randint(1, 9)} minutes"])
    status += rng.choice(["", "", ', locked to thread labels:{"a": "b"}', ' labels:{"a": "c"}'])
    frames = "".join(f"{name}({rng.randrange(256, 4096):#x})\n"
                     f"\t/src/a.go:{len(name)} +{rng.randrange(16, 256):#x}\n" for name in stack)
    creator = rng.choice(["main.start1", "main.start2", "main.at0x1", "main.at0x2"])
    return (f"goroutine {number + 2} [{status}]:\n{frames}created by {creator} in goroutine "
            f"{rng.randint(1, 9)}\n\t/src/main.go:{rng.randint(1, 2)} +0x1f\n\n")


WRITERS = [folded, perf_script, goroutine]


def generate(write, seed, size=SIZE):
    """A text, and the count of each folded stack in it."""
    rng = random.Random(seed)
    stacks = [rng.choices(NAMES[:rng.choice([3, None])], k=rng.randint(2, 6)) for _ in range(30)]
    records, counts = [], Counter()
    while size > 0:
        stack = rng.choice(stacks)
        records.append(write(rng, len(records), stack))
        counts[";".join(reversed(stack))] += 1
        size -= len(records[-1])
    return "".join(records), counts


def damage(text, seed):
    """Lines go missing, break off, or have others between them. The start stays recognizable."""
    rng, lines = random.Random(seed), text.splitlines(keepends=True)
    strays = ["\n", "exit status 2\n", "panic: boom\n", "# note\n", "\tstray\n", "a;;b 0.5\n",
              "x" * 300_000 + "\n"]
    for at in rng.sample(range(len(lines) // 10, len(lines)), 300):
        line = lines[at]
        lines[at] = rng.choice(["", line[:rng.randrange(len(line))] + "\n", line[:-1], " " + line,
                                rng.choices(strays, [20] * 6 + [1])[0] + line])
    return "".join(lines)[:-rng.randint(1, 200)]


def on_one_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def outcome(stacktop, *args, **keywords):
    with stacktop.start(*args, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **keywords) as run:
        return *run.communicate(), run.returncode


def counts_in(output):
    return {stack: int(count) for stack, count in map(str.split, output.splitlines())}


@pytest.mark.parametrize("write", WRITERS)
def test_every_stack_is_counted_however_the_text_was_saved(stacktop, tmp_path, write):
    text, counts = generate(write, 1)
    prefixed = re.sub("(?m)^(?=.|\n)", "2024-05-06T07:08:09.123Z ", text)
    for data in (text.encode(), text.replace("\n", "\r\n").encode(), text.encode("utf-16"),
                 prefixed.encode()):
        (tmp_path / "text").write_bytes(data)
        done = stacktop("-folded", "-sample_index=0", "-symbolize=none", "text")
        assert (counts_in(done.out), done.err) == (counts, "")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("write", WRITERS)
def test_cores_change_no_result_and_no_warning(stacktop, tmp_path, write, seed):
    (tmp_path / "text").write_text(damage(generate(write, seed)[0], seed))
    output, warnings, status = shared = outcome(stacktop, "-raw", "text")
    assert status == 0 and output and b"skipped" in warnings
    assert outcome(stacktop, "-raw", "text", preexec_fn=on_one_core) == shared


@pytest.mark.parametrize("seed", range(3))
def test_repeated_goroutines_read_as_if_each_were_new(stacktop, seed):
    text = damage(generate(goroutine, seed)[0], seed)
    rng = random.Random(seed)
    # Words in place of the arguments make each one differ.
    distinct = re.sub(r"(?<=\()0x...(?=\)\n)",
                      lambda _: "".join(rng.choices("ghijklmnopqrstuvw", k=5)), text)
    alike, apart = (stacktop("-raw", "-", stdin=each) for each in (text, distinct))
    assert alike.out == apart.out
    assert alike.err.partition(", the first")[0] == apart.err.partition(", the first")[0]


def test_a_goroutine_that_is_dropped_is_not_counted_when_it_repeats(stacktop):
    dropped, kept = (f"goroutine 5 [select]:\n{name}()\n\t/a.go:1\n\n" for name in ("```a", "b"))
    assert stacktop("-folded", "-", stdin=(dropped * 4 + kept) * 3).out == "b 3\n"


def test_an_error_names_the_first_bad_line(stacktop, tmp_path):
    lines = generate(folded, 1)[0].splitlines()
    lines[100:100] = ["", "# note"]
    lines[-9000] = lines[-10] = "a;b 1e30"
    (tmp_path / "text").write_text("\n".join(lines))
    _, message, status = shared = outcome(stacktop, "-top", "text")
    assert status == 2 and f"line {len(lines) - 8999}: a value overflows".encode() in message
    assert outcome(stacktop, "-top", "text", preexec_fn=on_one_core) == shared


def save(path, text, copies, way):
    """Gives the command that reads the copies in that way, but for stacktop and its flags."""
    data = text.encode()
    path.write_bytes((gzip.compress(data, 1) if way == "gzip" else data) * copies)
    return ["bash", "-c", f'exec "$@" {"<(cat text)" if way == "pipe" else "text"}', "bash"]


def peak_bytes(stacktop, command):
    """It is read while the program waits to write a report that its pipe cannot hold."""
    with subprocess.Popen([*command, stacktop.path, "-raw"], stdout=subprocess.PIPE, bufsize=0,
                          pipesize=4096, cwd=stacktop.folder, env=stacktop.env) as run:
        run.stdout.read(1)
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{run.pid}/status").read_text())
        run.stdout.read()
    assert run.returncode == 0
    return int(peak[1]) * 1024


@pytest.mark.parametrize("write, way", [*((write, "file") for write in WRITERS),
                                        (perf_script, "pipe"), (goroutine, "gzip")])
def test_memory_does_not_grow_with_the_text(stacktop, tmp_path, write, way):
    stacktop.env["ASAN_OPTIONS"] = stacktop.env.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=1"
    text = generate(write, 1, 1_000_000)[0] + write(random.Random(1), 1, NAMES * 200)
    small, large = (peak_bytes(stacktop, save(tmp_path / "text", text, copies, way))
                    for copies in (60, 100))
    (tmp_path / "text").unlink()
    if b"__tsan_init" not in Path(stacktop.path).read_bytes():  # It shadows all that is read.
        assert large - small < 20_000_000


def fill_the_disk_at(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("way", ["pipe", "gzip"])
def test_text_is_whole_whether_or_not_it_can_be_spilled(stacktop, tmp_path, way):
    text, counts = generate(folded, 1, 1_000_000)
    command = [*save(tmp_path / "text", text, 75, way), stacktop.path, "-folded"]
    for folder, prepare in [("home", None), ("missing", None), ("home", fill_the_disk_at(1000)),
                            ("home", fill_the_disk_at(72_000_000))]:
        output = subprocess.check_output(command, cwd=tmp_path, preexec_fn=prepare, text=True,
                                         env={**stacktop.env, "TMPDIR": folder})
        assert counts_in(output) == {stack: 75 * count for stack, count in counts.items()}
    assert not any((tmp_path / "home").iterdir())
    (tmp_path / "text").unlink()


def test_large_gzipped_text_is_checked_like_small(stacktop):
    packed = gzip.compress(generate(folded, 1)[0].encode(), 0)
    assert stacktop("-top", "-", stdin=packed + bytes(99)).out == \
        stacktop("-top", "-", stdin=packed).out
    for damaged in packed[:-1], packed[:-9000], packed[:-900] + b"?" + packed[-899:]:
        assert "truncated or corrupt" in stacktop.fails("-top", "-", stdin=damaged)
    for stray in b"!", b"stray bytes" * 9:
        assert "stray bytes follow" in stacktop.fails("-top", "-", stdin=packed + stray)
    repeated = gzip.compress(b"a;b 1\n" * 2_000_000)
    assert "max_input" in stacktop.fails("-top", "-max_input=9MB", "-", stdin=packed + repeated)


def test_a_file_that_shrinks_is_an_error(stacktop, tmp_path):
    path = tmp_path / "text"
    path.write_text("a;b 1 2\n" * 1_000_000)
    # A full pipe holds it at its warning about the two counts, before it reads the stacks.
    log, held = os.pipe()
    os.write(held, bytes(fcntl.fcntl(held, fcntl.F_GETPIPE_SZ)))
    with stacktop.start("-top", "text", stdout=subprocess.PIPE, stderr=held) as run, \
            open(log, "rb") as messages:
        os.close(held)
        wait_for(lambda: str(path) in Path(f"/proc/{run.pid}/maps").read_text())
        os.truncate(path, 4_000_000)
        assert messages.read().count(b"a file was cut short while it was being read") == 1
        assert (run.stdout.read(), run.wait()) == (b"", 2)
