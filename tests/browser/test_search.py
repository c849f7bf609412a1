"""The search field."""
import web_profiles
from browser import Keys
from web_profiles import PUT


def test_search(either, shop):
    page = either(shop)
    plain = page.colour(3, 0.3)
    assert page.search("RENDER|Encode") == "7s (70.00%) in 1 function"
    assert page.search("render|encode") == "8s (80.00%) in 2 functions"
    assert plain != page.colour(3, 0.3) == page.colour(4, 0.7) != page.colour(3, 0.7)
    assert page.search("(*Cart).Put") == "3s (30.00%) in 1 function"
    assert page.view("Table").rows() == [f"1s 10.00% 3s 30.00% {PUT} cart.go:4"]
    assert page.search("absent") == "no match"
    assert page.search("a(").startswith("invalid regex: ")
    assert len(page.rows()) == 6


def test_the_call_tree_unfolds_to_a_match(either, tmp_path):
    profile = web_profiles.cpu_profile()
    web_profiles.add(profile, ["main", "busy"], 990)
    web_profiles.add(profile, ["main", "rare", "rarer", "wanted", "below"], 10)
    page = either(profile.save(tmp_path / "rare.pb.gz")).view("Call tree")
    assert page.text(".function") == "all main busy rare"
    page.search("wanted")
    assert page.text(".function") == "all main busy rare rarer wanted"
    assert page.press(Keys.RIGHT).rows()[-1] == "100ms 1.00% 100ms below"
    assert page.click(".row", "rarer").reload().text(".function") == "all main busy rare rarer"
