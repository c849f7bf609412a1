"""The script inside the picture that -flamegraph draws."""
from profiles import Profile
from selenium.webdriver import ActionChains, Keys

SHOWN = """return [...document.querySelectorAll('#boxes g:not(.hidden)')].map(
    (box) => [box.children[2].textContent, Number(box.children[1].getAttribute('width'))])"""


def test_zoom_search_and_reset(page, stacktop, tmp_path):
    profile = Profile().sample(["main.(*T).Put", "walk", "walk", "main"], 20)
    profile.sample(["walk", "main"], 5).sample(["idle", "main"], 75)
    stacktop("-flamegraph", "-output=flame.svg", profile.save(tmp_path / "cpu.pb.gz"))
    driver = page.driver
    driver.get((tmp_path / "flame.svg").as_uri())
    whole = [["all", 1180], ["main", 1180], ["idle", 885], ["walk", 295], ["walk", 236],
             ["main.(*T).Put", 236]]
    assert page.script(SHOWN) == whole

    driver.find_elements("css selector", "#boxes g")[3].click()
    assert page.script(SHOWN) == [["all", 1180], ["main", 1180], ["walk", 1180], ["walk", 944],
                                  ["main.(*T).Put", 944]]

    for text, share in ("^wa", "25.00%"), ("main.(*T).Put", "20.00%"):
        driver.find_element("id", "search").click()
        driver.switch_to.alert.send_keys(text)
        driver.switch_to.alert.accept()
        assert share in driver.find_element("id", "found").text

    ActionChains(driver).send_keys(Keys.ESCAPE).perform()
    assert page.script(SHOWN) == whole


def test_the_first_questions_are_asked_early_and_once(served, shop):
    assert sorted(served(shop).script("""
        return performance.getEntriesByType('resource').filter(({name}) => name.includes('/api/'))
            .map(({name, initiatorType}) => [name.split('/').at(-1), initiatorType]);
        """)) == [["summary?", "link"], ["tree?", "link"]]
