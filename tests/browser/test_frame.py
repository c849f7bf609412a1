"""What surrounds the views: keys, themes, screens, warnings and the URL."""
import profiles
import web_profiles
from browser import Keys
from web_profiles import ODD_NAMES, PUT


def test_names_stay_text(either, tmp_path):
    page = either("-symbolize=none", web_profiles.with_odd_names(tmp_path / "odd.pb.gz"))
    assert page.hover(2, 0.5).startswith(ODD_NAMES[2])
    assert ODD_NAMES[1] in page.click(".header .title").text(".dialog")
    page.press(Keys.ESCAPE)
    for label in page.texts(".tabs a"):
        page.view(label)
        assert page.script("return document.querySelectorAll('img, body script').length") == 0
    assert set(page.view("Table").texts(".function")) == {
        "main", *(name.replace("\t", " ") for name in ODD_NAMES)}


def test_keyboard_themes_and_screens(either, shop):
    page = either(shop)
    address = page.driver.current_url
    page.press(Keys.DOWN, Keys.DOWN, Keys.DOWN, Keys.RIGHT)
    assert page.text(".tooltip .title") == PUT
    assert len(page.press(Keys.ENTER).texts(".crumbs a")) == 4
    assert len(page.press(Keys.BACKSPACE).texts(".crumbs a")) == 3
    assert len(page.press(Keys.ESCAPE).texts(".crumbs a")) == 1
    assert page.press("/", "g", "c", Keys.ENTER, "2").texts(".function") == ["runtime.gc"]
    assert "Zoom out" in page.press(Keys.ESCAPE, "1", "?").text(".dialog")

    light = page.press(Keys.ESCAPE).colour(1, 0.5)
    dark = page.press("t").colour(1, 0.5)
    assert sum(dark) < sum(light) and page.reload().colour(1, 0.5) == dark
    page.press("t").set_screen(width=1024, scheme="dark", density=2)
    assert page.open(address).colour(1, 0.5) == dark
    assert page.script("""const canvas = document.querySelector('canvas');
        return [canvas.width / canvas.clientWidth, document.body.scrollWidth]""") == [2, 1024]


def test_the_theme_is_that_of_the_url_or_the_last_choice_or_the_system(either, shop):
    page = either(shop)

    def theme(address):
        return page.open(address).script("return document.documentElement.dataset.theme")

    plain = page.driver.current_url
    dark = page.press("t").driver.current_url
    assert theme(plain) == "dark"
    light = page.press("t").driver.current_url
    assert [theme(dark), theme(plain), theme(dark.replace("=dark", "=sepia"))] == [
        "dark", "light", "light"]
    page.set_screen(scheme="dark")
    assert [theme(light), theme(plain)] == ["light", "dark"]


def test_the_place_in_a_view_is_in_the_url(either, tmp_path):
    profile = profiles.Profile().sample([f"f{number:03}" for number in range(300)], 3)
    page = either(profile.save(tmp_path / "deep.pb.gz"))
    page.script("document.querySelector('.flame').scrollTop = 2000")
    page.wait(lambda: "y=" in page.driver.current_url)
    assert page.reload().hover(0, 0.5).startswith("f200 ")

    page.view("Table").press(Keys.END, Keys.UP)
    page.wait(lambda: "row=298" in page.driver.current_url)
    link = page.driver.current_url
    assert page.back().hover(0, 0.5).startswith("f200 ")
    assert page.open(link).text("[aria-selected=true] .function") == "f298"


def test_the_warnings_of_loading_and_filtering(served, tmp_path):
    for name in ["<b>a", "b\nc"]:
        (tmp_path / name).write_text("main;work 3\n!\nmain;rest 1\n")
    page = served("-hide=absent", "<b>a", "missing", "b\nc")
    expected = [
        "the result holds only 2 of 3 sources",
        "hide=absent matched no samples",
        '<b>a: skipped 1 line among the stacks: !',
        'b c: skipped 1 line among the stacks: !',
        "skipping missing: cannot open it: No such file or directory"]
    assert page.texts(".warning") == expected[:3]
    assert page.click(".warnings button", "Show all 5 warnings").texts(".warning") == expected
    assert page.click(".warnings button").reload().text(".warnings") == "Show 5 warnings"


def test_a_saved_page_has_only_the_kinds_of_warnings(saved, tmp_path):
    (tmp_path / "a").write_text("main;work 3\n!secret\nmain;rest 1\n")
    assert saved("a", "missing").texts(".warning") == [
        "skipping …",
        "the result holds only 1 of 2 sources",
        "skipped 1 line among the stacks: …"]


def test_no_samples(either, tmp_path):
    page = either(profiles.Profile().save(tmp_path / "empty.pb.gz"))
    assert page.text(".notice h2") == page.view("Table").text(".notice h2") == "No samples"


def test_a_token_opens_the_page(served, shop):
    assert len(served("-http_auth=token", shop).view("Table").reload().rows()) == 6


def test_keys_work_from_the_sample_type(served, tmp_path):
    page = served(profiles.Profile("inuse/count", "alloc/count").sample(["f"], 1, 2).save(
        tmp_path / "two.pb.gz"))
    page.find(".header select").send_keys("i")
    assert page.settle().text(".total") == "2 total" and "invert=1" in page.driver.current_url


def test_a_phone_has_everything_in_sight(served, shop, tmp_path):
    page = served(f"-diff_base={shop}", web_profiles.shop(tmp_path / "after.pb.gz", encode=800))
    page.set_screen(width=390)
    for view, name in [("Table", ".function"), ("Peek", ".card .function")]:
        page.view(view)
        for selector in [name, ".search input", ".header .has-menu + .has-menu", ".sides > b"]:
            box = page.find(selector).rect
            assert 0 <= box["x"] <= 390 - box["width"] and box["width"] > 50, selector
        assert page.script("return document.body.scrollWidth") == 390
