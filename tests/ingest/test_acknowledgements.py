"""Status 200 means on disk, and on disk once: through kills, outages and agents."""
import contextlib
import random
import sqlite3
import time

from collecting import NOON, SECOND, Target, collecting, cpu, heap, in_turn, leaves, wait_for
from serving import Load, server


@contextlib.contextmanager
def locked(store):
    with contextlib.closing(sqlite3.connect(store, timeout=90)) as database:
        database.execute("BEGIN IMMEDIATE")
        yield


def await_empty_spool(served):
    wait_for(lambda: served.metrics()["stacktop_profiles_spooled"] == 0, "an empty spool")


def test_fifty_kills_under_load_lose_nothing_and_count_nothing_twice(stacktop, tmp_path):
    rng, load = random.Random(1), Load(8)
    for kill in range(50):
        with server(stacktop, "-store=a.db", "-timeout=1") as served, \
                contextlib.ExitStack() as lock:
            if kill % 17 == 5:  # These are acknowledged from the spool.
                lock.enter_context(locked(tmp_path / "a.db"))
            load.direct_to(served, rng.randint(9, 20))
            time.sleep(rng.random() * 0.03)  # Anywhere in a commit's cycle.
            served.process.kill()
            served.process.wait()
    with server(stacktop, "-store=a.db") as served:
        load.direct_to(served, 1)
        expected = load.end()
        await_empty_spool(served)
    assert leaves(stacktop, "-store=a.db", "store:cpu") == expected
    assert f"Read {len(expected)} profiles" in stacktop("store", "check", "-store=a.db").out


def test_with_a_hanging_store_and_a_full_spool_it_says_503_and_drops_nothing(stacktop, tmp_path):
    with server(stacktop, "-store=a.db", "-spool_size=1KB", "-timeout=600") as served:
        with locked(tmp_path / "a.db"):
            answers = [served.ingest("shop", f"f{i} 1", None, sampleRate=10**9) for i in range(12)]
            assert answers[0].status == 200 and served.metrics()["stacktop_store_up"] == 0
            assert answers[-1].status == 503 and answers[-1].headers["Retry-After"]
            assert served.ask("/ready").status == 503
        await_empty_spool(served)
        assert served.ask("/ready").status == 200
    assert leaves(stacktop, "-store=a.db", "store:cpu") == {
        f"f{i}": 1 for i, answer in enumerate(answers) if answer.status == 200}


def test_an_agent_spools_through_an_outage_and_its_deltas_are_not_taken_twice(stacktop):
    with server(stacktop, "-store=a.db") as served:
        url, port = served.url, served.port
    with Target(heap=in_turn(*(heap({"f": 100 + 10 * i}) for i in range(6)))) as target, \
            collecting(stacktop, f"-store={url}", "-every=20ms", "-label=service_name=shop",
                       "-header=X-Private: 1", target.url("heap")) as agent:
        target.wait_for("heap", 6)
        agent.wait_for("profiles wait in")
        with server(stacktop, "-store=a.db", listen=f"localhost:{port}") as served:
            wait_for(lambda: served.metrics()["stacktop_profiles_stored_total"] == 6)
            assert "stored: 6, in the spool: 0, dropped: 0" in agent.stop()
    labels = f'{{service_name="shop",profile="heap",instance="{target.address}"}}'
    assert leaves(stacktop, "-store=a.db", f"store:alloc_space{labels}") == {"f": 50}


def test_one_run_spools_for_the_next_and_a_refused_profile_holds_up_no_other(stacktop, tmp_path):
    with server(stacktop, "-store=a.db") as served:
        agent, port = ["collect", f"-store={served.url}", "-spool=spool"], served.port
    files = [cpu({name: 1}, time).save(tmp_path / name) for name, time in
             [("a", NOON), ("future", 2**62), ("b", NOON + SECOND), ("c", NOON)]]
    assert "3 profiles wait in spool/" in stacktop.fails(*agent, *files[:3])
    with server(stacktop, "-store=a.db", listen=f"localhost:{port}"):
        log = stacktop(*agent, files[3]).err
    assert "Stored 2 more" in log and "in the future" in log
    assert [path.suffix for path in tmp_path.glob("spool/*/*")] == [".refused"]
    assert leaves(stacktop, "-store=a.db", "store:cpu") == {"a": 1, "b": 1, "c": 1}


def test_retention_prunes_as_it_goes_and_without_it_nothing_goes(stacktop):
    now = int(time.time())
    with server(stacktop) as served:
        served.ingest("shop", b"old 1", start=now - 7200)
        served.ingest("shop", b"new 1", start=now + 500)
    assert set(leaves(stacktop, "store:cpu")) == {"old", "new"}
    with server(stacktop, "-retention=2s") as served:
        served.wait_for("Removed 1 profile")
        served.ingest("shop", b"brief 1", start=now)
        wait_for(lambda: served.log.count("Removed 1 profile") == 2)
    assert set(leaves(stacktop, "store:cpu")) == {"new"}
