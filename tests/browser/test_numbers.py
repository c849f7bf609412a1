"""The table, means and diffs."""
import profiles
import web_profiles
from web_profiles import PUT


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


def test_diff(either, shop, tmp_path):
    after = web_profiles.shop(tmp_path / "after.pb.gz", encode=510, cache=290, collect=0)
    page = either(f"-diff_base={shop}", after)
    assert page.text(".sides") == "Diff before shop.pb.gz 10s → after after.pb.gz 12s +2s (+20.00%)"
    assert "shrank grew" in page.text(".footer")
    assert page.search("Encode|gc") == "8s → 7.10s in 2 functions"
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
