"""Filters, labels, saved configurations and downloads."""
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
    assert shown() == "2s (20.00%)"
    page.click(".chip a").click("[aria-label='Leave out /list']")
    page.click("[aria-label='Leave out x']")
    assert shown() == "2s (20.00%)"
    page.click(".chip a").click("[data-key=route] h3 a")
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
    page.wait(lambda: server.api("configs")["result"] == [])
