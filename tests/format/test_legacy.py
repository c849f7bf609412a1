"""The formats from before profile.proto. Each NAME.raw is what pprof's -raw prints for NAME."""
import struct

import pytest

TEXTS = ["heap_v2", "heap_go", "heap_exact", "growth", "count", "contention", "mutex_no_clock",
         "threadz", "java_heap", "java_contention"]
LAYOUTS = ["<I", ">I", "<Q", ">Q"]
MAP = b"00400000-00500000 r-xp 00000000 08:01 19 /srv/indexer\n"


def binary_cpu(layout, stacks, dialect=0, period=10000, tail=MAP):
    words = [0, 3, dialect, period, 0]
    for count, *addresses in stacks + [(0, 0)]:
        words += [count, len(addresses), *addresses]
    return b"".join(struct.pack(layout, word) for word in words) + tail


def native_cpu(layout):
    """All stacks but one have two frames of a signal handler, and one repeats its leaf."""
    stacks = [(1 + i, 0x401000 + i % 3, 0x40f001, 0x40f101, 0x402000 + i % 2) for i in range(31)]
    stacks += [(7, 0x403000, 0x40f001, 0x40f101, 0x403000, 0x402000), (2, 0x404000, 0x900000)]
    return binary_cpu(layout, stacks)


def java_cpu(layout):
    names = b"0x1 shop.Cart.add (Cart.java:41)\n0x2 shop.Main.run (Main.java:7)\n"
    return binary_cpu(layout, [(3, 1, 2), (4, 2)], dialect=1, tail=names)


def raw(stacktop, data):
    return stacktop("-raw", "-symbolize=none", "-", stdin=data).out


@pytest.mark.parametrize("name", TEXTS)
def test_text_reads_as_in_pprof(stacktop, fixtures, name):
    path = fixtures / "legacy" / name
    assert raw(stacktop, path.with_suffix(".txt").read_bytes()) == \
        path.with_suffix(".raw").read_text()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("make", [native_cpu, java_cpu])
def test_binary_cpu_reads_as_in_pprof(stacktop, fixtures, make, layout):
    assert raw(stacktop, make(layout)) == (fixtures / f"legacy/{make.__name__}.raw").read_text()


def test_binary_cpu_without_its_end_warns(stacktop):
    data = binary_cpu("<Q", [(3, 0x401000)], tail=b"")[:-24]
    done = stacktop("-top", "-", stdin=data)
    assert "30ms total" in done.out and "incomplete" in done.err


def test_the_first_of_two_binary_cpu_profiles_is_not_taken_for_the_program(stacktop, tmp_path):
    for count in 3, 4:
        (tmp_path / f"{count}.prof").write_bytes(binary_cpu("<Q", [(count, 0x401000)]))
    assert "70ms total" in stacktop("-top", "-symbolize=none", "3.prof", "4.prof").out


def test_a_foreign_line_hides_no_attribute(stacktop, fixtures):
    text = (fixtures / "legacy/contention.txt").read_text()
    done = stacktop("-raw", "-symbolize=none", "-",
                    stdin=text.replace("cycles/", "level=info ready\ncycles/"))
    assert done.out == (fixtures / "legacy/contention.raw").read_text()
    assert "skipped 1 line" in done.err


def test_prose_is_no_sample(stacktop, fixtures):
    text = (fixtures / "legacy/count.txt").read_text() + "\n3 @ most, as I said\n"
    assert raw(stacktop, text) == (fixtures / "legacy/count.raw").read_text()


HEAP = "heap profile: 1: 8 [1: 8] @ heap_v2/524288\n"


@pytest.mark.parametrize("data, message", [
    (binary_cpu("<Q", [(3, 1, 2, 3)])[:70], "truncated: the stack at byte 40"),
    (binary_cpu("<Q", [(2**62, 1)]), "overflows"),
    (binary_cpu("<Q", [(1, 1)], period=2**63), "period overflows"),
    ("heap profile: 1: 8 [1: 8] @ pile\n", "line 1: unknown kind"),
    (HEAP + "\n0: 8 [0: 8] @ 0x1\n", "line 3: there are bytes but no objects"),
    (HEAP + "1: 8 @ 0x1\n", "line 2: expected"),
    (HEAP + "1: 99999999999999999999 [1: 8] @ 0x1\n", "line 2: a value overflows"),
    (HEAP + f"{2**60}: {2**62} [1: 8] @ 0x1\n", "line 2: a value overflows"),
    (HEAP + "1: 8 [1: 8] @ 0x10000000000000000\n", "line 2: an address overflows"),
    (f"--- mutex:\nsampling period=4\n1 {2**62} @ 0x1\n", "line 3: a value overflows"),
    ("--- mutex:\nsampling period=often\n", "line 2: expected a number"),
    ("--- threadz 1 ---\n--- Threat ---\n", "line 2: expected the heading of a thread"),
    ("--- heapz 1 ---\nformat = java\n8 1 @ 0x1\n", "no resolution"),
    ("--- heapz 1 ---\nresolution = bytes\n8 0 @ 0x1\n", "line 3: the sample has no objects"),
], ids=lambda value: "")
def test_damage_is_an_error(stacktop, data, message):
    assert message in stacktop.fails("-top", "-", stdin=data)


@pytest.mark.parametrize("data, name", [
    (b"<!DOCTYPE html>\n<html><body>Error 502\n</body></html>\n", "an HTML page"),
    (b"go 1.26 trace\0\0\0\1\2", "go tool trace"),
    (b"\x7fELF\2\1\1\0", "an ELF binary"),
    (b"PK\3\4\x14\0", "a zip archive"),
    (b"\xfd7zXZ\0\0", "an xz file"),
    (b"%PDF-1.7\n", "a PDF document"),
    (b'<?xml version="1.0"?>\n<svg width="1"/>', "an SVG image"),
    (b'{"traceEvents": []}', "a Chrome trace"),
    (b"\n\x0a\n\0\x12\6\x12\4\x12\2\x08\1\x12\2\x2a\0", "an OpenTelemetry profile"),
    (b"\n\x08\x12\6\x12\4\x12\2\x08\1", "OpenTelemetry data"),
    (b'{\n  "resourceProfiles": [{"scopeProfiles": []}]}', "an OpenTelemetry profile"),
    (b'{"meta": {"interval": 1}, "threads": []}', "Firefox"),
    (b'{\n  "recording": {\n    "events": []}}', "output of jfr print"),
    (b"jdk.ExecutionSample {\n  startTime = 10:00:00.000\n}\n", "output of jfr print"),
    (b"desc: (none)\ncmd: a\nsnapshot=0\nmem_heap_B=0\n", "Massif"),
    (b"Nettrace\x14\0\0\0!FastSerialization.1", "dotnet-trace convert"),
    (b'{"error": "forbidden"}', "JSON of an unknown kind"),
    (b'[{"pid": 7, "owns_gil": false, "frames": []}]', "py-spy dump without --json"),
    (b"> Traceback (most recent call last):\n> KeyError: a\n", "a Python exception"),
    (b"# Overhead  Command  Symbol\n  50.00%  shop  [.] main\n", "output of perf report"),
    (b"# HELP up\n# TYPE up gauge\nup 1\n", "Prometheus metrics"),
    (b"nothing to see here\n", "unrecognized profile format"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_other_files_are_named(stacktop, data, name):
    assert name in stacktop.fails("-top", "-", stdin=data)


@pytest.mark.parametrize("report, name", [
    ("-csv", "output of -csv"), ("-json", "output of -json"), ("-callgrind", "a callgrind file")])
def test_own_reports_are_named(stacktop, report, name):
    written = stacktop(report, "-output=report", "-", stdin="main;work 3\n")
    assert f"this is {name}" in stacktop.fails("-top", "report"), written.err
