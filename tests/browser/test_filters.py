"""Filters, labels, saved configurations and downloads."""
import web_profiles
from browser import Keys
from web_profiles import PUT


def test_filters(served, shop):
    page = served("-ignore=gc", shop, at="/ui/top?h=Encode&sort=cum&n=3")
    assert page.texts(".chip") == ["ignore gc ×", "hide Encode ×", "nodecount 3 ×"]
    assert page.rows()[2:] == ["6s 60.00% 6s 60.00% main.render shop.go:10"]
    assert len(page.click(".chips a", "Remove all").reload().rows()) == 6

    page.click(".row", "Put").menu("Focus")
    assert page.texts(".chip") == [f"focus {PUT} ×"]
    assert page.text(".total") == "3s (30.00%) of 10s total in 20s"
    page.type("[name=hide]", "a(")
    assert page.text("#hide-error").startswith("invalid regex: missing") and page.rows() == []
    page.type("[name=hide]", "absent")
    assert page.texts(".field-error:not(:empty)") == []
    assert page.text(".warning") == "hide=absent matched no samples"
    page.click("[aria-label='Remove hide']").choose("[name=granularity]", "files")
    assert "1s 10.00% 3s 30.00% cart.go" in page.rows()
    page.click(".row", "cart.go").menu("Ignore")
    assert page.text(".notice") == "No samples The filters leave nothing."
    page.back().click("summary", "Values").reload().click("[name=relative_percentages]")
    assert "1s 33.33% 3s 100% cart.go" in page.rows()


def test_labels(served, shop):
    page = served(shop)

    def shown():
        return page.text(".total").partition(" of ")[0]

    assert page.texts("[data-key=route] .label-value") == ["/list 60.00%", "/buy 30.00%"]
    page.click(".label-value", "a,b=c")
    assert shown() == "6s (60.00%)"
    page.click(".label-value", "/buy")
    assert shown() == "1s (10.00%)"
    page.click(".label-value", "a,b=c")
    assert shown() == "3s (30.00%)"
    page.click(".label-value", "1.95kB")
    assert shown() == "2s (20.00%)" and len(page.texts(".chip")) == 2
    page.click(".chips a", "Remove all").click("[aria-label='Leave out /list']")
    page.click("[aria-label='Leave out x']")
    assert shown() == "2s (20.00%)"
    page.click(".chips a", "Remove all").click("[data-key=route] h3 a")
    assert page.hover(1, 0.7).startswith("/buy route cum 3s")

    page.find("[data-key=route] h3 a").send_keys(Keys.TAB)
    page.press(Keys.ENTER)
    assert shown() == "6s (60.00%)"
    page.press(Keys.ENTER)
    assert shown() == "10s total in 20s"


def test_saved_configurations_and_downloads(page, serve, shop):
    server = serve(shop)
    page.open(server.url + "/ui/top?f=render&g=lines")
    link = page.click(".header button", "Download").find(".menu a", "Folded").get_attribute("href")
    assert server.ask(link.removeprefix(server.url)).body.count(b"main.render") == 2
    page.press(Keys.ESCAPE).click(".header button", "Saved").menu("Save the")
    page.type(".dialog input", "mine").wait(lambda: not page.texts(".dialog"))

    page.open(server.url + "/ui/top?i=Encode").click(".header button", "Saved").menu("mine")
    assert page.texts(".chip") == ["focus render ×", "granularity lines ×"]
    page.click(".header button", "Saved").click("[aria-label='Delete mine']")
    assert len(page.click(".dialog button", "Cancel").texts(".chip")) == 2
    page.click(".header button", "Saved").menu("Save the").type(".dialog input", "mine")
    page.click(".dialog button", "Cancel").press(Keys.ESCAPE)
    page.click(".header button", "Saved").click("[aria-label='Delete mine']")
    page.click(".dialog button", "Delete").wait(lambda: server.api("configs")["result"] == [])


def test_what_is_typed_and_the_click_that_follows_both_count(served, shop):
    page = served(shop).click("summary", "More filters")
    page.find("[name=tagfocus]").send_keys("tenant=x")
    assert page.click(".label-value", "/buy").text(".total").startswith("2s (20.00%)")
    page.find("[name=hide]").send_keys("Encode")
    assert page.view("Table").rows()[0].startswith("2s 20.00% 2s 20.00% example.com")

    page.click(".chips a", "Remove all").click("[aria-label='Leave out 1.95kB']")
    assert page.click("[aria-label='Leave out 64B']").text(".total").startswith("7s (70.00%)")


def test_downloads_hold_what_is_shown_or_say_why_not(served, shop, tmp_path):
    page = served(shop, at="/ui/top?si=samples&q=main&by=-cum")
    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior",
                                {"behavior": "allow", "downloadPath": str(tmp_path)})
    for label, name in [("Table", "top.csv"), ("Folded", "profile.folded")]:
        page.click(".header button", "Download").menu(label).wait((tmp_path / name).exists)
    lines = (tmp_path / "top.csv").read_text().splitlines()[1:]
    assert lines[0] == "main.render,100,600,1000,count,main.render,shop.go,10"
    assert [line.split(",")[0] for line in lines] == page.texts(".function")

    page.type("[name=hide]", "a(").click(".header button", "Download").menu("Folded")
    assert "hide: invalid regex" in page.find(".dialog").text
    assert "400" in page.console()[0]


def test_hide_idle(served, tmp_path):
    profile = web_profiles.cpu_profile()
    web_profiles.add(profile, ["wait"], 300, idle="true")
    web_profiles.add(profile, ["work"], 100)
    page = served(profile.save(tmp_path / "wall.pb.gz"))
    assert page.click("[name=hide-idle]").text(".total") == "1s (25.00%) of 4s total"
    assert page.click("[name=hide-idle]").text(".total") == "4s total"


def test_blame_is_offered_where_there_are_holders(served, tmp_path):
    profile = web_profiles.cpu_profile()
    web_profiles.add(profile, ["wait"], 300, holder="keeper")
    page = served(profile.save(tmp_path / "wall.pb.gz"), at="/ui/top")
    assert "held by" not in str(page.rows())
    assert page.click("[name=blame]").text(".total") == "3s total"
    assert "[held by keeper]" in str(page.rows())
