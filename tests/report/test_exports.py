"""-json, -csv, -speedscope and -flamegraph."""
import csv
import io
import json
from xml.etree import ElementTree

import pytest
from profiles import Profile

SVG = "{http://www.w3.org/2000/svg}"
ODD_NAMES = ['say "hi", twice', "=cmd|' /C calc'!A0", "</script><b>&amp;]]>", "bell\a\x1b[2J",
             "né☃"]


@pytest.fixture
def shop(tmp_path):
    profile = Profile("cpu/milliseconds")
    profile.sample([[("add", "cart.go", 7), ("buy", "cart.go", 20)], "main"], 30)
    profile.sample(["main"], 10)
    return profile.save(tmp_path / "shop.pb.gz")


@pytest.fixture
def odd(tmp_path):
    profile = Profile().sample([[(b"bad\xff", "", 0)], "main"], 10)
    for name in ODD_NAMES:
        profile.sample([name, "main"], 10)
    return profile.save(tmp_path / "odd.pb.gz")


def test_json_has_raw_values(stacktop, shop):
    assert json.loads(stacktop("-json", "-lines", "-nodecount=1", "-unit=s", shop).out) == {
        "sample_type": "cpu", "unit": "milliseconds", "total": 40, "duration_nanos": 0,
        "rows_left_out": 2,
        "rows": [{"name": "add cart.go:7", "flat": 30, "cum": 30, "function": "add",
                  "file": "cart.go", "line": 7, "address": "", "inlining": ""}]}


def test_csv_has_the_rows_of_top(stacktop, shop):
    assert stacktop("-csv", shop).stdout == (
        b"name,flat,cum,total,unit,function,file,line,address,inlining\r\n"
        b"add,30,30,40,milliseconds,add,,0,,inline\r\n"
        b"main,10,40,40,milliseconds,main,,0,,\r\n"
        b"buy,0,30,40,milliseconds,buy,,0,,\r\n")


@pytest.mark.parametrize("report", ["-json", "-speedscope"])
def test_names_survive_json(stacktop, odd, report):
    text = stacktop(report, "-symbolize=none", odd).stdout.decode()
    parsed = json.loads(text)
    names = {row["name"] for row in parsed.get("rows") or parsed["shared"]["frames"]}
    assert names == {*ODD_NAMES, "bad�", "main"}
    assert "\x1b" not in text and "<" not in text


def test_no_cell_is_a_formula(stacktop, odd):
    text = stacktop("-csv", "-symbolize=none", odd).stdout.decode()
    names = {row["name"] for row in csv.DictReader(io.StringIO(text, newline=""), strict=True)}
    assert names == {ODD_NAMES[0], "'" + ODD_NAMES[1], ODD_NAMES[2], r"bell\x07\x1b[2J", "né☃",
                     r"bad\xff", "main"}


def test_speedscope_holds_every_stack_in_nanoseconds(stacktop, shop):
    parsed = json.loads(stacktop("-speedscope", shop).out)
    (profile,), frames = parsed["profiles"], parsed["shared"]["frames"]
    assert [[frames[i]["name"] for i in stack] for stack in profile["samples"]] == [
        ["main", "buy", "add"], ["main"]]
    assert (profile["unit"], profile["weights"]) == ("nanoseconds", [30_000_000, 10_000_000])


def test_speedscope_refuses_a_diff(stacktop, shop):
    assert "negative" in stacktop.fails("-speedscope", "-diff_base", shop, shop)


def boxes(svg):
    """{tooltip: (x, y, width, colour)}"""
    groups = ElementTree.XML(svg).findall(f".//*[@id='boxes']/{SVG}g")
    return {group[0].text: (*(float(group[1].get(a)) for a in ("x", "y", "width")),
                            group[1].get("fill")) for group in groups}


def test_flamegraph_boxes_are_as_wide_as_their_share(stacktop, shop):
    assert {tip: box[:3] for tip, box in boxes(stacktop("-flamegraph", shop).stdout).items()} == {
        "all\n40ms (100%)": (10, 0, 1180),
        "main\n40ms (100%)": (10, 18, 1180),
        "buy\n30ms (75.00%)": (10, 36, 885),
        "add\n30ms (75.00%), inlined": (10, 54, 885)}


def test_flamegraph_of_a_diff_has_both_sides_and_two_colours(stacktop, tmp_path):
    before = Profile().sample(["kept"], 10).sample(["gone"], 10).save(tmp_path / "before")
    after = Profile().sample(["kept"], 10).sample(["fresh"], 20).save(tmp_path / "after")
    done = stacktop("-flamegraph", "-diff_base", before, after)
    assert {tip: box[3] for tip, box in boxes(done.stdout).items() if "all" not in tip} == {
        "fresh\n+20 (100%)": "#f08c28",
        "gone\n-10 (50.00%), from 10 to 0": "#5aa0eb",
        "kept\n0 (0%), from 10 to 10": "#e4e4e4"}
    assert "orange grew and blue shrank" in done.out


def test_names_stay_text_in_a_flamegraph(stacktop, odd):
    svg = stacktop("-flamegraph", "-symbolize=none", odd).stdout
    names = {tip.split("\n")[0] for tip in boxes(svg)}
    assert names >= {*ODD_NAMES[:3], "bell��[2J", "né☃", "bad�"}


def test_flamegraph_says_what_it_leaves_out(stacktop, tmp_path):
    path = Profile().sample(["wide"], 10**6).sample(["thin"], 1).save(tmp_path / "thin")
    assert "Left out: 1 branches" in stacktop("-flamegraph", path).out
    assert "thin\n" in stacktop("-flamegraph", "-trim=false", path).out


def test_a_flame_graph_carries_the_warnings_of_loading(stacktop, tmp_path):
    source = Profile().sample(["main"], 1).save(tmp_path / "p")
    out = stacktop("-flamegraph", source, "<gone>", "b", "c").out
    assert ">Warning: skipping …" in out and "gone" not in out and ">Warnings left out: 1<" in out
    assert "Warning" not in stacktop("-flamegraph", source).out
