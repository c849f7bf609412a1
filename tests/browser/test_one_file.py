"""What is particular to the one-file report."""
import random

import web_profiles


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
