"""The search field."""
import web_profiles
from browser import Keys
from web_profiles import PUT
from web_server import WebServer


def test_search(either, shop):
    page = either(shop)
    plain = page.colour(3, 0.3)
    assert page.search("RENDER|Encode") == "7s (70.00%) in 1 function"
    assert page.search("render|Encode") == "8s (80.00%) in 2 functions"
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


def test_a_search_finds_a_whole_name_or_what_focus_does(either, tmp_path):
    profile = web_profiles.cpu_profile()
    for name, file, count in [("standard|in_array", "a.php", 1), ("standard|count", "a.php", 2),
                              ("sort.Less", "gc/sort.go", 4), ("runGC", "b.go", 8)]:
        web_profiles.add(profile, [[(name, file, 1)]], count)
    page = either("-sample_index=samples", profile.save(tmp_path / "names.pb.gz"))
    for text, total in [(" standard|in_array (inline) ", 1), ("gc", 4), ("a.php", 3), ("rungc", 8),
                        ("(?i)GC", 12), (r"Less\z", 4), ("[[:upper:]]", 12), (r"\Qd|c\E", 2)]:
        assert page.search(text).startswith(f"{total} ("), text
    assert "(?=" in page.search("a(?=b)")


def test_a_search_says_that_the_server_is_gone(page, stacktop, shop):
    server = WebServer(stacktop, "-no_browser", shop)
    page.open(server.url).view("Table")
    server.stop()
    assert "does not answer" in page.search("render")
    assert "ERR_CONNECTION_REFUSED" in page.console()[0]
