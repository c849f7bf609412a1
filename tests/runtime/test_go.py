"""Goroutines, running or parked, and their labels."""
import functools
import re

import pytest
from native import tool
from recording import BRIEFLY, SOURCES, names, record, seconds
from runtimes import SUBJECTS, folded, record_until, samples_of, versions

STRIPPED = "-ldflags=-s -w"


@pytest.fixture(scope="module", params=versions("go-nocgo", "go", "go"))
def go_build(request, tmp_path_factory):
    @functools.cache
    def built(*flags, source=SUBJECTS / "subject.go"):
        path = tmp_path_factory.mktemp("go") / "subject"
        tool(request.param, "build", *flags, "-o", path, source,
             env={"CGO_ENABLED": str(int(source.name == "cgo.go")), "GOTOOLCHAIN": "local",
                  "CC": "gcc"})
        return path
    return built


def record_until_parked(stacktop, subject, *functions):
    def is_parked(profile):
        return all({sample.labels["state"] for sample in samples_of(profile, thread=f"main.{name}")}
                   == {"blocked"} for name in functions)
    return record_until(stacktop, is_parked, f"-pid={subject.pid}")


def only(profile, function):
    [sample] = samples_of(profile, thread=function)
    return sample


@pytest.mark.parametrize("flags", [(), (STRIPPED,), (STRIPPED, "-buildmode=pie")],
                         ids=["plain", "stripped", "pie"])
def test_each_goroutine_says_what_it_waits_for(stacktop, start, go_build, flags):
    waits = {"lock": "semacquire|sync.Mutex.Lock", "receive": "chan receive", "read": "syscall",
             "accept": "IO wait", "labelled": r"select \(no cases\)"}
    subject = start(go_build(*flags), *waits)
    profile = record_until_parked(stacktop, subject, *waits, "sleep")
    for name, reason in {**waits, "sleep": "sleep"}.items():
        sample = only(profile, f"main.{name}")
        assert re.fullmatch(reason, sample.labels["wait_reason"])
        assert sample.labels["created_by"] == "main.main"
        assert sample.labels["goroutine"] > 1 and "tid" not in sample.labels
        assert names(sample)[-1] == "runtime.goexit" and f"main.{name}" in names(sample)
        assert sample.labels.get("idle") == ("true" if name == "accept" else None)
    assert only(profile, "main.read").labels["syscall"] == "read"
    main = only(profile, "runtime.main")
    assert main.labels["goroutine"] == 1 and "created_by" not in main.labels
    assert only(profile, "main.labelled").labels.items() >= {
        "tenant": "größe", "pprof.state": "paid", **{f"key{i}": str(i) for i in range(12)}}.items()
    assert re.fullmatch("0x[0-9a-f]+", only(profile, "main.receive").labels["lock"])
    assert "lock" not in only(profile, "main.sleep").labels


def test_a_lock_is_named_by_its_symbol_or_its_address(stacktop, start, go_build):
    [address] = re.findall(r"^0*(\w+) \w main\.stock$", tool("nm", go_build()), re.MULTILINE)
    subject = start(go_build(), "lock", "readLock")
    profile = record_until_parked(stacktop, subject, "lock", "readLock")
    assert only(profile, "main.lock").labels["lock"] == "main.stock"
    assert only(profile, "main.readLock").labels["lock"].startswith("main.prices")
    assert "holder" not in only(profile, "main.lock").labels
    bare = stacktop.folder / "bare"
    tool("strip", "-o", bare, go_build())
    profile = record_until_parked(stacktop, start(bare, "lock"), "lock")
    assert only(profile, "main.lock").labels["lock"] == f"0x{address}"


def test_the_runtimes_own_waits_are_idle(stacktop, start, go_build):
    def is_at_rest(profile):
        return not samples_of(profile, state="running")
    profile = record_until(stacktop, is_at_rest, f"-pid={start(go_build()).pid}")
    assert {sample.labels["thread"] for sample in profile.samples
            if "idle" not in sample.labels} == {"runtime.main", "main.sleep"}


def test_a_running_goroutine_has_its_labels(stacktop, start, go_build, either_way):
    subject = start(go_build(STRIPPED), "spin")
    for mode, thread in ("wall", "main.spin"), ("cpu", "subject"):
        profile = record_until(stacktop, lambda found: seconds(found, "main.spin.func1"),
                               f"-mode={mode}", f"-pid={subject.pid}")
        for sample in profile.samples:
            if "main.spin.func1" in names(sample):
                assert sample.labels.items() >= {
                    "thread": thread, "job": "sum", "created_by": "main.main"}.items()
                assert sample.labels.get("state") == {"wall": "running", "cpu": None}[mode]
                assert ("tid" in sample.labels) == (mode == "cpu")


def test_the_system_stack_is_joined_to_its_goroutine(stacktop, start, go_build, either_way):
    def allocations(profile):
        return [sample for sample in profile.samples
                if re.search(r"systemstack;runtime\.\(\*mheap\)\.alloc", folded(sample))
                and names(sample)[-1] != "[incomplete]"]
    subject = start(go_build(STRIPPED), "allocate")
    profile = record_until(stacktop, allocations, "-mode=cpu", f"-pid={subject.pid}")
    for sample in allocations(profile):
        assert re.match(r"runtime\.goexit;.*;runtime\.mallocgc;", folded(sample))
        assert "created_by" in sample.labels


def test_callers_that_park_in_one_place_are_told_apart(stacktop, start, go_build):
    subject = start(go_build(STRIPPED), "alternate")
    record_until(stacktop, lambda found: min(seconds(found, "main.left"),
                                             seconds(found, "main.right")) > 0.08,
                 f"-pid={subject.pid}")


def test_a_deep_stack_is_whole(stacktop, start, go_build):
    subject = start(go_build(STRIPPED), "deep")
    profile = record_until(stacktop, lambda found: seconds(found, "main.descend", state="blocked"),
                           f"-pid={subject.pid}")
    assert {names(sample).count("main.descend") for sample in samples_of(profile, state="blocked")
            } == {0, 1001}


def test_a_crowd_is_counted_whole_and_shares_its_samples(stacktop, start, go_build):
    subject = start(go_build(STRIPPED), "crowd")
    profile = record_until_parked(stacktop, subject, "rest", "sleep")
    assert seconds(profile, "main.rest") == pytest.approx(3000 * seconds(profile, "main.sleep"))
    assert seconds(profile, "main.sleep") >= 0.3
    assert len(samples_of(profile, thread="main.rest")) == 16 + 1


def test_goroutines_and_channels_without_end_take_few_samples(stacktop, start, go_build):
    subject = start(go_build(STRIPPED), "serve")
    profile = record(stacktop, "-seconds=1", "-hz=500", f"-pid={subject.pid}").profile
    requests = samples_of(profile, thread="main.request", state="blocked")
    for key in "goroutine", "lock":
        assert 0 < len({sample.labels[key] for sample in requests if key in sample.labels}) <= 16


def test_topdown_has_a_tree_for_each_start_function(stacktop, start, go_build):
    record_until_parked(stacktop, start(go_build(), "lock", "receive"), "lock", "receive", "sleep")
    report = stacktop("-topdown", "-tagignore=idle=true", "-tagfocus=state=blocked", "out.pb.gz")
    assert sorted(re.findall(r"total% +self\n.* (\S+)\n", report.out)) == [
        "main.lock", "main.receive", "main.sleep", "runtime.main"]


def test_a_goroutine_in_c_counts_as_itself(stacktop, start, go_build):
    subject = start(go_build(source=SOURCES / "cgo.go"))
    profile = record_until(stacktop, lambda found: seconds(found, "own_sleep", state="blocked"),
                           f"-pid={subject.pid}")
    assert {(sample.labels["thread"], sample.labels["wait_reason"])
            for sample in samples_of(profile, state="blocked") if "main.callSleep" in names(sample)
            } == {("main.callSleep", "syscall")}


def assert_by_thread(profile):
    assert all("tid" in sample.labels and "created_by" not in sample.labels
               for sample in profile.samples)
    assert seconds(profile, "main.main") and not seconds(profile, "main.sleep", state="blocked")


def test_native_shows_threads(stacktop, start, go_build):
    assert_by_thread(record(stacktop, *BRIEFLY, "-native", f"-pid={start(go_build()).pid}").profile)


@pytest.mark.parametrize("old, new, warning", [
    (rb"go1\.\d\d", b"go1.99", r"go1\.99\S* is not among the known versions, Go 1.19 to 1.26"),
    (rb"\x07startpc", b"\x07startPC", "has an unknown layout, without startpc")])
def test_an_unknown_runtime_shows_threads_and_one_warning(stacktop, start, go_build, old, new,
                                                          warning):
    program = stacktop.folder / "changed"
    program.write_bytes(re.sub(old, new, go_build(STRIPPED).read_bytes()))
    program.chmod(0o755)
    done = record(stacktop, *BRIEFLY, f"-pid={start(program).pid}")
    assert len(re.findall(warning, done.err)) == 1
    assert_by_thread(done.profile)
