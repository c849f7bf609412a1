"""The page of a store: its choices, its chart, and a store that is being written."""
import profiles
import pytest
import web_profiles
from selenium.webdriver import ActionChains, Keys

START = 1_700_000_400


@pytest.fixture
def collect(stacktop, tmp_path):
    def add(instance, stored):
        files = [profile.save(tmp_path / f"{i}.stored") for i, profile in enumerate(stored)]
        stacktop("collect", "-store=store.db", f"-label=instance={instance}", *files)
    return add


def work(minute, samples):
    profile = web_profiles.cpu_profile(time=(START + 60 * minute) * 10**9)
    web_profiles.add(profile, ["main", "work"], samples)
    return profile


def goroutines(minute, count):
    profile = profiles.Profile("goroutine/count", time=int(START + 60 * minute) * 10**9)
    return profile.sample(["wait"], count)


def drag(page, start, end):
    bars = page.find(".chart-bars")
    page.mouse_at(bars, start, 20).click_and_hold().move_by_offset(
        (end - start) * bars.size["width"], 0).release().perform()
    return page.settle()


def shift_drag(page, start, end):
    ActionChains(page.driver, 0).key_down(Keys.SHIFT).perform()
    drag(page, start, end)
    ActionChains(page.driver, 0).key_up(Keys.SHIFT).perform()
    return page


def test_choosing_labels_and_ranges(collect, served):
    for host, factor in [("a", 1), ('b"', 100)]:
        collect(host, [work(minute, factor * (minute + 1)) for minute in range(10)])
    page = served("-store=store.db", "store:cpu")
    assert page.text(".total") == "55.55s total"
    assert [tick[-1] for tick in page.texts(".chart-axis span")] == list("02468")
    page.choose("[name=store-type]", "samples").choose("[name=store-instance]", 'b"')
    assert page.hover(2, 0.5).startswith("work cum 5,500 100%")

    assert drag(page, 0.999, 0.7).text(".total") == "2,700 total"
    page.mouse_at(page.find(".chart-bars"), 0.001, 20).perform()
    assert page.text(".chart-reading").endswith(": 100 in 1 profile")
    page.click(".baserange [type=radio]").reload()
    assert drag(page, 0.001, 0.3).text(".sides").endswith("2,700 +2,100 (+350.00%)")
    assert page.reload().hover(2, 0.5).startswith("work cum 600 → 2,700")
    page.click("[aria-label='Clear Compare with']").type("[name=range]", "..1700000500")
    assert page.text(".total") == "300 total"
    assert "range" in page.type("[name=range]", "soon").text(".notice")

    page = served("-store=store.db", "-diff_base=store:samples@..1700000460",
                  "store:samples@1700000460..1700000520")
    assert page.text(".sides").endswith("202 +101 (+100%)")
    assert page.choose("[name=store-instance]", "a").text(".sides").endswith("2 +1 (+100%)")
    assert page.click(".window-links a", "Zoom in").text(".chart-reading").endswith("bar is 2")


def test_snapshots_are_the_latest_or_an_average(collect, served):
    collect("a", [goroutines(minute, count) for minute, count in enumerate([10, 20, 60])])
    collect("b", [goroutines(minute + 0.5, 5) for minute in range(3)])
    page = served("-store=store.db", "store:goroutine")
    assert page.text(".total") == "65 total" and "latest of 2" in page.text(".coverage")
    assert page.text(".chart-reading") == "Averages over time; the highest bar is 65"
    assert page.type("[name=range]", f"{START}..{START + 180}").text(".total") == "35 total"
    assert "average of 6 snapshots" in page.text(".coverage")
    assert page.click("[aria-label='Clear Show']").text(".total") == "65 total"
    page.type("[name=range]", "..30")
    assert "no profiles match" in page.text(".notice") and page.text(".total") == ""


def test_a_page_keeps_its_profiles_while_the_store_is_written(collect, served):
    collect("a", [work(0, 10)])
    page = served("-store=store.db", "store:samples")
    first_tab, link = page.driver.current_window_handle, page.driver.current_url
    # Like any CPU profile, these arrive after the time that they bear.
    collect("a", [work(1, 20)])
    collect("b", [work(0, 40)])
    page.driver.switch_to.new_window("tab")
    assert page.open(link).text(".total") == "10 total"
    assert page.open(link.partition("?")[0]).text(".total") == "70 total"
    page.driver.close()
    page.driver.switch_to.window(first_tab)
    assert page.view("Table").rows()[0].startswith("10 100% 10 100% work")
    assert page.text(".chart-reading").endswith("bar is 10")
    page.driver.refresh()
    assert page.settle().text(".total") == "70 total"


def test_ranges_of_unequal_length_show_no_change(collect, served):
    collect("a", [work(minute, 100) for minute in range(11)])
    page = served("-store=store.db", f"-diff_base=store:samples@..{START + 300}",
                  f"store:samples@{START + 300}..")
    assert page.texts(".side b") == ["500", "500"] and not page.texts(".warning")
    before, after = page.texts(".coverage")
    assert "profiled for 5m0s" in before and "profiled for 6m0s" in after


def test_a_base_keeps_its_instance_and_can_be_normalized(collect, served):
    collect("a", [work(minute, 1) for minute in range(10)])
    collect("b", [work(minute, 3) for minute in range(10)])
    page = served("-store=store.db", '-diff_base=store:samples{instance="a"}',
                  'store:samples{instance="b"}')
    assert shift_drag(page, 0.001, 0.3).texts(".side b") == ["3", "9"]
    assert 'instance="a"' in page.texts(".side-name")[0]
    assert page.click("[name=store-normalize]").texts(".side b") == ["3", "3"]
    assert served("-store=store.db", "-normalize", "store:samples").text(".total") == "40 total"


def test_clearing_the_base_ends_the_diff(collect, served):
    collect("a", [work(minute, 1) for minute in range(10)])
    page = served("-store=store.db", "store:samples",
                  at=f"/ui/top?baserange=..{START + 60}&drag=baserange&by=flatbefore")
    page.click("[aria-label='Clear Compare with']")
    assert "before" not in page.driver.current_url
    assert drag(page, 0.999, 0.7).text(".total") == "3 total" and not page.texts(".sides")


def test_a_bad_window_leaves_the_chart(collect, served):
    collect("a", [work(minute, 1) for minute in range(3)])
    page = served("-store=store.db", "store:samples", at="/ui/top?window=soon")
    assert page.text(".chart-reading").startswith("window: expected FROM..UNTIL")
    assert page.texts(".chart-bars i")
    assert page.click(".window-links a", "Zoom out").text(".chart-reading").startswith("Totals")


def test_all_times_are_in_the_readers_zone(collect, served, driver):
    collect("a", [work(minute, 1) for minute in range(3)])
    driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Kolkata"})
    try:
        page = served("-store=store.db", f"-diff_base=store:samples@..{START + 60}",
                      f"store:samples@{START + 60}..")
        assert page.texts(".side-name")[0] == "..2023-11-15T03:51:00+05:30"
        assert "03:50" in page.texts(".chart-axis span")[0]
    finally:
        driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": ""})


def test_the_panel_has_the_stored_labels(collect, served):
    collect("a", [work(0, 1)])
    collect("b", [work(0, 3)])
    page = served("-store=store.db", "store:samples")
    assert page.texts("[data-key=instance] .label-value") == ["b 75.00%", "a 25.00%"]
    assert page.click(".label-value", "b").text(".total").startswith("3 ")
