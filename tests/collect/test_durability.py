"""No profile is lost when the store is locked or renamed, or a file of the spool is unreadable."""
import contextlib
import fcntl
import gzip
import re
import sqlite3

import pytest

from collecting import Target, collecting, cpu, in_turn, leaves, wait_for


def ticks(turn):
    return cpu({f"f{turn}": 1}, time=0)


def spooled(folder):
    return sorted(folder.glob("spool/*/*.gz"))


@contextlib.contextmanager
def locked(store):
    with contextlib.closing(sqlite3.connect(store, timeout=90)) as database:
        database.execute("BEGIN IMMEDIATE")
        yield


def fill_spool(stacktop, tmp_path, count):
    """Kills a collector that waits for a.db."""
    stacktop("collect", "-store=a.db", cpu({"first": 1}).save(tmp_path / "first"))
    with locked(tmp_path / "a.db"), Target(ticks=in_turn(*map(ticks, range(count)))) as target, \
            collecting(stacktop, "-store=a.db", "-spool=spool", "-every=10ms", "-timeout=600",
                       target.url("ticks")):
        target.wait_for("ticks", count)
    (tmp_path / "empty").mkdir()
    return spooled(tmp_path)


def draining(stacktop):
    return collecting(stacktop, "-store=a.db", "-spool=spool", "-every=1h", "empty")


def test_what_waits_for_a_locked_store_outlives_a_kill(stacktop, tmp_path):
    assert len(fill_spool(stacktop, tmp_path, 3)) == 3
    with draining(stacktop):
        wait_for(lambda: not spooled(tmp_path))
    assert leaves(stacktop, "-store=a.db", "store:cpu") == {"first": 1, "f0": 1, "f1": 1, "f2": 1}


def test_an_unreadable_file_stays_and_holds_up_no_other(stacktop, tmp_path):
    files = fill_spool(stacktop, tmp_path, 3)
    files[0].rename(tmp_path / "kept")
    files[0].symlink_to("/proc/self/mem")  # An I/O error, which stops root too.
    with draining(stacktop) as service:
        service.wait_for("it stays in the spool")
        wait_for(lambda: spooled(tmp_path) == files[:1])
        (tmp_path / "kept").replace(files[0])
        wait_for(lambda: not spooled(tmp_path))
        assert "stored: 3, in the spool: 0, dropped: 0." in service.stop()


def test_a_spool_of_version_1_is_stored_and_an_unknown_file_is_kept(stacktop, fixtures, tmp_path):
    """The fixture must never be made again: it stands for what users have."""
    file, = fill_spool(stacktop, tmp_path, 1)
    file.write_bytes(gzip.compress(b"of a later release"))
    (file.parent / "1-1.parcel.gz").write_bytes((fixtures / "store/v1-spooled.gz").read_bytes())
    with draining(stacktop) as service:
        wait_for(lambda: not spooled(tmp_path))
        assert f"{file.name}.damaged" in service.stop()
    assert len(list(file.parent.iterdir())) == 1
    assert leaves(stacktop, "-store=a.db", 'store:cpu{instance="shop-1"}') == {"pay": 3, "ship": 4}


@pytest.mark.parametrize("has_reader", [False, True])
def test_a_renamed_store_keeps_all_that_was_committed(stacktop, tmp_path, has_reader):
    def stored(name):
        return leaves(stacktop, f"-store={name}", "store:cpu")

    stacktop("collect", "-store=a.db", cpu({"first": 1}).save(tmp_path / "first"))
    with contextlib.closing(sqlite3.connect(tmp_path / "a.db")) as reader:
        if has_reader:  # It keeps the log from moving into the file.
            reader.executescript("BEGIN; SELECT * FROM profiles")
        with Target(ticks=ticks) as target, collecting(
                stacktop, "-store=a.db", "-every=20ms", target.url("ticks")) as service:
            wait_for(lambda: len(stored("a.db")) > 3)
            (tmp_path / "a.db").rename(tmp_path / "old.db")
            service.wait_for("moved or removed")
            reader.rollback()
            service.wait_for("takes profiles again")
            count = int(re.search(r"stored: (\d+), in the spool: 0,", service.stop())[1])
    assert {**stored("old.db"), **stored("a.db")} == {
        "first": 1, **{f"f{turn}": 1 for turn in range(count)}}
    for name in "old.db", "a.db":
        stacktop("store", "check", f"-store={name}")


def test_writers_take_turns_also_outside_of_transactions(stacktop, tmp_path):
    file = cpu({"a": 1}).save(tmp_path / "first")
    stacktop("collect", "-store=a.db", file)
    with contextlib.closing(sqlite3.connect(tmp_path / "a.db")) as reader:
        reader.execute("SELECT * FROM profiles").fetchall()
        with open(tmp_path / "a.db-wal") as log:
            fcntl.flock(log, fcntl.LOCK_EX)
            for args in ["collect", file], ["store", "prune", "-before=now"]:
                assert "locked" in stacktop.fails(*args, "-store=a.db", "-timeout=1")
            assert leaves(stacktop, "-store=a.db", "store:cpu") == {"a": 1}


def test_one_run_spools_while_the_store_is_locked_and_the_next_stores_it(stacktop, tmp_path):
    collect = ["collect", "-store=a.db", "-spool=spool", "-timeout=1"]
    first = cpu({"first": 1}).save(tmp_path / "first")
    stacktop(*collect, first)
    with locked(tmp_path / "a.db"), Target(ticks=ticks) as target:
        assert "1 profile waits in spool/" in stacktop.fails(*collect, target.url("ticks"))
    stacktop(*collect, first)
    assert leaves(stacktop, "-store=a.db", "store:cpu") == {"first": 1, "f0": 1}
    assert not spooled(tmp_path)
