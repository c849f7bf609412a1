"""Node's JavaScript frames."""
import os
import re
import shutil
import subprocess

import pytest
from native import tool
from recording import BRIEFLY, names, record, seconds
from runtimes import SUBJECTS, folded, record_until, samples_of, versions

SUBJECT = SUBJECTS / "subject.cjs"
SOURCE = SUBJECT.read_text().splitlines()
RUN = "--allow-natives-syntax", "--expose-gc", SUBJECT
MACHINERY = re.compile(r"Builtins_(Interpreter|Baseline|CEntry|JSEntry|Call|\w*Handler\b)|\[anon")


@pytest.fixture(params=versions("nodejs", "node", shutil.which("node")))
def node(request):
    return request.param


def own(sample):
    """The subject's frames, root first, each with the text of its line."""
    return [(frame.name, SOURCE[frame.line - 1].strip())
            for frame in reversed(sample.frames) if frame.file == str(SUBJECT)]


def resting(profile, scene):
    return [sample for sample in samples_of(profile, state="blocked")
            if re.search(f";{scene};.*;rest;[^;]*AtomicsWait", folded(sample))]


def at_rest(stacktop, subject, *scenes):
    """A stack of each scene."""
    profile = record_until(stacktop, lambda found: all(resting(found, name) for name in scenes),
                           f"-pid={subject.pid}")
    return [resting(profile, scene)[0] for scene in scenes]


def patched(node, folder, symbol, value):
    """A copy of Node in which a constant has another value."""
    copy = folder / "node"
    shutil.copy(node, copy)
    symbols = subprocess.check_output(["nm", "-D", copy], text=True)
    address = int(re.search(rf"(\w+) . {symbol}\n", symbols)[1], 16)
    headers = subprocess.check_output(["readelf", "-lW", copy], text=True)
    offset, start = max((int(offset, 16), int(start, 16)) for offset, start in
                        re.findall(r"LOAD +(\w+) (\w+)", headers) if int(start, 16) <= address)
    with copy.open("r+b") as file:
        file.seek(address - start + offset)
        file.write(bytes([value]))
    return copy


def test_every_tier_has_inlined_calls_and_lines(stacktop, start, node):
    tiers = "interpreted", "baseline", "maglev", "turbofan", "maglevUndone", "turbofanUndone"
    for tier, sample in zip(tiers, at_rest(stacktop, start(node, *RUN, *tiers), *tiers)):
        assert own(sample)[-6:] == [
            ("atTier", "outer(4);"),
            ("outer", "const sum = middle(number);"),
            ("middle", "return inner(number + 100000) + 1;"),
            ("inner", "return doubled + pause();"),
            ("pause", "if (lastWords) rest(lastWords());"),
            ("rest", "Atomics.wait(cell, 0, 0);")], tier
        assert re.search(r";node::worker::Worker::Run;.*;atTier;outer;middle;inner;pause;rest;",
                         folded(sample))
        assert not MACHINERY.search(folded(sample))


def test_names_builtins_and_pasted_sources(stacktop, start, node):
    subject = start(node, *RUN, "names", "pasted", "deep")
    named, pasted, deep = at_rest(stacktop, subject, "names", "pasted", "deep")
    assert re.search(r";Builtins_RunMicrotasks;.*;names;Cart;get größe;Builtins_ArrayMap;"
                     r"\(anonymous\);shop\.checkOut;Builtins_GeneratorPrototypeNext;𝒔teps;rest;",
                     folded(named))
    assert [(frame.file, frame.line) for frame in pasted.frames if frame.name == "crowded"] == [
        ("/a b.js", 14)]
    assert ";deep;" + 1001 * "descend;" + "rest;" in folded(deep)


@pytest.mark.parametrize("mode", ["wall", "cpu"])
def test_running_frames_are_whole(stacktop, start, node, either_way, mode):
    subject = start(node, *RUN, "spin", "squeeze")

    def has_both(profile):
        return seconds(profile, "fibonacci") and any(
            re.search(r";squeeze;.*;zlibBufferSync;.*;deflate", folded(sample))
            for sample in profile.samples)
    profile = record_until(stacktop, has_both, f"-mode={mode}", f"-pid={subject.pid}")
    for sample in profile.samples:
        assert not MACHINERY.search(folded(sample))
        if "fibonacci" in names(sample) and not names(sample)[-1].startswith("["):
            assert re.search(r";Module\._compile;\(anonymous\);spin(;fibonacci){1,12}"
                             r"(;(Builtins_|v8::).*)?$", folded(sample))


def test_webassembly_and_regular_expressions(stacktop, start, node):
    subject = start(node, *RUN, "wasm", "match")
    profile = record_until(stacktop, lambda found: seconds(found, "RegExp") and any(
        "rest" in names(sample) for sample in found.samples), f"-pid={subject.pid}")
    stacks = [folded(sample) for sample in profile.samples if not names(sample)[-1].startswith("[")]
    assert any(re.search(r";wasm(;Builtins_\w+)*;\(wasm\)(;Builtins_\w+)*;rest", stack)
               for stack in stacks)
    assert any(re.search(r";match(;Builtins_RegExp\w+)+;RegExp$", stack) for stack in stacks)


def test_a_running_stack_may_be_deeper_than_its_copy(stacktop, start, node):
    subject = start(node, *RUN, "deepSpin")
    wanted = ";deepSpin;" + 1001 * "descend;" + "spin;fibonacci"
    record_until(stacktop, lambda found: any(
        wanted in folded(sample) and not names(sample)[-1].startswith("[")
        for sample in found.samples), "-cpu", f"-pid={subject.pid}")


def test_a_function_is_not_taken_for_one_that_had_its_address(stacktop, start, node):
    subject = start(node, *RUN, "churn")
    calls = set()

    def has_both(profile):
        for sample in profile.samples:
            calls.update(re.findall(r";run(\w+);make;(cat|dog)\b", folded(sample)))
        return len(calls) >= 2
    record_until(stacktop, has_both, "-seconds=1", "-hz=1000", "-cpu", f"-pid={subject.pid}")
    assert calls == {("Cat", "cat"), ("Dog", "dog")}


@pytest.mark.parametrize("flag", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def test_an_addon_keeps_its_frames(stacktop, start, node, tmp_path, flag):
    tool("gcc", "-O2", flag, "-shared", "-fPIC", SUBJECTS / "addon.c", "-o", tmp_path / "own.node")
    subject = start(node, *RUN, "addon", env={"ADDON": str(tmp_path / "own.node")})
    profile = record_until(stacktop, lambda found: samples_of(found, syscall="pause"),
                           f"-pid={subject.pid}")
    native = r"(;[^;]*::[^;]*)*"
    assert re.search(rf";addon;Builtins_ArrayForEach;\(anonymous\){native};own_around;"
                     rf"napi_call_function{native};innermost{native};own_around;\w*pause",
                     folded(samples_of(profile, syscall="pause")[0]))


def test_only_waits_for_work_are_idle(stacktop, start, node):
    subject = start(node, *RUN, "deep")

    def is_settled(profile):
        busy = [sample for sample in profile.samples if "idle" not in sample.labels]
        return busy and busy == resting(profile, "deep")
    record_until(stacktop, is_settled, f"-pid={subject.pid}")


def test_list_shows_the_source_and_native_the_interpreter(stacktop, start):
    subject = start("node", *RUN, "interpreted")
    at_rest(stacktop, subject, "interpreted")
    assert re.search(r"\dm?s +\d+: +return doubled \+ pause\(\);",
                     stacktop("-list=^inner$", "out.pb.gz").out)
    profile = record(stacktop, *BRIEFLY, "-native", f"-pid={subject.pid}").profile
    assert seconds(profile, "Builtins_InterpreterEntryTrampoline") and not seconds(profile, "inner")


def test_children_are_read_by_themselves(stacktop, node):
    script = ("const cell = () => new Int32Array(new SharedArrayBuffer(4));"
              "function child(cell) { Atomics.wait(cell(), 0, 0, 1000) }"
              "function parent() { require('child_process').execFileSync(process.execPath,"
              " ['-e', `${child}; child(${cell})`]) } parent()")
    profile = record(stacktop, "--", "sh", "-c", f'{node} -e "$0"; true', script).profile
    pids = [{sample.labels["pid"] for sample in samples_of(profile, state="blocked")
             if name in names(sample) and re.match("futex|epoll", sample.labels["syscall"])}
            for name in ("child", "parent")]
    assert [len(each) for each in pids] == [1, 1] and pids[0] != pids[1]


def test_in_a_pid_namespace(stacktop, start):
    user = [] if os.geteuid() == 0 else ["--map-root-user"]
    outer = start("unshare", *user, "--pid", "--fork", "--mount-proc", "node", *RUN, "deep")
    record_until(stacktop, lambda found: resting(found, "deep"), "-children", f"-pid={outer.pid}")


def test_a_stripped_node_whose_builtins_are_a_copy(stacktop, start, tmp_path):
    """V8 copies its builtins when it cannot map its file again, as happens in containers."""
    tool("strip", "-o", tmp_path / "node", shutil.which("node"))
    with (tmp_path / "node").open("rb") as file:
        (tmp_path / "node").unlink()
        subject = start(f"/proc/self/fd/{file.fileno()}", *RUN, "names", "baseline",
                        pass_fds=[file.fileno()])
    named, baseline = at_rest(stacktop, subject, "names", "baseline")
    assert ";names;Cart;get größe;map;(anonymous);shop.checkOut;next;𝒔teps;rest;" in folded(named)
    assert ("inner", "return doubled + pause();") in own(baseline)


@pytest.mark.parametrize("symbol, value, words", [
    ("_ZN2v88internal7Version6major_E", 77, "V8 77."),
    ("v8dbg_TaggedSizeLog2", 2, "compressed pointers")])
def test_an_unknown_build_is_named_once(stacktop, start, tmp_path, symbol, value, words):
    # V8 refuses a snapshot of another version, so it must not start: the file is only mapped.
    future = patched(shutil.which("node"), tmp_path, symbol, value)
    subject = start("/usr/bin/python3", "-c",
                    "import mmap, sys\n"
                    "file = open(sys.argv[1], 'rb')\n"
                    "code = mmap.mmap(file.fileno(), 4096, offset=16 << 20, prot=5)\n"
                    "print('ready', flush=True); input()", future)
    assert record(stacktop, *BRIEFLY, f"-pid={subject.pid}").err.count(words) == 1
