"""The flame graph and the call tree. web_profiles.shop() draws the usual profile."""
import re

import profiles
import web_profiles
from browser import Keys
from web_profiles import PUT


def test_flame_graph(either, shop):
    page = either(shop)
    assert page.text(".total") == "10s total in 20s"
    assert page.hover(0, 0.5) == "all value 10s 100%"
    assert page.hover(3, 0.3) == "main.render shop.go:10 cum 6s 60.00% flat 1s 10.00%"
    assert page.hover(3, 0.7) == f"{PUT} cart.go:4 · inlined cum 3s 30.00% flat 1s 10.00%"
    assert page.hover(4, 0.55) == ""
    assert page.colour(1, 0.5) == page.colour(3, 0.3) != page.colour(4, 0.3)

    page.zoom(3, 0.7)
    assert page.texts(".crumbs a") == ["all", "main.main", "main.serve", "cart.(*Cart).Put"]
    zoomed = "json.Encode cum 2s 20.00% flat 2s 20.00% 66.67% of the zoomed frame"
    assert page.hover(4, 0.3) == zoomed
    assert page.reload().hover(4, 0.31) == zoomed
    assert page.zoom(1, 0.5).texts(".crumbs a") == ["all", "main.main"]
    assert page.back().hover(4, 0.3) == zoomed
    assert page.click(".crumbs a", "all").hover(1, 0.95).startswith("runtime.gc")

    page.click(".segments a", "Inverted")
    assert page.hover(1, 0.3) == "json.Encode value 7s 70.00%"
    page.choose(".header select", "samples")
    assert page.hover(2, 0.3) == "main.render shop.go:10 value 500 50.00%"


def test_call_tree(either, shop):
    page = either(shop).view("Call tree")
    assert page.rows() == [
        "10s 100% 0 all",
        "9s 90.00% 0 main.main shop.go:2",
        "9s 90.00% 0 main.serve shop.go:6",
        "6s 60.00% 1s main.render shop.go:10",
        "5s 50.00% 5s json.Encode",
        f"3s 30.00% 1s {PUT} inlined cart.go:4",
        "2s 20.00% 2s json.Encode",
        "1s 10.00% 1s runtime.gc"]
    assert len(page.click(".row", "main.serve").reload().rows()) == 4
    assert len(page.press(Keys.RIGHT).rows()) == 8
    page.press(Keys.DOWN, "m").menu("Zoom")
    assert page.texts(".function") == ["main.render", "json.Encode"]
    assert page.press("i").rows()[1:3] == [
        "7s 70.00% json.Encode", "5s 50.00% main.render shop.go:10"]


def test_a_very_deep_stack(either, tmp_path):
    profile = profiles.Profile().sample(["leaf", *["down"] * 100_000], 3)
    page = either(profile.save(tmp_path / "deep.pb.gz"))
    page.script("document.querySelector('.flame').scrollTop = 1e9")
    page.mouse_at(page.find(".flame"), 0.5, -10).perform()
    assert page.text(".tooltip .title") == "leaf"
    assert page.view("Call tree").rows()[1] == "3 100% 0 down"


def test_thin_frames_come_on_zoom(served, tmp_path):
    page = served(web_profiles.with_thin_frames(tmp_path / "thin.pb.gz"), at="/ui/tree?si=samples")
    assert page.click(".row", "rare").rows()[3:5] == ["1,000 0.10% 0 rare", "2 0.0002% 2 leaf000"]
    page.view("Flame graph")
    assert page.search("leaf") == "1,000 (0.10%) in 500 functions"
    page.press(Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.DOWN)
    assert page.text(".tooltip").startswith("500 thin frames together 1,000 0.10%")
    assert page.press(Keys.ENTER).hover(3, 0.501).startswith("leaf250 cum 2 ")


def test_many_equal_frames_open_page_by_page(served, tmp_path):
    profile = profiles.Profile().sample(["wide"], 3000)
    for number in range(3000):
        profile.sample([f"f{number:04}"], 1)
    page = served(profile.save(tmp_path / "flat.pb.gz"))
    plain = {page.colour(1, 0.75 + step / 1000) for step in range(3)}
    page.search("f2999")
    assert {page.colour(1, 0.75 + step / 1000) for step in range(3)} != plain
    assert page.zoom(1, 0.75).hover(1, 0.03).startswith("f0001 cum 1 0.02%")
    assert page.click(".pager a", "Thinner").hover(1, 0.99).startswith("f0099 cum 1 ")
    assert "52–101 of 3,001" in page.text(".pager")

    assert page.view("Call tree").text(".found") == "3,000 50.00% 3,000 thin frames"
    assert page.click(".row", "thin").rows()[2] == "1 0.02% 1 f0000"
    assert page.reload().press(Keys.END).text(".found") == "2,950 49.17% 2,950 thin frames"


def test_callers_and_callees_are_of_the_line_that_was_clicked(either, shop):
    page = either("-lines", shop).view("Table").click(".row", "shop.go:11")
    assert "cum 1s 10.00%" in page.menu("Callers and callees").hover(0, 0.5, "Callees")


def test_callers_and_callees(either, shop):
    page = either(shop)
    page.at_frame(3, 0.3).context_click().perform()
    page.menu("Callers and callees")
    assert page.hover(2, 0.5, "Callers") == "main.main shop.go:2 value 6s 60.00%"
    assert page.hover(1, 0.5, "Callees").startswith("json.Encode cum 5s 50.00%")
    page.open(re.sub(r"\bp=[^&]*", "p=Encode|gc", page.driver.current_url))
    assert "the heaviest of 2" in page.text(".bar")
    assert page.hover(1, 0.9, "Callers").startswith(f"{PUT} cart.go:4 · inlined value 2s")
    assert page.click(".bar a", "Whole profile").hover(0, 0.5) == "all value 10s 100%"
