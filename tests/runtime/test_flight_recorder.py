"""JFR files of real JDKs, beside what `jfr print` makes of them."""
import collections
import json
import re
import shutil
from pathlib import Path

import pytest
from native import tool
from profiles import decode
from runtimes import SUBJECTS, samples_of, versions

ALLOCATIONS = {"jdk.ObjectAllocationSample": "weight", "jdk.ObjectAllocationInNewTLAB": "tlabSize",
               "jdk.ObjectAllocationOutsideTLAB": "allocationSize"}
TLABS = [event for event in ALLOCATIONS if "TLAB" in event]
WAITS = {"jdk.JavaMonitorEnter": ("contentions", "delay"),
         "jdk.ThreadPark": ("parks", "park_delay")}
EVENTS = ["jdk.ExecutionSample", "jdk.NativeMethodSample", "jdk.CPUTimeSample",
          *ALLOCATIONS, *WAITS]
QUICK = "-XX:TieredStopAtLevel=1"


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    tool("javac", f"-J{QUICK}", "--release", "11", "-d", folder, SUBJECTS / "shop/Flight.java")
    return folder


@pytest.fixture(params=versions("openjdk", "java", "java"))
def record(request, classes, stacktop):
    """Makes a recording, and gives it as a profile and as the JDK's events by type."""
    def recorded(*enabled):
        path = stacktop.folder / "flight.jfr"
        tool(request.param, QUICK, "-Xmx64m", "-cp", classes, "shop.Flight", path,
             *(f"{event}#enabled=true" for event in enabled))
        assert path.read_bytes().count(b"FLR\0") > 1
        jfr = Path(shutil.which(request.param)).resolve().with_name("jfr")
        printed = tool(jfr, f"-J{QUICK}", "-J-Dfile.encoding=UTF-8", "print", "--json",
                       "--stack-depth", "1", "--events", ",".join(EVENTS), path)
        events = collections.defaultdict(list)
        for event in json.loads(printed)["recording"]["events"]:
            events[event["type"]].append(event["values"])
        done = stacktop("-proto", "-output=flight.pb.gz", path)
        assert "warning" not in done.err
        return decode((stacktop.folder / "flight.pb.gz").read_bytes()), events
    return recorded


def top_of(event):
    trace = event["stackTrace"]
    if not trace or not trace["frames"]:
        return "[unknown]", 0
    frame = trace["frames"][0]
    owner = re.sub(r"(?<=\$\$Lambda)\$\d+|[+/.]\d\w*", "", frame["method"]["type"]["name"])
    return f"{owner.replace('/', '.')}.{frame['method']['name']}", max(frame["lineNumber"], 0)


def theirs(events, field=None):
    sums = collections.Counter()
    for event in events:
        sums[top_of(event)] += event[field] if field else 1
    return +sums


def ours(profile, kind):
    sums = collections.Counter()
    column = [name.split("/")[0] for name in profile.types].index(kind)
    for sample in profile.samples:
        sums[sample.frames[0].name, sample.frames[0].line] += sample.values[column]
    return +sums


def nanos(duration):
    return round(float(duration.removeprefix("PT").removesuffix("S")) * 1e9)


def check_allocations(profile, events, kinds):
    assert any(events[kind] for kind in kinds)
    assert ours(profile, "alloc_objects") == theirs(e for kind in kinds for e in events[kind])
    assert ours(profile, "alloc_space") == sum(
        (theirs(events[kind], ALLOCATIONS[kind]) for kind in kinds), collections.Counter())


def test_values_equal_those_of_jfr_print(record):
    profile, events = record("jdk.CPUTimeSample")
    assert ours(profile, "samples") == theirs(events["jdk.ExecutionSample"]) != {}
    assert ours(profile, "native_samples") == theirs(events["jdk.NativeMethodSample"])
    check_allocations(profile, events, ALLOCATIONS)
    for event, (count, delay) in WAITS.items():
        assert ours(profile, count) == theirs(events[event]) != {}
        assert ours(profile, delay).total() == pytest.approx(
            sum(nanos(wait["duration"]) for wait in events[event]), rel=1e-3)
    timed = samples_of(profile, event="jdk.CPUTimeSample")
    assert sum(sample.values[1] for sample in timed) == pytest.approx(
        sum(nanos(event["samplingPeriod"]) for event in events["jdk.CPUTimeSample"]), rel=1e-3)

    cut = [sample for sample in profile.samples if sample.frames[-1].name == "[incomplete]"]
    assert sum(sample.values[0] for sample in cut) == sum(
        event["stackTrace"]["truncated"] for event in events["jdk.ExecutionSample"])

    [wait] = samples_of(profile, event="jdk.JavaMonitorEnter", **{"class": "shop.Flight$Till"})
    assert [frame.name for frame in wait.frames[:3]] == [
        "shop.Flight.pay", "shop.Flight.lambda$contend$0", "shop.Flight$$Lambda.run"]
    assert wait.frames[0].file == "shop/Flight.java"
    assert wait.labels["thread"] == "customer-ö€😀" and wait.labels["holder"] == "main"
    assert wait.labels["holder_tid"] == samples_of(profile, thread="main")[0].labels["tid"]


def test_allocations_count_once_when_both_kinds_are_on(record):
    profile, events = record(*TLABS)
    check_allocations(profile, events, TLABS)
