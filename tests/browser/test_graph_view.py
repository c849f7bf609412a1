"""The call graph."""
import web_profiles
from browser import Keys


def test_graph(served, shop):
    page = served(shop, at="/ui/graph")
    assert "json Encode 7s (70.00%)" in page.texts(".node")
    assert page.text(".footer") == "Showing nodes accounting for 10s, 100% of 10s total"

    def box():
        return page.script("return arguments[0].getBoundingClientRect().toJSON()",
                           page.find(".node", "render"))

    def scale():
        return page.script("return document.querySelector('.graph').getCTM().a")

    before = box()
    page.mouse_at(page.find(".viewport"), 0.1, 50).click_and_hold().move_by_offset(
        40, 10).release().perform()
    assert round(box()["x"] - before["x"]) == 40
    page.press("+")
    assert round(box()["width"] / before["width"], 1) == 1.4

    def is_at(place):
        return all(abs(box()[side] - place[side]) < 2 for side in ["x", "y", "width"])

    # The URL follows once the graph is at rest.
    moved = box()
    page.wait(lambda: page.driver.current_url.endswith(f"{scale():.3f}"))
    page.reload()
    assert is_at(moved)
    page.click(".node", "Encode").menu("Hide").press("0")
    page.back()
    assert is_at(moved)
    page.search("render")
    assert len(page.click("button", "Fit").texts(".node.found")) == 1
    assert "runtime" not in page.click(".node", "render").menu("Focus").text(".node")


def test_a_large_graph_opens_at_its_heaviest_function(served, tmp_path):
    profile = web_profiles.cpu_profile()
    for depth in range(1, 41):
        web_profiles.add(profile, [f"f{n}" for n in range(depth)], 100 if depth == 40 else 10)
    page = served(profile.save(tmp_path / "tall.pb.gz"), at="/ui/graph")
    assert 100 < page.find(".node", "f39").rect["y"] < 800
    page.search("f0")
    assert 100 < page.find(".node", "f0").rect["y"] < 800
    assert page.press(Keys.TAB, Keys.ENTER).text(".menu-heading").startswith("f")
