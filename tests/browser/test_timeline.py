"""The Timeline, and the time ranges that it sets for the other views."""
import json
import random
import re
import urllib.parse

import pytest
import web_profiles
from browser import Keys
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from web_profiles import MS

ROW = 20
LANES = ["worker-1 (tid 11) 400ms", "worker-2 (tid 12) 400ms", "cc1 b.c (pid 20) 300ms"]


@pytest.fixture
def spike(tmp_path):
    return web_profiles.spike(tmp_path / "spike.pb.gz")


def parameter(page, name):
    url = urllib.parse.urlsplit(page.driver.current_url)
    return urllib.parse.parse_qs(url.query or url.fragment).get(name, [""])[0]


def at(page, part, row, across):
    return page.mouse_at(page.find(f".{part} canvas"), across, (row + 0.5) * ROW)


def hover(page, part, row, across):
    at(page, part, row, across).perform()
    return page.text(".tooltip > :not(.hint)")


def drag(page, start, end, key=None):
    """Across the first lane, between shares of its width."""
    distance = round((end - start) * page.find(".lanes canvas").size["width"])
    actions = at(page, "lanes", 0, start)
    (actions.key_down(key) if key else actions).click_and_hold().move_by_offset(distance, 0)
    (actions.release().key_up(key) if key else actions.release()).perform()
    return page.settle()


def milliseconds(text):
    """The ends of a range, to the nearest 10 ms: the mouse moves by whole pixels."""
    return [end and round(float(end[:-1]) * 100) * 10 for end in text.split("..")]


def colours(page, row, *shares):
    """The legend's name for the colour at the foot of a lane."""
    return page.script("""
        const canvas = document.querySelector('.lanes canvas');
        const keys = [...document.querySelectorAll('.footer .swatch')];
        return arguments[1].map((across) => {
            const copy = new OffscreenCanvas(1, 1).getContext('2d');
            copy.drawImage(canvas, -Math.round(across * canvas.width), -arguments[0]);
            const colour = `rgb(${copy.getImageData(0, 0, 1, 1).data.slice(0, 3).join(', ')})`;
            return keys.find((key) => getComputedStyle(key).backgroundColor === colour)
                ?.classList[1] ?? '';
        });""", (row + 1) * ROW - 3, shares)


def wait_for_window(page, expected):
    page.wait(lambda: milliseconds(parameter(page, "tz")) == expected)
    return page.settle()


def test_lanes_and_calls(either, spike):
    page = either(spike).view("Timeline")
    assert page.texts(".lane") == LANES
    for _ in ("light", "dark"):
        assert colours(page, 0, 0.1, 0.4, 0.7, 0.9) == ["running", "waiting", "running", "idle"]
        assert colours(page, 2, 0.4, 0.6, 0.95) == ["", "running", ""]
        page.press("t")
    assert re.fullmatch(
        r"worker-1 \(tid 11\) in all running 400ms 40.00% waiting 600ms 60.00% of that, idle 200ms "
        r"20.00% At 0.[34]\d*s: blocked · holder worker-2 lock handle main",
        hover(page, "lanes", 0, 0.4))
    assert hover(page, "calls", 1, 0.1).startswith(
        "handle 800ms from 0s to 0.8s running 400ms 50.00% waiting 400ms 50.00% At")
    assert hover(page, "calls", 2, 0.9) == ""

    page.click(".lane", "worker-2").reload()
    assert hover(page, "calls", 2, 0.4).startswith("reload 400ms from 0.2s to 0.6s At")
    assert page.click(".segments a", "Pools").texts(".lane") == [
        "worker-* (pid 10) 2 800ms", LANES[2]]
    page.choose(".about-thread select", "worker-1 (tid 11)")
    assert hover(page, "calls", 2, 0.4).startswith("lock 400ms")
    assert page.click(".segments a", "Processes").texts(".lane")[0] == "shop (pid 10) 2 800ms"
    assert page.type(".timeline input", "B.c").texts(".lane") == [LANES[2]]


def test_a_search_marks_all_time_and_orders_lanes(either, spike):
    page = drag(either(spike).view("Timeline"), 0.7, 0.95)
    assert page.search("reload") == "no match"
    assert colours(page, 1, 0.1, 0.4) == ["", "found"] and colours(page, 0, 0.1, 0.4) == ["", ""]
    page.click(".chip .remove").click(".segments a", "Busiest")
    assert page.texts(".lane")[:2] == ["worker-2 (tid 12) 400ms", "worker-1 (tid 11) 0"]


def test_a_drag_sets_the_range_of_every_view(either, stacktop, spike):
    page = drag(either(spike).view("Timeline"), 0.55, 0.25)
    dragged = parameter(page, "tr")
    assert milliseconds(dragged) == [250, 550]
    assert page.texts(".chip") == [f"time_range {dragged} ×"]
    assert len(page.texts(".lane")) == 3 and page.texts(".lane")[0] == "worker-1 (tid 11) 0"
    top = stacktop("-top", f"-time_range={dragged}", spike).out
    flat, share = re.search(r"(\S+) +(\S+%) .* reload", top).groups()
    assert f"{flat} {share} {flat} {share} reload" in page.view("Table").reload().rows()

    # One edge moves, and an end that cuts nothing off is left out.
    assert milliseconds(parameter(drag(page.view("Timeline"), 0.55, 1.005), "tr")) == [250, ""]
    assert parameter(page.back(), "tr") == dragged
    assert page.click(".chip .remove").text(".total") == "2.30s total in 1s"
    assert parameter(page.back(), "tr") == dragged and page.texts(".plot .band.range") != []


def test_the_keyboard_zooms_and_picks_a_call(either, spike):
    page = either(spike).view("Timeline")
    page.script("document.querySelector('.lanes').focus()")
    assert page.press(Keys.DOWN).text(".about-thread h2") == "worker-2 (tid 12)"
    wait_for_window(page.press("w"), [250, 750])
    wait_for_window(page.press("a", "a"), [50, 550])
    assert page.reload().texts(".ticks span")[0] in ("0.05s", "0.1s")
    assert page.press("r").texts(".chip") == ["time_range 0.05s..0.55s ×"]
    assert parameter(page.press(Keys.ESCAPE), "tz") == ""
    assert page.press(Keys.ESCAPE).texts(".chip") == []

    page.press(Keys.TAB, Keys.DOWN, Keys.DOWN, Keys.RIGHT)
    assert page.text(".tooltip").startswith("handle 400ms from 0.2s to 0.6s")
    assert page.press("r").text(".total") == "900ms total in 400ms"
    assert parameter(page.press("z"), "tz") == "0.18s..0.62s"
    assert parameter(page.back(), "tz") == ""


def test_the_mouse_zooms_and_pans(served, spike):
    page = served(spike, at="/ui/timeline")
    at(page, "calls", 2, 0.1).click().perform()
    assert parameter(page.settle(), "tz") == "..0.22s" and page.texts(".lane") == LANES[:2]
    wait_for_window(drag(page, 0.75, 0.25, Keys.ALT), [110, 330])
    ruler = ScrollOrigin(page.find(".ticks"), 0, 0)
    ActionChains(page.driver).scroll_from_origin(ruler, 0, 200).perform()
    page.wait(lambda: milliseconds(parameter(page, "tz"))[1] == 440)
    page.mouse_at(page.find(".whole-time"), 0.7, 10).click().perform()
    wait_for_window(page, [480, 920])
    at(page, "calls", 2, 0.5).context_click().perform()
    assert page.menu("Set the range").texts(".chip") == ["time_range 0.6s..0.8s ×"]
    assert page.click(".about-thread a").text(".total") == "200ms (33.33%) of 600ms total in 200ms"


def test_a_base_range_makes_a_diff(served, spike):
    page = served("-time_range=0.2s..0.6s", spike, at="/ui/timeline")
    assert page.texts(".lane")[2] == "cc1 b.c (pid 20) 100ms"
    assert milliseconds(parameter(drag(page, 0.001, 0.1, Keys.SHIFT), "btr"))[1] == 100
    page.type("[name=base_time_range]", "..0.2s")
    assert page.text(".sides") == (
        "Diff before 0.000s..0.200s 400ms → after 0.200s..0.600s 900ms +500ms (+125.00%)")
    assert "add -normalize" in page.text(".warnings")
    assert "normalized" in page.click("[name=normalize-ranges]").text(".sides")
    assert page.texts(".warnings") == [] and page.texts(".lane")[2] == "cc1 b.c (pid 20) 100ms"
    assert page.back().click(".chips a", "Remove all").text(".total") == "2.30s total in 1s"

    page.type("[name=time_range]", "2026-01-01T00:00:00.5Z..")
    assert page.text(".plot .band.range") == "500ms"
    assert "neither an offset" in page.type("[name=time_range]", "soon..").text(".notice")


def test_a_range_without_samples_leaves_the_timeline(either, spike):
    page = either(spike)
    url = page.view("Timeline").driver.current_url
    page.open(url + ("&" if "#" in url else "?") + "tr=5s..6s")
    assert len(page.texts(".lane")) == 3
    assert page.view("Table").text(".notice") == "No samples The time range has none."


def test_a_profile_without_times_says_so(either, shop):
    page = either(shop).view("Timeline")
    assert page.text(".notice h2") == "This profile has no times"
    assert page.texts("[name=time_range]") == []


def test_a_file_of_a_diff_zooms_on_a_drag(saved, spike):
    page = drag(saved(f"-diff_base={spike}", spike).view("Timeline"), 0.3, 0.5)
    assert milliseconds(parameter(page, "tz")) == [290, 510] and page.texts(".chip") == []


def test_many_threads_come_as_pools_and_scroll(served, tmp_path):
    stays = [("main work", {"thread": f"w-{n}", "pid": 1, "tid": 2 + n}, n * MS, (n + 50) * MS)
             for n in range(1000)]
    page = served(web_profiles.timed(tmp_path / "many.pb.gz", stays), at="/ui/timeline")
    assert page.texts(".lane") == ["w-* 1000 50s"]
    page.click(".segments a", "Threads").click(".lane").press(Keys.END)
    assert page.texts(".lane")[-1] == "w-999 (tid 1001) 50ms" and len(page.texts(".lane")) < 50
    page.set_screen(390, 700)
    page.wait(lambda: page.script("""
        return document.querySelector('.calls canvas').getBoundingClientRect().right <= 390"""))
    assert page.script("return document.documentElement.scrollWidth") == 390


def random_recording(path, rng):
    """With recursion, inlined calls, gaps, and windows in which times were coarsened."""
    stays = []
    for tid in (1, 2, 3):
        now = 0
        for _ in range(40):
            length = rng.randrange(MS, 10 * MS)
            shares = rng.choice([[1], [1], [0], [0.3, 0.5], [0.2, 0.3, 0.4]])
            for share in filter(None, shares):
                stack = tuple(tuple((name, "", 0) for name in rng.choices("abcd", k=k))
                              for k in rng.choices([1, 1, 2], k=rng.randint(0, 3)))
                labels = {"tid": tid, "state": rng.choice(["running", "blocked"])}
                stays.append((stack, labels, now, now + length, int(length * share)))
            now += length
    return web_profiles.timed(path, stays)


@pytest.mark.parametrize("seed, filters", enumerate([
    [], ["-focus=a", "-hide=b"], ["-tagfocus=tid=2", "-relative_percentages", "-sample_index=0"]]))
def test_a_range_in_the_file_has_the_numbers_of_time_range(saved, tmp_path, seed, filters):
    rng = random.Random(seed)
    recording = random_recording(tmp_path / "in.pb.gz", rng)
    ends = sorted(f"0.{rng.randrange(10**7, 19 * 10**7):09}s" for _ in range(2))
    ranges = ["..".join(ends), f"..{ends[0]}", f"{ends[1]}.."]

    def contents(page, *texts):
        return page.driver.execute_async_script("""
            const [texts, done] = arguments;
            const flat = ({func, value, self, start, isInlined, children}) =>
                [func?.name, value, self.value, start, isInlined, children.map(flat)];
            import('ui/data/file.js').then(async ({openFileBackend}) => {
                const file = await openFileBackend(), all = [];
                for (const text of texts) {
                    history.replaceState(null, '', `#tr=${text}`);
                    const {total, shown, duration, labels} = await file.summary();
                    all.push([total, shown, duration,
                        labels.map(({key, values}) => [key, values.map((v) => [v.text, v.value])]),
                        (await file.table()).rows.map((row) =>
                            [row.func.name, row.flat.value, row.cum.value]).sort(),
                        flat((await file.tree({isInverted: false, zoom: ''})).root),
                        flat((await file.tree({isInverted: true, zoom: ''})).root),
                        (await file.search('c|d')).total]);
                }
                done(all);
            });""", texts)

    expected = [contents(saved(*filters, f"-time_range={text}", recording), "")[0]
                for text in ranges]
    assert all(total > 0 for total, *_ in expected)
    assert contents(saved(*filters, recording), *ranges) == expected


@pytest.mark.parametrize("seed", range(2))
def test_the_calls_are_those_of_perfetto(saved, stacktop, tmp_path, seed):
    recording = random_recording(tmp_path / "in.pb.gz", random.Random(seed))
    events = json.loads(stacktop("-perfetto", recording).out)["traceEvents"]
    expected = sorted([event["name"], round(event["ts"] * 1000), round(event["dur"] * 1000)]
                      for event in events if event["ph"] == "X")
    calls = saved(recording).driver.execute_async_script("""
        Promise.all([import('ui/data/file.js'), import('ui/timeline/calls.js')]).then(
            async ([{openFileBackend}, {Calls}]) => {
                const timeline = await (await openFileBackend()).timeline(), all = [];
                for (const calls of timeline.tracks.map((track) => new Calls(timeline, track)))
                    for (let depth = 0; depth < calls.depth; depth++)
                        for (let i = 0, call; (call = calls.get(depth, i)); i++)
                            all.push([call.func.name, call.from, call.until - call.from]);
                arguments[0](all);
            });""")
    assert len(calls) > 100 and sorted(calls) == expected


def test_the_lanes_follow_the_filters(served, spike):
    page = served(spike, at="/ui/timeline").click("[name=hide-idle]")
    assert colours(page, 0, 0.4, 0.9) == ["waiting", ""]
    assert hover(page.click("[name=blame]"), "calls", 3, 0.4).startswith("[held by worker-2] 400ms")


def test_a_files_sample_types_have_their_own_lanes_and_ranges(saved, tmp_path):
    (tmp_path / "script").write_text("".join(
        f"{name} {tid} [000] 10.{tenth}00000: {period} {event}:\n\t1234 {name}_work (/bin/app)\n\n"
        for tenth in range(1, 9) for name, tid, event, period
        in [("spinner", 7, "cycles", 1000), ("misser", 8, "cache-misses", 10)]))
    page = saved("script").view("Timeline")
    for event, thread, total in [("cycles", "spinner", "8,000"), ("cache-misses", "misser", "80")]:
        page.choose("[aria-label='Sample type']", event)
        assert [name.split()[0] for name in page.texts(".lane-name")] == [thread]
        assert page.text(".total").startswith(f"{total} total")
    rows = drag(page, 0.3, 1.005).view("Table").rows()
    assert len(rows) == 1 and "misser_work" in rows[0]
