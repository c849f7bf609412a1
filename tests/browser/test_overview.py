"""The first page of stacktop serve, with made-up services and with a real SDK."""
import contextlib
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from collecting import SECOND, Target, cpu, wait_for
from profiles import Profile
from serving import server

NODE_SERVICE = Path(__file__).parent.parent / "ingest/node_service"


@pytest.fixture
def start(stacktop, page):
    """The page is left before its server ends."""
    with contextlib.ExitStack() as servers:
        yield lambda *args, **keywords: servers.enter_context(server(stacktop, *args, **keywords))
        page.driver.get("about:blank")


def history(name, cores_before, cores_now, seconds=60):
    """A profile a minute for two hours, each of which lasts so many seconds."""
    now, profiles = time.time_ns(), []
    for minute in range(-120, 0):
        cores = cores_before if minute < -60 else cores_now
        profile = Profile("cpu/nanoseconds", time=now + minute * 60 * SECOND,
                          duration=seconds * SECOND)
        profile.sample(["work", "main"], int(cores * seconds * SECOND))
        # Those around the border are left out, since the border moves while the test runs.
        if cores and not -65 <= minute < -55:
            profiles.append(profile.encode())
    return {"service_name": name}, *profiles


def cells(page, section):
    return page.script(f"return [...document.querySelectorAll('.{section} tbody tr')]"
                       ".map((row) => [...row.cells].map((cell) => cell.textContent))")


def test_services_come_by_cost_and_lead_to_their_flame_graphs(page, start):
    served = start()
    assert "No profiles" in page.open(served.url).text(".notice")
    odd = '<img src=x> "a\\b"'
    served.push(history("till", 1, 1, seconds=15), history("shop", 2, 3), history(odd, 0, 0.1),
                ({"service_name": "broken"}, cpu({"f": 9}, time.time_ns(), "bytes").encode()))
    rows = cells(page.reload(), "services")
    assert [row[0] for row in rows] == ["shop", "till", odd]
    assert [row[2] for row in rows] == ["3.00 cores", "1.00 cores", "0.10 cores"]
    assert [row[4] for row in rows] == ["+50%", "0.0%", "new"]
    assert "1 series in another unit" in page.text(".services h2")

    page.click(".services a", "<img")
    page.find(".total", "total")
    assert "330s total" in page.text(".total")
    page.click(".header a", "Overview")
    page.find(".services")
    page.click(".change a", "+50%")
    page.find("canvas")
    assert "baserange=" in page.driver.current_url


def test_unhealthy_targets_come_first_and_show_no_secret(page, start):
    with Target(good=lambda _: cpu({"f": 1}, time=0)) as target:
        served = start("-every=200ms", target.url("good"), target.url("bad?key=hush"))
        served.ingest("shop", b"a 1")
        wait_for(lambda: served.api("overview")["upCount"] == 2
                 and served.metrics()["stacktop_targets_failing"] == 1)
        page.set_screen(360, 700)
        rows = cells(page.open(served.url), "targets")
    assert [row[1:3] for row in rows] == [["collected", "failing"], ["collected", "up"],
                                          ["pushes", "up"]]
    assert "503" in rows[0][0] and "hush" not in str(rows)
    assert page.script("const { scrollWidth, clientWidth } = document.querySelector('main');"
                       "return scrollWidth <= clientWidth")


def test_a_node_service_with_pyroscopes_sdk_shows_its_hot_function(page, start, tmp_path):
    service = shutil.copytree(NODE_SERVICE, tmp_path / "service")
    # The package brings its native part ready-built, so no script of its own has to run.
    subprocess.run("npm ci --ignore-scripts --no-audit --no-fund --prefer-offline".split(),
                   cwd=service, check=True)
    served = start(env={"STACKTOP_PUSH_TOKEN": "push-me"})

    def has_arrived(kind, function):
        assert node.poll() is None
        return function.encode() in served.ask(f'/ui/api/table?store={kind}{{region="eu"}}').body

    with subprocess.Popen(["node", "shop.cjs", served.url, "push-me"], cwd=service) as node:
        try:
            wait_for(lambda: served.metrics()["stacktop_profiles_stored_total"] >= 6
                     and has_arrived("wall", "priceBasket") and has_arrived("inuse_space", "fill"))
        finally:
            node.kill()
    assert "refused" not in served.log
    for query, function in ("", "priceBasket"), ("?type=inuse_space", "fillCache"):
        page.open(served.url + query).click(".services a", "node.shop")
        page.find("canvas")
        assert any(function in str(row) for row in page.view("Table").rows()[:4])
