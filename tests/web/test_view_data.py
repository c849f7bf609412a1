"""The numbers behind the page's views, without a browser."""
import random

import profiles
import pytest
import web_profiles
from web_server import serving


@pytest.fixture
def serve(stacktop):
    yield from serving(stacktop)


@pytest.fixture
def shop(tmp_path):
    return web_profiles.shop(tmp_path / "shop.pb.gz")


def test_a_function_whose_changes_cancel_out(serve, tmp_path):
    for side, caller in [("before", "old"), ("after", "new")]:
        profiles.Profile().sample([[("moved", "m.c", 3)], caller], 5).save(tmp_path / side)
    server = serve("-diff_base=before", "after")
    answer = server.api("peek", p="moved")
    callers = answer["result"]["entries"][0]["callers"]
    assert {answer["functions"][f][1]: value for f, value, _ in callers} == {"old": -5, "new": 5}
    assert server.api("source", p="moved")["result"]["routines"][0]["name"] == "moved"
    graph = server.api("graph")["result"]
    assert ">moved<" in graph and ">N0<" not in graph


def test_peek_counts_each_call_once_in_a_sample(serve, tmp_path):
    rng, profile, paths = random.Random(1), profiles.Profile(), []
    for _ in range(300):
        stack = [[(rng.choice("abcdefgh"), "", 0) for _ in range(rng.choice([1, 1, 3]))]
                 for _ in range(rng.randint(1, 9))]
        profile.sample(stack, 1)
        paths.append("".join(name for frame in stack for name, _, _ in frame))
    answer = serve(profile.save(tmp_path / "p")).api("peek", p="^a$")
    entry, = answer["result"]["entries"]
    assert entry["flat"] == sum(path[0] == "a" for path in paths)
    assert entry["cum"] == sum("a" in path for path in paths)
    for side, call in ("callers", "a{}"), ("callees", "{}a"):
        assert {answer["functions"][f][1]: value for f, value, _ in entry[side]} == {
            name: sum(call.format(name) in path for path in paths) for name in "bcdefgh"}


def test_peek_of_a_file_with_dots_in_its_path(serve, tmp_path):
    profile = profiles.Profile().sample([[("f", "./a/../b.c", 1)], "main"], 5)
    server = serve("-files", profile.save(tmp_path / "dots.pb.gz"))
    key = next(key for key, name, *_ in server.api("table")["functions"] if name == "b.c")
    assert server.api("peek", p=r"a/\.\./b", node=key)["result"]["entries"][0]["flat"] == 5


def test_a_unit_counts_for_its_own_kind(serve, tmp_path):
    profile = profiles.Profile("objects/count", "space/bytes").sample(["f"], 708, 1 << 21)
    server = serve("-unit=MB", profile.save(tmp_path / "heap.pb.gz"))
    assert server.api("summary", si="space")["result"]["units"] == [["MB", 1 << 20]]
    assert server.api("summary", si="objects")["result"]["units"] == [["", 1]]
    assert "708MB" not in server.api("graph", si="objects")["result"]
    assert b"708MB" not in server.ask("/ui/download?as=flamegraph&si=objects").body


def test_a_diff_has_no_mean(stacktop, serve, shop):
    assert serve(f"-diff_base={shop}", shop).api("table", mean="t")["error"].startswith("mean: ")
    assert "mean: " in stacktop.fails("-html", "-mean", f"-diff_base={shop}", shop)


def test_downloads_keep_rows_type_and_direction(stacktop, serve, tmp_path):
    server = serve(web_profiles.with_thin_frames(tmp_path / "thin.pb.gz"))
    assert server.ask("/ui/download?as=csv").body.count(b"\n") == 1 + 503
    (tmp_path / "saved").write_bytes(server.ask("/ui/download?as=proto&si=samples").body)
    assert "Type: samples" in stacktop("-top", "saved").out
    down, up = (server.ask(f"/ui/download?as=flamegraph&invert={flag}").body for flag in "01")
    assert down.index(b">main") < down.index(b">busy") and up.index(b">busy") < up.index(b">main")


def test_label_tests_combine(serve, shop):
    server = serve("-sample_index=samples", shop)
    for query, value in [({"tf": "tenant=x && route=/buy"}, 200), ({"tf": "64b && buy"}, 100),
                         ({"ti": "bytes=64b || tenant=x"}, 600)]:
        assert server.api("summary", **query)["result"]["shown"]["value"] == value


def test_stacks_fold_recursion(serve, tmp_path):
    profile = profiles.Profile().sample(["leaf", *["a", "b"] * 50, "main"], 1)
    frames = serve(profile.save(tmp_path / "deep")).api("stacks")["result"]["groups"][0]["frames"]
    assert [frame[3:] for frame in frames] == [[], [], [2, 49], []]


def test_a_function_that_the_filters_removed_is_not_suggested(serve, shop):
    error = serve(shop).api("source", p=r"^main\.render$", i="render")["error"]
    assert "filters" in error and "did you mean" not in error


@pytest.mark.parametrize("park_line, fits", [(2, True), (5, False)])
def test_no_source_of_another_release_of_go(serve, tmp_path, park_line, fits):
    """Either way, the line of runtime.main lies in that function."""
    source = tmp_path / "go/src/runtime/proc.go"
    source.parent.mkdir(parents=True)
    source.write_text("func gopark() {\n\tpark()\n}\nfunc main() {\n\tgopark()\n}\n")
    profile = profiles.Profile().sample(
        [[("runtime.gopark", str(source), park_line)], [("runtime.main", str(source), 5)]], 1)
    routine = serve(profile.save(tmp_path / "p")).api("source", p="main$")["result"]["routines"][0]
    assert ("gopark()" in str(routine["lines"]), "set GOROOT" in routine["problem"]) == (
        fits, not fits)
