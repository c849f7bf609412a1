"""The collector's targets, schedule and spool. What it stores is tested in store_suite.py."""
import contextlib
import json
import re
import resource
import signal
import sqlite3
import subprocess
import threading
import time

import go_server
import pytest

from clickhouse import free_ports
from collecting import NOON, Target, collecting, cpu, heap, in_turn, leaves, limited, wait_for
from native import tool
from profiles import Profile
from terminal import Terminal


def ticks(turn):
    return cpu({f"f{turn}": 1}, time=0)


def write_targets(path, *groups):
    path.with_suffix(".new").write_text(json.dumps(groups))
    path.with_suffix(".new").replace(path)


def test_what_can_be_read_is_stored_and_the_rest_is_an_error(stacktop, tmp_path):
    (tmp_path / "in").mkdir()
    cpu({"a": 1}).save(tmp_path / "in/good")
    (tmp_path / "in/bad").write_bytes(b"\x00\x01")
    log = stacktop.fails("collect", "in", "missing")
    assert "in/bad" in log and "missing" in log and "2 of 3 sources" in log
    assert leaves(stacktop, "store:cpu") == {"a": 1}


def test_flags_override_the_file_which_overrides_the_defaults(stacktop, tmp_path):
    with Target(ticks=ticks) as target:
        write_targets(tmp_path / "fleet.json", {
            "targets": [target.url("ticks")] * 2,
            "labels": {"instance": "shop-1", "zone": "east", "team": "red", "__meta": "x"}})
        stacktop("collect", "-targets=fleet.json", "-label=zone=west", "-label=team=")
    assert len(target.requests["ticks"]) == 1
    assert stacktop("store", "list", "cpu").out.splitlines()[1:] == [
        "  instance: shop-1", "  profile: ticks", "  zone: west"]


def test_secrets_in_a_url_are_not_stored(stacktop, tmp_path):
    with Target(ticks=ticks) as target:
        url = target.url("ticks?token=hunter2").replace("//", "//me:hunter2@")
        assert "hunter2" not in stacktop("collect", "-store=a.db", url).err
    assert b"hunter2" not in (tmp_path / "a.db").read_bytes()


def test_targets_are_read_again_when_they_change(stacktop, tmp_path):
    listing = tmp_path / "fleet.json"
    with Target(heap=lambda turn: heap({"a": 1000 + 10 * turn}) if turn < 3 else None,
                old=ticks, new=ticks) as target:
        write_targets(listing, {"targets": [target.url("old")]})
        with collecting(stacktop, "-every=20ms", "-targets=fleet.json") as service:
            target.wait_for("old", 1)
            listing.write_text("[{")
            service.wait_for("the targets stay as they were")
            target.wait_for("old", len(target.requests["old"]))
            write_targets(listing, {"targets": [target.url("new"), target.url("heap")]})
            target.wait_for("new", 5)
            retired_count = len(target.requests["old"])
            target.wait_for("new", 10)
            target.wait_for("heap", 3)
            service.stop()
        assert len(target.requests["old"]) <= retired_count + 1
    assert leaves(stacktop, "store:alloc_space") == {"a": 20}


def test_a_target_that_hangs_or_fails_delays_no_other_and_is_logged_once(stacktop):
    release = threading.Event()
    with Target(hangs=lambda _: release.wait() and None, works=ticks,
                flaky=lambda turn: ticks(turn) if turn >= 5 else None) as target:
        urls = map(target.url, ["hangs", "flaky", "works"])
        with collecting(stacktop, "-every=10ms", "-timeout=600", *urls) as service:
            target.wait_for("works", 10)
            service.wait_for("flaky works again")
            log = service.stop()
        release.set()
    assert len(target.requests["hangs"]) == 1
    assert log.count("503") == 1 and "Fetches failed: 5," in log and "Fetching" not in log
    assert len(leaves(stacktop, 'store:cpu{profile="works"}')) >= 10


@pytest.mark.parametrize("every, query", [("7s", "seconds=3"), ("1h", "seconds=30"),
                                          ("100ms", "seconds=1")])
def test_a_cpu_profile_leaves_half_of_the_interval_to_others(stacktop, every, query):
    with Target(profile=ticks) as target, collecting(stacktop, f"-every={every}", target.address):
        target.wait_for("profile", 0)
    assert target.requests["profile"][0] == query


def test_a_first_look_at_counters_stores_nothing_unless_the_server_made_the_delta(stacktop):
    def blocked(delay):
        return Profile("contentions/count", "delay/nanoseconds").sample(["lock"], 1, delay)
    with Target(block=in_turn(blocked(50), blocked(58)), mutex=in_turn(blocked(3), blocked(4))) \
            as target, collecting(stacktop, "-every=10ms", target.url("block"),
                                  target.url("mutex?seconds=1")) as service:
        target.wait_for("block", 2)
        target.wait_for("mutex", 2)
        service.stop()
    assert leaves(stacktop, 'store:delay{profile="block"}') == {"lock": 8}
    assert leaves(stacktop, 'store:delay{profile="mutex"}') == {"lock": 7}


def test_a_delta_page_is_stored_as_it_comes(stacktop):
    with Target(delta_heap=in_turn(*[heap({"a": 100})] * 3)) as target, \
            collecting(stacktop, "-every=10ms", target.url("delta_heap")) as service:
        target.wait_for("delta_heap", 3)
        service.stop()
    assert leaves(stacktop, "store:alloc_space") == {"a": 300}


@pytest.mark.parametrize("flags, query", [([], "gc=1"), (["-no_gc"], "")])
def test_a_bare_address_gives_a_current_heap(stacktop, flags, query):
    with Target(profile=ticks, heap=ticks, goroutine=ticks) as target:
        stacktop("collect", *flags, target.address, target.url("heap?own=1"))
    assert sorted(target.requests["heap"]) == sorted([query, "own=1"])


def test_a_cpu_profile_that_is_in_use_points_to_the_store(stacktop):
    with go_server.running(go_server.build(stacktop.folder)) as address, \
            collecting(stacktop, "-every=10ms", f"{address}/debug/pprof/profile?seconds=600",
                       f"{address}/debug/pprof/profile?seconds=601") as service:
        service.wait_for("already in use")
        assert "store:cpu" in service.log


def test_a_new_sampling_rate_is_a_new_baseline_unless_the_program_has_restarted(stacktop):
    page = in_turn(heap({"a": 100}), heap({"a": 110}),
                   heap({"a": 12000}, rate=100), heap({"a": 12200}, rate=100),
                   heap({"a": 130}), heap({"a": 170}),
                   heap({"a": 3000}, rate=100, vdso=0x7f1000000000))
    with Target(heap=page) as target, \
            collecting(stacktop, "-every=10ms", target.url("heap")) as service:
        target.wait_for("heap", 7)
        assert service.stop().count("its sampling rate has changed") == 1
    assert leaves(stacktop, "store:alloc_space") == {"a": 10 + 200 + 40 + 3000}
    assert leaves(stacktop, "store:inuse_space") == {"a": 7}


def test_a_real_go_program_has_counted_its_hoard_before_the_baseline(stacktop):
    def profile_count():
        found = re.search(r"(\d+) profiles", stacktop("store", "list", "alloc_space").out)
        return int(found[1]) if found else 0
    with go_server.running(go_server.build(stacktop.folder)) as address, \
            collecting(stacktop, "-every=200ms", f"{address}/debug/pprof/heap?gc=1") as service:
        service.wait_for("Collecting")
        wait_for(lambda: profile_count() >= 4)
        service.stop()
    in_use = leaves(stacktop, "store:inuse_space")
    assert in_use["main.hoard"] >> 20 == 8
    allocated = leaves(stacktop, "store:alloc_space")
    assert allocated and "main.hoard" not in allocated


def test_a_process_is_stored_with_its_names(stacktop, fixtures, tmp_path):
    program = tmp_path / "subject"
    tool("gcc", "-O2", "-pthread", "-fno-optimize-sibling-calls", fixtures / "record/subject.c",
         "-o", program)
    with subprocess.Popen([program, "deep_sleep"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as subject:
        assert subject.stdout.readline() == b"ready\n"
        stacktop("collect", "-seconds=1", f"pid:{subject.pid}")
    program.unlink()
    assert "descend" in stacktop("-top", 'store:wall{profile="wall"}').out


def test_a_folder_is_watched(stacktop, tmp_path):
    (tmp_path / "in").mkdir()
    with collecting(stacktop, "-every=10ms", "in") as service:
        service.wait_for("Collecting")
        heap({"a": 10}).save(tmp_path / "new").replace(tmp_path / "in/new")
        wait_for(lambda: "alloc_space" in stacktop("store", "list").out)
        assert "Profiles stored: 1," in service.stop()
    assert leaves(stacktop, "store:alloc_space") == {"a": 10}


@contextlib.contextmanager
def locked(store):
    with contextlib.closing(sqlite3.connect(store, timeout=90)) as database:
        database.execute("BEGIN IMMEDIATE")
        yield


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_that_is_sent_again_loses_no_profile(stacktop, tmp_path, number):
    has_lock = threading.Event()
    with Target(ticks=lambda turn: has_lock.wait() and in_turn(ticks(0))(turn)) as target, \
            collecting(stacktop, "-store=a.db", "-every=10ms", target.url("ticks")) as service:
        service.wait_for("Collecting")
        with locked(tmp_path / "a.db"):
            has_lock.set()
            target.wait_for("ticks", 1)
            for _ in range(20):
                service.process.send_signal(number)
                time.sleep(0.01)
        assert "Profiles stored: 1," in service.stop()


def test_a_second_ctrl_c_does_not_wait_for_the_store(stacktop, tmp_path):
    with Target(ticks=ticks) as target, Terminal(
            stacktop, "collect", "-store=a.db", "-every=10ms", target.url("ticks")) as terminal:
        terminal.expect("Collecting")
        with locked(tmp_path / "a.db"):
            target.wait_for("ticks", len(target.requests["ticks"]) + 1)
            wait_for(lambda: terminal.type("\x03") or terminal.process.poll() is not None)
        assert terminal.process.returncode == -signal.SIGINT


def test_the_spool_is_bounded_counts_its_losses_and_outlives_the_collector(stacktop, tmp_path):
    absent = f"-store=clickhouse://127.0.0.1:{free_ports(1)[0]}/profiles"
    with Target(ticks=in_turn(*map(ticks, range(20)))) as target, \
            collecting(stacktop, absent, "-every=10ms", "-spool=spool", "-spool_size=2KB",
                       target.url("ticks")) as service:
        target.wait_for("ticks", 20)
        log = service.stop()
    files = sorted(tmp_path.glob("spool/*/*"))
    assert 2 < len(files) < 20 and sum(file.stat().st_size for file in files) <= 2048
    assert f"stored: 0, in the spool: {len(files)}, dropped: {20 - len(files)}." in log
    assert re.search(r"dropped \d+ profiles?, \d+ in all: the spool is full", log)

    # The folder is named after the store, so move the files to that of one which works.
    (tmp_path / "empty").mkdir()
    with Target(ticks=lambda _: cpu({"other": 1}, NOON)) as target, collecting(
            stacktop, "-every=10ms", "-spool=kept", "-timeout=1", target.url("ticks")) as service:
        service.wait_for("Collecting")
        (tmp_path / "home/.local/share/stacktop/store.db").unlink()
        service.wait_for("moved or removed")
        service.stop()
    folder, = tmp_path.glob("kept/*")
    files[0].write_bytes(files[0].read_bytes()[:-9])
    for file in files:
        file.replace(folder / file.name)
    with collecting(stacktop, "-every=1h", "-spool=kept", "empty") as service:
        wait_for(lambda: [file.suffix for file in folder.iterdir()] == [".damaged"])
        assert "dropped: 1." in service.stop()
    assert leaves(stacktop, "store:cpu") == {
        "other": 1, **{f"f{turn}": 1 for turn in range(21 - len(files), 20)}}


def test_the_spool_outlasts_a_lack_of_descriptors(stacktop, tmp_path):
    absent = f"-store=clickhouse://127.0.0.1:{free_ports(1)[0]}/profiles"
    with Target(ticks=in_turn(*map(ticks, range(3)))) as target, \
            collecting(stacktop, absent, "-every=50ms", "-spool=spool",
                       target.url("ticks")) as service:
        wait_for(lambda: len(list(tmp_path.glob("spool/*/*.parcel.gz"))) == 3)
        with limited(service.process.pid, resource.RLIMIT_NOFILE, 3):
            service.wait_for("parcel.gz: Too many open files")
        assert "in the spool: 3, dropped: 0." in service.stop()


@pytest.mark.parametrize("args, words", [
    ([], "name a source"),
    (["-every=10", "a"], "not a duration"),
    (["-every=0s", "a"], "not between"),
    (["-every=1s", "-"], "standard input"),
    (["-label=zone", "a"], "KEY=VALUE"),
    (["store:cpu"], "stored already"),
    (["-targets=missing.json"], "missing.json"),
    (["-every=1s", "-targets=missing.json"], "missing.json"),
    (["-every=1s", "-store=no/such/folder/a.db", "a"], "no/such/folder/a.db"),
])
def test_mistakes_are_explained(stacktop, args, words):
    assert words in stacktop.fails("collect", *args)


@pytest.mark.parametrize("listing, words", [
    ({"targets": []}, "expected a list"),
    ([{"targets": "a:1"}], '"targets" must be a list'),
    ([{"targets": []}, {"targets": [1]}], "group 2: target 1"),
    ([{"targets": [], "labels": {"zone": 1}}], "zone must be a string"),
])
def test_a_bad_file_of_targets_is_explained(stacktop, tmp_path, listing, words):
    (tmp_path / "fleet.json").write_text(json.dumps(listing))
    assert words in stacktop.fails("collect", "-targets=fleet.json")
