"""Clicks through each view, and checks the numbers. web_profiles.shop() draws the usual profile."""
import random
import re

import native
import profiles
import web_profiles
from browser import Keys
from web_profiles import ODD_NAMES, PUT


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


def test_table(either, shop):
    page = either(shop).view("Table")
    assert page.rows() == [
        "7s 70.00% 7s 70.00% json.Encode",
        "1s 10.00% 6s 60.00% main.render shop.go:10",
        f"1s 10.00% 3s 30.00% {PUT} cart.go:4",
        "1s 10.00% 1s 10.00% runtime.gc",
        "0 0% 9s 90.00% main.main shop.go:2",
        "0 0% 9s 90.00% main.serve shop.go:6"]
    assert page.click("[data-column=cum]").texts(".function")[:3] == [
        "main.main", "main.serve", "json.Encode"]
    assert page.click("[data-column=cum]").texts(".function")[0] == "runtime.gc"
    assert page.click("[data-column=name]").reload().texts(".function")[0] == PUT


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


def test_diff(either, shop, tmp_path):
    after = web_profiles.shop(tmp_path / "after.pb.gz", encode=510, cache=290, collect=0)
    page = either(f"-diff_base={shop}", after)
    assert page.text(".sides") == "Diff before shop.pb.gz 10s → after after.pb.gz 12s +2s (+20.00%)"
    assert "shrank grew" in page.text(".footer")
    assert page.search("encode|gc") == "8s → 7.10s in 2 functions"
    page.search("")
    assert page.hover(2, 0.9) == ("main.cache cum 0 → 2.90s +2.90s new flat 0 → 2.90s +2.90s new "
                                  "+29.00% of the total before")
    (red, _, blue), (other_red, _, other_blue) = page.colour(2, 0.9), page.colour(1, 0.98)
    assert red > blue + 50 and other_blue > other_red + 50

    assert page.view("Table").rows()[:3] == [
        "0 2.90s +2.90s +29.00% 0 2.90s +2.90s +29.00% main.cache new",
        "1s 0 −1s −10.00% 1s 0 −1s −10.00% runtime.gc gone",
        "7s 7.10s +100ms +1.00% 7s 7.10s +100ms +1.00% json.Encode"]
    assert "+2.90s" in page.texts(".real") and "+100ms" not in page.texts(".real")
    assert page.view("Call tree").rows()[1] == "9s 12s +3s +30.00% 0 main.main shop.go:2"


def test_a_filtered_diff_names_the_total_of_its_shares(either, shop, tmp_path):
    after = web_profiles.shop(tmp_path / "after.pb.gz", encode=800)
    page = either("-focus=render", f"-diff_base={shop}", after).view("Call tree")
    assert page.text(".sides").endswith("9s +3s (+50.00%)")
    assert page.rows()[0] == "6s 9s +3s +30.00% 0 all"
    assert page.text(".total") == "shares are of 10s, the unfiltered total"


def test_a_normalized_diff_says_what_rounding_lost(either, tmp_path):
    before, after = web_profiles.cpu_profile(), web_profiles.cpu_profile()
    web_profiles.add(before, ["busy"], 10)
    web_profiles.add(after, ["busy"], 60)
    for number in range(40):
        web_profiles.add(after, [f"rare{number}"], 1)
    page = either("-normalize", f"-diff_base={before.save(tmp_path / 'before')}",
                  after.save(tmp_path / "after")).view("Table")
    assert page.text(".sides").endswith("100ms 0 (0%) normalized") and not page.texts(".warning")
    assert "not judged with -normalize" in page.text(".footer")
    page.choose(".header select", "samples")
    assert page.text(".sides").endswith("6 −4 (−40.00%) normalized")
    assert "the values after are off by -4 in all" in page.text(".warning")


def test_labels_have_means_too(either, tmp_path):
    profile = profiles.Profile("contentions/count", "delay/seconds")
    profile.sample(["a"], 10, 20, labels={"lock": "busy"})
    profile.sample(["b"], 10, 40, labels={"lock": "busy"})
    profile.sample(["b"], 1, 5, labels={"lock": "slow"})
    page = either("-mean", profile.save(tmp_path / "locks.pb.gz"))
    assert page.texts(".label-value") == ["slow 5s", "busy 3s"]


def test_a_file_has_one_row_wherever_its_functions_start(either, tmp_path):
    profile = profiles.Profile()
    for line, name in enumerate(["a", "b"], 1):
        profile.function(name, "shop.go", start_line=line)
        profile.sample([[(name, "shop.go", line)]], line)
    page = either("-files", profile.save(tmp_path / "two.pb.gz")).view("Table")
    assert page.rows() == ["3 100% 3 100% shop.go"]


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


def test_the_warnings_of_loading_and_filtering(either, tmp_path):
    for name in ["<b>a", "b\nc"]:
        (tmp_path / name).write_text("main;work 3\n!\nmain;rest 1\n")
    page = either("-hide=absent", "<b>a", "missing", "b\nc")
    expected = [
        "the result holds only 2 of 3 sources",
        "hide=absent matched no samples",
        '<b>a: skipped 1 line among the stacks: !',
        'b c: skipped 1 line among the stacks: !',
        "skipping missing: cannot open it: No such file or directory"]
    assert page.texts(".warning") == expected[:3]
    assert page.click(".warnings button", "Show all 5 warnings").texts(".warning") == expected
    assert page.click(".warnings button").reload().text(".warnings") == "Show 5 warnings"


def test_a_very_deep_stack(either, tmp_path):
    profile = profiles.Profile().sample(["leaf", *["down"] * 100_000], 3)
    page = either(profile.save(tmp_path / "deep.pb.gz"))
    page.script("document.querySelector('.flame').scrollTop = 1e9")
    page.mouse_at(page.find(".flame"), 0.5, -10).perform()
    assert page.text(".tooltip .title") == "leaf"
    assert page.view("Call tree").rows()[1] == "3 100% 0 down"


def test_no_samples(either, tmp_path):
    page = either(profiles.Profile().save(tmp_path / "empty.pb.gz"))
    assert page.text(".notice h2") == page.view("Table").text(".notice h2") == "No samples"


def test_thin_frames_come_on_zoom(served, tmp_path):
    page = served(web_profiles.with_thin_frames(tmp_path / "thin.pb.gz"), at="/ui/tree?si=samples")
    assert page.click(".row", "rare").rows()[3:5] == ["1,000 0.10% 0 rare", "2 0.0002% 2 leaf000"]
    page.view("Flame graph")
    assert page.search("leaf") == "1,000 (0.10%) in 500 functions"
    page.press(Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.DOWN)
    assert page.text(".tooltip").startswith("500 thin frames together 1,000 0.10%")
    assert page.press(Keys.ENTER).hover(3, 0.501).startswith("leaf250 cum 2 ")


def test_the_file_leaves_out_thin_frames_but_no_row(saved, tmp_path):
    page = saved("-sample_index=samples", web_profiles.with_thin_frames(tmp_path / "thin.pb.gz"))
    assert "left out of this file" in page.text(".footer")
    assert page.search("leaf") == "at least 1,000 (0.10%) in 500 functions"
    assert page.search("leaf499") == "2 (0.0002%) in 1 function"
    assert page.view("Table").rows() == ["2 0.0002% 2 0.0002% leaf499"]
    assert page.text(".footer") == "1 of 503 rows"


def test_the_file_shows_its_filters(saved, shop):
    page = saved("-focus=render", "-lines", shop)
    assert page.texts(".chip") == ["focus render"] and "left out" not in page.text(".footer")
    assert page.text(".total") == "6s (60.00%) of 10s total in 20s"
    assert page.hover(3, 0.9).startswith("main.render shop.go:11 ")
    assert page.texts("[data-key=tenant] li") == ["a,b=c 50.00%", "x 10.00%"]
    page = saved("-divide_by=4", "-relative_percentages", shop)
    assert page.texts(".chip") == ["divide_by 4", "relative_percentages"]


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


def test_the_file_has_the_callers_and_callees_of_the_server(served, saved, tmp_path):
    """On a diff of stacks that are full of recursion."""
    rng = random.Random(1)
    for side in ["before", "after"]:
        profile = web_profiles.cpu_profile()
        for _ in range(60):
            web_profiles.add(profile, rng.choices("abc", k=rng.randint(1, 6)), rng.randint(1, 99))
        profile.save(tmp_path / side)

    def tooltips(page):
        page.view("Table").click(".row .function", "b").menu("Callers and callees")
        return [page.hover(row, across, label) for label in ["Callers", "Callees"]
                for row in range(3) for across in [0.05, 0.35, 0.65]]

    expected = tooltips(served("-diff_base=before", "after"))
    assert len(set(expected)) > 10
    assert tooltips(saved("-diff_base=before", "after")) == expected


def test_the_file_marks_callers_and_callees_that_lack_thin_stacks(saved, tmp_path):
    profile = web_profiles.cpu_profile()
    web_profiles.add(profile, ["main", "busy"], 998_000)
    web_profiles.add(profile, ["main", "log", "write"], 1000)
    for number in range(500):
        web_profiles.add(profile, ["main", f"rare{number}", "log", "write"], 2)
    page = saved("-sample_index=samples", profile.save(tmp_path / "thin.pb.gz")).view("Table")
    page.click(".row", "log").menu("Callers and callees")
    assert page.hover(0, 0.5, "Callees") == "log cum 2,000 0.20% flat ≥ 0 0%"
    assert page.hover(1, 0.2, "Callees") == "write cum ≥ 1,000 0.10% flat ≥ 1,000 0.10%"
    assert page.hover(1, 0.7, "Callees") == "thin frames together 1,000 0.10%"
    assert page.hover(1, 0.2, "Callers") == "main value ≥ 1,000 0.10%"
    assert "≥: the frames that were left out" in page.text(".footer")

    page.view("Table").click(".row", "busy").menu("Callers and callees")
    assert page.hover(1, 0.5, "Callers") == "main value 998,000 99.80%"
    assert "≥" not in page.text(".footer")

    # Had a thin callee called it again, that stack would have other callers.
    page.view("Table").click(".row", "main").menu("Callers and callees")
    assert "≈ and ≥" in page.text(".footer")


def test_the_file_does_not_add_up_means(saved, shop):
    page = saved("-mean", shop).view("Table").click(".row", "render").menu("Callers and callees")
    assert "Means cannot be added up" in page.text(".notice")
    assert page.click(".notice a").hover(0, 0.5).startswith("all value 10ms")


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


def test_a_token_opens_the_page(served, shop):
    assert len(served("-http_auth=token", shop).view("Table").reload().rows()) == 6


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


def test_peek(served, shop):
    page = served(shop, at="/ui/peek")
    assert page.text(".card .sums") == "flat 7s (70.00%) · cum 7s (70.00%)"
    assert page.texts(".callers .row") == [
        "5s 71.43% main.render shop.go:10", f"2s 28.57% {PUT} cart.go:4"]
    page.click(".callers .row", "Put")
    assert page.texts(".card .row") == [
        "3s 100% main.serve inlined shop.go:6", "2s 66.67% json.Encode"]
    assert page.text("[aria-selected=true]") == "10.00% cart.(*Cart).Put"
    assert page.click(".rows .row", "runtime.gc").text(".card h2") == "runtime.gc"


def test_source(served, shop, tmp_path):
    (tmp_path / "shop.go").write_text("".join(f"<b>line {n}</b>\n" for n in range(1, 14)))
    page = served(shop, at="/ui/source?f=render")
    assert page.text(".card .sums") == "flat 1s (10.00%) · cum 6s (60.00%)"
    assert {"5s 10 <b>line 10</b>", "1s 1s 11 <b>line 11</b>"} < set(page.texts(".line"))
    assert "source_path" in served(shop, at="/ui/source?f=Put").text(".problem")
    assert "no addresses" in page.view("Disassembly").text(".notice")


def test_disassembly(served, tmp_path):
    program = native.build(tmp_path / "kitchen")
    start = program.functions["main"][0]
    profile = profiles.Profile()
    program.add_to(profile, [start], value=7)
    page = served(profile.save(tmp_path / "native.pb.gz"), at="/ui/disasm")
    assert page.text(".card h2").startswith("main ") and len(page.texts(".line")) > 5
    assert page.text(".hottest").startswith(f"7 7 {start:x} ")


def test_stacks(served, tmp_path):
    def goroutine(number, state, function):
        return (f"goroutine {number} [{state}]:\n"
                "runtime.gopark()\n\t/go/src/runtime/proc.go:1 +0x1\n"
                f"main.{function}()\n\t/shop/main.go:9 +0x1\ncreated by main.main\n"
                "\t/shop/main.go:3 +0x1\n\n")

    (tmp_path / "dump").write_text(goroutine(1, "select", "idle") + "".join(
        goroutine(n, f"chan send, {n} minutes", "leak") for n in (2, 3, 4)))
    page = served("dump", at="/ui/stacks")
    assert page.texts(".card summary") == [
        "3 75.00% main.leak main.go:9 chan send waiting 2 min to 4 min",
        "1 25.00% main.idle main.go:9 select"]
    assert page.texts(".frames")[0] == (
        "created by: main.main runtime.gopark runtime/proc.go:1 main.leak shop/main.go:9")
    page.search(r"^main\.idle$")
    assert page.texts(".found") == ["main.idle shop/main.go:9"] and len(page.texts(".card")) == 1


def test_what_is_unfolded_is_in_the_url(served, tmp_path):
    profile = web_profiles.cpu_profile()
    for number in range(9):
        web_profiles.add(profile, ["main", f"f{number}"], 10 - number, user=f"u{number}")
    page = served(profile.save(tmp_path / "nine.pb.gz"), at="/ui/stacks")

    def unfolded():
        return page.text(".card[open] summary .function")

    assert unfolded() == "f0 f1 f2 f3 f4" and len(page.texts(".label-value")) == 6
    page.click("summary", "f1").click("summary", "f7").click(".more", "3 more").reload()
    assert unfolded() == "f0 f2 f3 f4 f7" and len(page.texts(".label-value")) == 9
    page.search("f[178]")
    assert unfolded() == "f7 f8"
    page.click("summary", "f7").click(".more", "fewer")
    assert unfolded() == "f8" and len(page.texts(".label-value")) == 6
    page.back()
    assert unfolded() == "f0 f2 f3 f4 f7"
