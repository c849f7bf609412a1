"""-http without a browser: routes, who may ask, downloads, configurations, and exact trees."""
import base64
import collections
import concurrent.futures
import gzip
import json
import random
import re
import time

import profiles
import pytest
import web_profiles
from web_server import WebServer, serving

PAGES = "flamegraph top tree graph peek source disasm stacks timeline".split()


@pytest.fixture
def serve(stacktop):
    yield from serving(stacktop)


@pytest.fixture
def shop(tmp_path):
    return web_profiles.shop(tmp_path / "shop.pb.gz")


def test_redirects_are_relative_and_keep_the_query(serve, shop):
    server = serve(shop)
    for path, status, target in [("/", 307, "ui/flamegraph"), ("/ui", 307, "ui/"),
                                 ("/ui/", 301, "flamegraph"),
                                 ("/ui/flamegraph2", 301, "flamegraph"),
                                 ("/ui/flamegraphold", 301, "flamegraph")]:
        answer = server.ask(path + "?f=a%2Bb")
        assert (answer.status, answer.headers["Location"]) == (status, target + "?f=a%2Bb")


def test_pages_load_nothing_from_elsewhere(serve, shop):
    server = serve(shop)
    policies = set()
    for page in PAGES:
        answer = server.ask(f"/ui/{page}?f=serve&si=samples&g=lines&n=5&trim=f&unknown=1")
        assert answer.status == 200
        policy = answer.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none';") and "unsafe" not in policy
        policies.add(policy)
        assert set(re.findall(rb'(?:src|href)="(.{5})', answer.body)) == {b"data:"}
    assert len(policies) == len(PAGES)


def test_statuses_of_faults(serve, shop):
    server = serve(shop)
    for query in ["f=(", "n=many", "si=heap", "g=pages", "mean=perhaps", "tf=a%3D("]:
        assert server.ask(f"/ui/top?{query}").status == 400
    for path in ["/top", "/ui/none", "/ui/top/", "/ui/api/none", "/ui/api/history", "/shop.pb.gz",
                 "/ui/api/../../shop.pb.gz", f"/ui/{shop}"]:
        assert server.ask(path).status == 404
    assert server.ask("/ui/top", "POST").status == 405
    assert server.ask("/ui/download?as=web").status == 400


def test_without_graphviz(serve, shop):
    server = serve(shop, env={"PATH": "/nonexistent"})
    assert server.ask("/ui/graph").status == 501
    assert "graphviz" in server.api("graph")["error"]


def test_a_url_cannot_choose_where_sources_are_read(serve, shop, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/shop.go").write_text("secret\n" * 20)
    answer = serve(shop).api("source", p="render", source_path=tmp_path / "private")
    assert "secret" not in str(answer) and answer["result"]["routines"][0]["problem"]


@pytest.mark.parametrize("address, message", [
    ("8080", "[HOST]:[PORT]"), (":http", "[HOST]:[PORT]"), (":65536", "[HOST]:[PORT]")])
def test_bad_address(stacktop, shop, address, message):
    assert message in stacktop.fails(f"-http={address}", shop)


def test_start_up_faults(stacktop, serve, shop):
    assert "in use" in stacktop.fails(f"-http=:{serve(shop).port}", shop)
    assert "http_auth" in stacktop.fails("-http=:", "-http_auth=off", shop)
    assert "missing.pb.gz" in stacktop.fails("-http=:", "missing.pb.gz")
    assert "sample" in stacktop.fails("-http=:", "-sample_index=heap", shop)
    assert "absent.db" in stacktop.fails("-http=:", "-store=absent.db", "store:cpu")


def test_opens_the_browser(stacktop, shop, tmp_path):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" >{opened}.new && mv {opened}.new {opened}\n')
    browser.chmod(0o755)
    server = WebServer(stacktop, shop, env={"BROWSER": str(browser)})
    deadline = time.monotonic() + 60
    while not opened.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    server.stop()
    assert opened.read_text() == f"http://localhost:{server.port}\n"


def test_foreign_hosts_are_refused(serve, shop):
    server = serve("-http_host=Proxy.example", shop, address=":")
    for host in ["localhost:1", "LOCALHOST", "127.0.0.1:9000", "[::1]:9000", "proxy.example:443"]:
        assert server.ask("/ui/top", Host=host).status == 200
    for host in ["other.example", "localhost.other.example", "127.0.0.1.example", "192.0.2.1"]:
        for path in ["/", "/ui/top", "/ui/api/table", "/ui/download"]:
            answer = server.ask(path, Host=f"{host}:{server.port}")
            assert answer.status == 403 and f"-http_host={host}".encode() in answer.body


@pytest.mark.parametrize("address, flags", [("0.0.0.0:", []), (":", ["-http_auth=token"])])
def test_token(serve, shop, address, flags):
    server, other = (serve(*flags, shop, address=address) for _ in range(2))
    token, wrong = (each.url.partition("?token=")[2] for each in (server, other))
    assert len(token) == 32 and token != wrong
    for path in ["/", "/ui/top", "/ui/api/table", "/ui/download"]:
        for query in ["", "?token=", f"?token={wrong}", f"?token={token[:-1]}"]:
            assert server.ask(path + query).status == 403
    answer = server.ask(f"/ui/top?token={token}")
    assert answer.status == 200 and "HttpOnly" in answer.headers["Set-Cookie"]
    cookie = answer.headers["Set-Cookie"].split(";")[0]
    assert server.ask("/ui/download", Cookie=cookie).status == 200
    assert server.ask("/ui/download", Cookie=cookie.replace(token, wrong)).status == 403
    assert server.ask("/ui/download", Cookie=cookie, Host="other.example").status == 403


def test_no_token_on_request(serve, shop):
    server = serve("-http_auth=none", shop, address="0.0.0.0:")
    assert "token" not in server.url and server.ask("/ui/top", Host="192.0.2.1:80").status == 200


def test_cross_site_writes_are_refused(serve, shop, tmp_path):
    server = serve("-http_host=proxy.example", shop)
    for route in ["saveconfig", "deleteconfig"]:
        for headers in [{"Origin": "http://other.example"}, {"Origin": "null"},
                        {"Origin": "http://127.0.0.1:1"}, {"Sec_Fetch_Site": "cross-site"},
                        {"Sec_Fetch_Site": "same-site"}]:
            assert server.ask(f"/ui/{route}?config=a", "POST", **headers).status == 403
        assert server.ask(f"/ui/{route}?config=a").status == 405
    assert not (tmp_path / "home/.config").exists()
    for origin in [f"http://127.0.0.1:{server.port}", "https://proxy.example"]:
        assert server.ask("/ui/saveconfig?config=a", "POST", Origin=origin).status == 200


def test_configurations_are_in_the_file_of_pprof(serve, shop, tmp_path):
    server = serve("-hide=gc", shop, env={"XDG_CONFIG_HOME": str(tmp_path / "config")})
    path = tmp_path / "config/pprof/settings.json"
    assert server.ask("/ui/saveconfig?config=mine&f=old", "POST").status == 200
    assert path.parent.stat().st_mode & 0o777 == 0o700

    theirs = {"name": "theirs", "ignore": "x", "nodefraction": 1e-7, "nodecount": 9, "newer": True}
    path.write_text(json.dumps({"configs": [*json.loads(path.read_text())["configs"], theirs]}))
    server.ask("/ui/saveconfig?config=mine&f=a%22b&si=samples&g=lines&rel=t&ef=0", "POST")
    assert json.loads(path.read_text())["configs"] == [theirs, {
        "name": "mine", "focus": 'a"b', "hide": "gc", "granularity": "lines", "sort": "flat",
        "relative_percentages": True, "unit": "minimum", "nodecount": -1, "nodefraction": 0.005,
        "trim": True, "sample_index": "samples", "divide_by": 1}]
    listed = server.api("configs")["result"][0]["parameters"]
    assert [listed[name] for name in ("i", "n", "trim", "f")] == ["x", "9", "false", ""]

    assert server.ask("/ui/deleteconfig?config=mine", "DELETE").status == 200
    assert json.loads(path.read_text()) == {"configs": [theirs]}
    assert server.ask("/ui/deleteconfig?config=mine", "DELETE").status == 400
    for query in ["", "config=+", "config=mine&f=("]:
        assert server.ask(f"/ui/saveconfig?{query}", "POST").status == 400

    path.write_text("{broken")
    assert b"settings.json" in server.ask("/ui/saveconfig?config=mine", "POST").body
    assert path.read_text() == "{broken"


def test_a_configuration_of_version_1_leaves_the_sample_type(serve, shop, tmp_path):
    (tmp_path / "pprof").mkdir()
    (tmp_path / "pprof/settings.json").write_text(
        '{"configs":[\n{"name":"old","unit":"minimum","focus":"Put","sort":"flat","nodecount":-1,'
        '"nodefraction":0.005,"edgefraction":0.001,"trim":true}]}\n')
    server = serve(shop, env={"XDG_CONFIG_HOME": str(tmp_path)})
    server.ask("/ui/saveconfig?config=new&si=samples&divide_by=4", "POST")
    old, new = (config["parameters"] for config in server.api("configs")["result"])
    assert (old["f"], old["trim"]) == ("Put", "true") and not {"si", "divide_by"} & old.keys()
    assert (new["si"], new["divide_by"]) == ("samples", "4")


def test_downloads(stacktop, serve, shop):
    server = serve("-ignore=gc", shop)

    def total(query):
        answer = server.ask(f"/ui/download?{query}", Accept_Encoding="gzip")
        assert answer.headers["Content-Type"] == "application/vnd.google.protobuf+gzip"
        assert "profile.pb.gz" in answer.headers["Content-Disposition"]
        return sum(sample.values[0] for sample in profiles.decode(answer.body).samples)

    assert [total(query) for query in ("f=render", "as=proto", "as=proto&f=render",
                                       "as=proto&unset=i")] == [1000, 900, 600, 1000]
    for report in ["html", "flamegraph", "speedscope", "csv", "folded"]:
        expected = stacktop(f"-{report}", "-ignore=gc", "-focus=render", shop).stdout
        assert server.ask(f"/ui/download?as={report}&f=render").body == expected
    packed = server.ask("/ui/download?as=flamegraph", Accept_Encoding="gzip")
    assert gzip.decompress(packed.body) == stacktop("-flamegraph", "-ignore=gc", shop).stdout


def test_a_report_holds_the_kinds_of_warnings_that_were_printed(stacktop, serve, shop):
    arguments = ["-hide=absent", f"-diff_base={shop}", shop, "missing"]
    written = stacktop("-html", *arguments)
    packed = re.search(rb'id="report">(.*?)<', written.stdout)[1]
    printed = re.findall(rb"warning: (.*\n)", written.stderr)
    assert len(printed) == 3
    for sample_type in json.loads(gzip.decompress(base64.b64decode(packed)))["types"]:
        assert sample_type["summary"]["warnings"].encode() == b"".join(
            ["skipping …\n".encode(), *printed[1:]])
    assert serve(*arguments).ask("/ui/download?as=html").body == written.stdout


def test_requests_with_different_filters_do_not_mix(serve, shop):
    server = serve(shop)
    cases = [("render", 600), ("Put", 300), ("gc", 100), ("", 1000)] * 25
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda case: server.api("summary", f=case[0], si=0)["result"], cases)
    assert [(answer["shown"]["value"], answer["total"]) for answer in answers] == [
        (shown, 1000) for _, shown in cases]


def test_a_filtered_diff_keeps_the_total_of_its_base(serve, shop, tmp_path):
    after = web_profiles.shop(tmp_path / "after.pb.gz", encode=800)
    server = serve(f"-diff_base={shop}", after)
    summary = server.api("summary", si=0, f="render", th="pprof")["result"]
    assert (summary["total"], summary["shown"]) == (1000, {"value": 300, "base": 600})
    assert server.api("summary", si=0, f="render", rel="t")["result"]["total"] == 600


def test_a_number_filters_by_its_own_share(serve, tmp_path):
    profile = profiles.Profile()
    for count, size in enumerate([2**30, 2**30 + 1, 2**30 + 9, 2**31, 5], 1):
        profile.sample(["f"], count, labels={"bytes": size, "pid": size, "wait": (size, "ms")})
    server = serve(profile.save(tmp_path / "sizes.pb.gz"))
    values = [value for label in server.api("summary")["result"]["labels"]
              for value in label["values"]]
    assert {"text": "1GB", "value": 6}.items() <= values[0].items()
    for value in values:
        shown = server.api("summary", tf=value["range"])["result"]["shown"]
        assert shown["value"] == value["value"]


def frames_of(answer):
    """{names from the root: (value, self, thin)}, and the keys of the names."""
    names = [function[1] for function in answer["functions"]]
    found, path = {}, []
    for frame in answer["result"]["frames"]:
        number, level, value, own, _, thin = (frame + [0] * 5)[:6]
        path[level // 2:] = [names[number] if level > 1 else None]
        found[tuple(path[1:])] = value, own, thin
    return found, {function[1]: function[0] for function in answer["functions"]}


@pytest.mark.parametrize("seed", range(3))
def test_every_frame_is_exact_at_every_zoom(serve, tmp_path, seed):
    rng = random.Random(seed)
    stacks = [(tuple(rng.choices("abcdefg", k=rng.randint(1, 7))), round(rng.paretovariate(0.7)))
              for _ in range(1500)]
    profile = profiles.Profile()
    for stack, value in stacks:
        profile.sample(stack[::-1], value)
    server = serve(profile.save(tmp_path / "random.pb.gz"))
    keys = frames_of(server.api("tree"))[1]

    for invert, pivot, zoom in [(0, "", ""), (1, "", ""), (0, "", "abc"), (1, "", "gg"),
                                (0, "d", ""), (1, "d", "e")]:
        cum, flat = collections.Counter(), collections.Counter()
        for stack, value in stacks:
            text = "".join(stack[::-1] if invert else stack)
            _, is_found, rest = text.partition(pivot) if pivot else (0, True, text)
            if is_found and rest.startswith(zoom):
                path = tuple(rest[len(zoom):])
                flat[path] += value
                cum.update({path[:depth]: value for depth in range(len(path) + 1)})
        found = frames_of(server.api("tree", invert=invert, p=pivot,
                                     z=".".join(map(keys.get, zoom))))[0]
        assert {path for path, value in cum.items() if value * 2000 > cum[()]} <= found.keys()
        for path, (value, own, thin) in found.items():
            below = sum(found.get((*path, name), [0])[0] for name in "abcdefg")
            assert (value, own, value) == (cum[path], flat[path], own + thin + below)


def test_a_kept_tree_serves_only_the_same_question(serve, tmp_path):
    profile = web_profiles.with_thin_frames(tmp_path / "thin.pb.gz")
    questions = [(name, {"q": text, **query})
                 for query in [{}, {"si": 0}, {"invert": 1}, {"h": "main"}, {"f": "rare"},
                               {"g": "lines"}, {"p": "rare"}, {"first": 1, "count": 1}]
                 for name, text in [("tree", ""), ("thin", "leaf007"), ("thin", "busy")]]
    fresh = serve(profile)
    expected = [fresh.api(name, unlike=i, **query) for i, (name, query) in enumerate(questions)]
    assert [answer["result"] for answer in expected[1:3]] == [[3], []]

    server = serve(profile)
    assert [server.api(name, **query) for name, query in questions] == expected
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda asked: server.api(asked[0], **asked[1]), questions * 4)
    assert list(answers) == expected * 4


def test_the_same_url_shows_what_a_store_has_gained(stacktop, serve, tmp_path):
    def collect(name, minute):
        profile = web_profiles.cpu_profile(time=(1_700_000_400 + 60 * minute) * 10**9)
        web_profiles.add(profile, [name], 1)
        stacktop("collect", "-store=store.db", profile.save(tmp_path / name))

    collect("old", 0)
    server = serve("-store=store.db", "store:samples")
    assert frames_of(server.api("tree"))[0].keys() == {(), ("old",)}
    collect("new", 1)
    assert frames_of(server.api("tree"))[0].keys() == {(), ("old",), ("new",)}


def test_a_zoom_that_the_filters_cut_short(serve, shop):
    server = serve(shop)
    keys = frames_of(server.api("tree"))[1]
    zoom = ".".join(map(keys.get, ["main.main", "main.serve", "main.render", "json.Encode"]))
    assert frames_of(server.api("tree", z=zoom, si=0))[0][()][0] == 500
    for query, depth, value in [({"f": "Put"}, 2, 300), ({"h": "Encode"}, 3, 600),
                                ({"f": "gc"}, 0, 100)]:
        answer = server.api("tree", z=zoom, si=0, **query)
        assert (len(answer["result"]["path"]) - 1, frames_of(answer)[0][()][0]) == (depth, value)
