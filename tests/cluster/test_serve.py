"""stacktop serve on two real ClickHouse shards."""
import time

from browser import Page, start_chromium
from collecting import SECOND, cpu, leaves, wait_for
from serving import Load, server


def await_empty_spool(served):
    wait_for(lambda: served.metrics()["stacktop_profiles_spooled"] == 0, "an empty spool")


def test_pushes_count_once_through_kills_and_the_loss_of_a_shard(stacktop, shards, place):
    load = Load(8)
    for _ in range(3):
        with server(stacktop, place.flag) as served:
            load.direct_to(served, 12)
            served.process.kill()
            served.process.wait()
    with server(stacktop, place.flag) as served:
        with shards[1].stopped():
            load.direct_to(served, 40)
            overview = served.api("overview")
            assert overview["problem"] and len(overview["targets"]) == 1
            assert served.ask("/ready").status == 200
            expected = load.end()
        await_empty_spool(served)
    assert leaves(stacktop, place.flag, "store:cpu") == expected


def test_it_starts_while_the_cluster_is_down(stacktop, shards, place):
    with shards[0].stopped(), server(stacktop, place.flag) as served:
        served.ingest("shop", b"main;pay 2", sampleRate=10**9)
    with server(stacktop, place.flag) as served:
        await_empty_spool(served)
    assert leaves(stacktop, place.flag, "store:cpu") == {"pay": 2}


def test_two_servers_share_a_cluster_and_either_shows_all(stacktop, place):
    now = time.time_ns()

    def pushes(name, *cores):
        return {"service_name": name}, *(
            cpu({f"{name}_work": level * SECOND}, now - (119 - minute) * 60 * SECOND).encode()
            for minute in range(119) for level in [cores[minute >= 59]])

    with server(stacktop, place.flag, "-spool=one") as one, \
            server(stacktop, place.flag, "-spool=two", "-retention=1d") as two:
        for served in one, two:
            served.push(pushes("shop", 2, 4))
        two.push(pushes("till", 1, 1))
        assert leaves(stacktop, place.flag, "store:cpu")["shop_work"] == (59 * 2 + 60 * 4) * SECOND
        driver = start_chromium()
        try:
            page = Page(driver)
            page.set_screen()
            assert page.open(one.url).texts(".services tbody th") == ["shop", "till"]
            assert page.texts(".services tbody .amount") == ["4.00 cores", "1.00 cores"]
            page.click(".services a", "till").find("canvas")
            assert "till_work" in page.view("Table").rows()[0]
            assert page.console() == []
        finally:
            driver.quit()


def test_retention_prunes_the_cluster(stacktop, place):
    with server(stacktop, place.flag) as served:
        served.ingest("shop", b"old 1", start=int(time.time()) - 5 * 86400)
        served.ingest("shop", b"new 1", start=int(time.time()))
    with server(stacktop, place.flag, "-retention=2d") as served:
        served.wait_for("Removed 1 profile")
    assert set(leaves(stacktop, place.flag, "store:cpu")) == {"new"}
