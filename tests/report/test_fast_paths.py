"""The paths that only a large profile takes give what the plain ones give."""
import collections
import gzip
import os
import random
import subprocess
import zlib

import pytest
from profiles import Profile, field, fields, varint

SAMPLES = 30_000


def make_stacks(seed):
    """Leaf first, with recursion, deep inlining, hot functions and a long tail."""
    rng = random.Random(seed)

    def name():
        return f"f{int(600 * rng.random() ** 4)}"

    frames = [[(name(), "a.go", line) for _ in range(rng.choice([1] * 6 + [2, 2, 3, 6]))]
              for line in range(1, 2000)]
    return [([frames[int(len(frames) * rng.random() ** 6)] for _ in range(rng.randrange(45))],
             rng.randrange(50), rng.choice([{}, {}, {"k": rng.choice("uvw")}]))
            for _ in range(SAMPLES)]


def build(stacks):
    profile = Profile("one/count", "cpu/count")
    for stack, value, labels in stacks:
        profile.sample(stack, 1, value, labels=labels)
    return profile


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    stacks = make_stacks(1)
    return stacks, build(stacks).save(tmp_path_factory.mktemp("large") / "large.pb.gz")


def on_one_core(stacktop, *args):
    core = min(os.sched_getaffinity(0))
    return stacktop.start(*args, stdout=subprocess.PIPE,
                          preexec_fn=lambda: os.sched_setaffinity(0, {core})).communicate()[0]


def test_top_has_the_true_sums_and_marks(stacktop, large):
    stacks, path = large
    paths = [([(line[0], i > 0) for frame in stack[::-1] for i, line in enumerate(frame[::-1])],
              value) for stack, value, _ in stacks if stack and value]
    flat, cum = collections.Counter(), collections.Counter()
    for steps, value in paths:
        flat[steps[-1][0]] += value
        cum.update(dict.fromkeys((name for name, _ in steps), value))
    total = sum(flat.values())
    kept = {name for name in cum if cum[name] >= int(total * 0.02)}
    weights, is_inlined = collections.Counter(), {}
    for steps, value in paths:
        steps, first = [step for step in steps if step[0] in kept], {}
        for (caller, _), (callee, inlined) in zip(steps, steps[1:]):
            first.setdefault((caller, callee), inlined)
        for edge, inlined in first.items():
            weights[edge] += value
            is_inlined[edge] = is_inlined.get(edge, True) and inlined
    marks = collections.defaultdict(set)
    for (caller, callee), weight in weights.items():
        if caller != callee and weight >= int(total * 0.001):
            marks[callee].add(is_inlined[caller, callee])
    words = {(True,): ["(inline)"], (False, True): ["(partial-inline)"]}
    expected = {name: [flat[name], cum[name], *words.get(tuple(sorted(marks[name])), [])]
                for name in kept}

    out = stacktop("-top", "-nodefraction=0.02", path).out
    rows = [line.split() for line in out.partition("cum%\n")[2].splitlines()]
    assert {row[5]: [int(row[0]), int(row[3]), *row[6:]] for row in rows} == expected
    assert len(kept) < len(cum) and {len(row) for row in rows} == {6, 7}


@pytest.mark.parametrize("flags", ["-dot", "-tree", "-traces", "-top -focus=f7$"])
@pytest.mark.parametrize("extra_id", [5000, 10**12])
def test_sparse_ids_and_one_core_change_nothing(stacktop, large, tmp_path, flags, extra_id):
    """An id out of line sends all samples through a table, or if far out the plain decoder."""
    _, path = large
    sparse = tmp_path / "large.pb.gz"
    sparse.write_bytes(gzip.decompress(path.read_bytes()) + field(4, fields(extra_id)))
    assert on_one_core(stacktop, *flags.split(), sparse) == stacktop(*flags.split(), path).stdout


@pytest.mark.parametrize("flags", ["-dot", "-dot -nodecount=12", "-tree", "-top"])
def test_short_maps_change_nothing(stacktop, large, tmp_path, flags):
    """With so many unused locations, a short map would not pay, and the plain passes count."""
    _, path = large
    unused = b"".join(field(4, fields(5000 + i)) for i in range(SAMPLES * 6))
    padded = tmp_path / "large.pb.gz"
    padded.write_bytes(gzip.decompress(path.read_bytes()) + unused)
    args = *flags.split(), "-nodefraction=0.02"
    assert stacktop(*args, padded).out == stacktop(*args, path).out


def test_a_large_merge_is_the_same_on_any_cores(stacktop, large):
    _, path = large
    args = "-proto", f"-diff_base={path}", path, path
    assert on_one_core(stacktop, *args) == stacktop(*args).stdout


def test_an_overflow_in_a_large_merge_is_named(stacktop, large, tmp_path):
    path = tmp_path / "huge"
    huge = field(2, field(1, varint(1)) + field(2, varint(1) + varint(2**62)))
    path.write_bytes(huge * 2 + gzip.decompress(large[1].read_bytes()))
    assert "the sum of the cpu values overflows" in stacktop.fails("-top", path, large[1])


def test_proto_is_one_gzip_stream_of_the_same_profile(stacktop, large, tmp_path):
    _, path = large
    copy = tmp_path / "copy.pb.gz"
    stacktop("-proto", f"-output={copy}", path)
    unpacker = zlib.decompressobj(wbits=31)
    assert len(unpacker.decompress(copy.read_bytes())) > 1 << 20
    assert unpacker.eof and not unpacker.unused_data
    assert stacktop("-traces", copy).out == stacktop("-traces", path).out


def test_text_that_does_not_shrink_is_written_whole(stacktop, tmp_path):
    noise = random.Random(1).randbytes(3 << 20)
    path = Profile().set_text(13, noise).sample(["f"], 1).save(tmp_path / "p")
    assert noise in gzip.decompress(stacktop("-proto", path).stdout)


@pytest.mark.parametrize("damage, words", [
    (field(1, varint(10**6)) + field(2, b"\1\1"), "unknown location id 1000000"),
    (field(1, b"\1\x80") + field(2, b"\1\1"), "truncated"),
    (field(1, b"\1") + field(2, b"\1\1\1"), f"sample {SAMPLES + 1} has 3 values"),
])
def test_a_late_fault_is_named(stacktop, large, tmp_path, damage, words):
    path = tmp_path / "damaged"
    path.write_bytes(gzip.decompress(large[1].read_bytes()) + field(2, damage))
    assert words in stacktop.fails("-top", path)


def test_an_id_in_a_gap_is_named(stacktop, large, tmp_path):
    sample = field(2, field(1, varint(4999)) + field(2, b"\1\1"))
    path = tmp_path / "damaged"
    path.write_bytes(gzip.decompress(large[1].read_bytes()) + field(4, fields(5000)) + sample)
    assert "unknown location id 4999" in stacktop.fails("-top", path)
