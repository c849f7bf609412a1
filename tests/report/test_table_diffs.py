"""Pasted top tables beside other sources: in diffs, in sums, and in one text with stacks."""
import pytest
from profiles import Profile

OLD = "main;load;parse 300\nmain;load 100\nmain;save 70\n"
NEW = "main;load;parse 10\nmain;load 400\nmain;save 90\nmain;fresh 60\n"


@pytest.fixture
def save(stacktop):
    def save(name, text):
        (stacktop.folder / name).write_text(text)
        return name
    return save


@pytest.fixture
def table(stacktop):
    return lambda stacks, *flags: stacktop("-top", *flags, "-", stdin=stacks).out


def names(report):
    return {line.split()[-1] for line in report.splitlines() if line.startswith("  ")
            and "flat" not in line and "(cum)" not in line}


def without(text, *words):
    return "".join(line for line in text.splitlines(True) if not any(w in line for w in words))


CUTS = {
    "node count": (["-nodecount=2"], [], {"load", "save"}),
    "only a caller is lost": (["-nodecount=4"], [], {"load", "save", "fresh", "parse"}),
    "node fraction": (["-nodefraction=0.15"], [], {"load", "save", "main"}),
    "filter": (["-hide=main"], [], {"load", "save", "fresh", "parse"}),
    "no legend": (["-nodecount=2"], ["Showing top"], {"load", "save"}),
    "a row in the middle": ([], ["fresh"], {"load", "save", "parse", "main"}),
}


@pytest.mark.parametrize("cut", CUTS)
def test_what_a_cut_table_lacks_is_unknown(stacktop, save, table, cut):
    flags, lost, known = CUTS[cut]
    short = save("short", without(table(NEW, *flags), *lost))
    for whole in save("table", table(NEW)), save("stacks", NEW):
        for base, source in (short, whole), (whole, short):
            done = stacktop("-compare", "-cum", "-diff_base", base, source)
            assert names(done.out) | {"[unlisted]"} == known | {"[unlisted]"}
            assert "cut short" in done.err
            for flag in "-base", "-diff_base":
                done = stacktop("-top", flag, base, source)
                assert names(done.out) == set() and "cut short" in done.err


def test_rows_on_both_sides_are_judged(stacktop, save, table):
    sides = "-diff_base", save("old", table(OLD)), save("new", table(NEW, "-nodecount=2"))
    done = stacktop("-compare", "-fail_above=5", *sides, status=1)
    assert "gone" not in done.out and "load grew" in done.err and "parse" in done.err
    rows = stacktop("-csv", *sides).out.splitlines()[1:]
    assert [row.split(",")[:3] for row in rows] == [
        ["load", "300", "10"], ["[unlisted]", "-230", "-230"], ["save", "20", "20"]]


@pytest.mark.parametrize("flags", [[], ["-nodecount=20"]])
def test_growth_that_the_base_has_no_row_for_fails_the_gate(stacktop, save, table, flags):
    old = "".join(f"main;f{n} {300 - n}\n" for n in range(40)) + "main;rare 1\n"
    sides = save("old", table(old, *flags)), save("new", table(old + "main;hot 6000\n", *flags))
    done = stacktop("-compare", "-fail_above=5", "-diff_base", *sides, status=1)
    assert "[unlisted] grew" in done.err and "no row for: hot" in done.err


def test_whole_tables_show_what_is_new(stacktop, save, table):
    done = stacktop("-compare", "-diff_base", save("old", table(OLD)), save("new", table(NEW)))
    assert " new " in done.out and done.err == ""


def test_a_sum_shows_only_what_all_cut_tables_list(stacktop, save, table):
    short = save("short", table(NEW, "-nodecount=2"))
    assert stacktop("-top", short, short).err == ""
    done = stacktop("-top", short, save("old", table(OLD)))
    assert names(done.out) == {"load", "save", "[unlisted]"} and " 370 " in done.out


def test_a_table_and_stacks_diff_like_stacks(stacktop, save, table):
    base = "-diff_base", save("old", OLD)
    assert table(table(NEW), *base) == table(NEW, *base)
    assert stacktop("-top", "-normalize", *base, save("new", table(NEW))).err == ""


def test_a_table_takes_the_period_of_its_profile(stacktop, save, tmp_path):
    profile = Profile("contentions/count", "delay/nanoseconds", period=("contentions/count", 1))
    path = profile.sample(["lock", "main"], 3, 5_000_000).save(tmp_path / "mutex")
    pasted = save("table", stacktop("-top", path).out)
    assert "for 0, 0% of 5ms total" in stacktop("-top", "-diff_base", pasted, path).out
    assert "incompatible" in stacktop.fails("-top", "-diff_base", save("old", OLD), pasted)


def test_a_table_of_a_diff_says_that_its_total_changes(stacktop, save, table):
    pasted = table(NEW, "-diff_base", save("old", OLD))
    assert "add up to 142.56% of its total" in stacktop("-top", "-", stdin=pasted).err
    small = table(OLD.replace("70", "60"), "-diff_base", "old")
    assert (table(small), stacktop("-top", "-", stdin=small).err) == (small, "")


def test_folded_stacks_win_over_a_table(stacktop, table):
    pasted = "(pprof) top 10\n" + table(NEW, "-nodecount=3")
    for text in OLD + pasted, pasted + OLD:
        done = stacktop("-top", "-", stdin=text)
        assert done.out == table(OLD) and "also holds a top table" in done.err
    assert table("It is slow; see run 7\n" + pasted) == table(pasted)
