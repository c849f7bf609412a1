"""-tui, in tmux."""
import os
import random
import re
import signal
import subprocess

import pytest
from profiles import Profile
from tmux import Tmux

SOURCE = "int parse(void)\n{\n\tread_input();\n\tspin();\n}\n"

DEADLOCK = """\
Full thread dump OpenJDK 64-Bit Server VM (17 mixed mode):
""" + "".join(f'''
"{name}" #1{own} prio=5 os_prio=0 tid=0x{own} nid=0x1{own} waiting for monitor entry  [0x0]
   java.lang.Thread.State: BLOCKED (on object monitor)
\tat shop.Shop.{name}(Shop.java:1{own})
\t- waiting to lock <0x000000000000000{other}> (a java.lang.Object)
\t- locked <0x000000000000000{own}> (a java.lang.Object)
''' for name, own, other in [("buy", 1, 2), ("sell", 2, 1)]) + "\n"

PHASES = """
def first_phase():
    print(flush=True)
    input()
def second_phase():
    input()
first_phase()
second_phase()
"""


def shop(parsing=50):
    profile = Profile("calls/count", "work/count")
    parse = [[("parse", "parse.c", line)] for line in (3, 4)]
    profile.sample(["read", parse[0], "main"], 1, 10, labels={"thread": "reader"})
    profile.sample([parse[1], "main"], 2, parsing, labels={"thread": "reader"})
    profile.sample(["read", "draw", "main"], 3, 25, labels={"thread": "a,b=c"})
    return profile.sample(["sleep", "main"], 4, 15, labels={"thread": "timer", "idle": "true"})


@pytest.fixture
def tui(stacktop, tmp_path):
    shop().save(tmp_path / "p")
    (tmp_path / "parse.c").write_text(SOURCE)
    with Tmux(stacktop, "-tui", "p") as screen:
        screen.expect("work 100 ", "sleep")
        yield screen
        screen.leave()


def test_flame_graph_is_to_scale_and_zooms(tui):
    tui.expect("^▏parse {42}▏draw {15}▏sleep")
    tui.press("Down", "Down", "Right").expect(r"25 \(25.00%\)  draw")
    tui.press("Enter").expect("all › main › draw", "^▏read", without="parse")
    tui.press("BSpace").expect("all › main$", "parse")
    tui.press("Escape").expect("^▏all", without="›")
    tui.press("i", "Down", "Right").expect("inverted", r"35 \(35.00%\)  read")


def test_table_has_the_numbers_of_top(tui, stacktop):
    top = re.findall(r"^ +(\d+) +\S+% +\S+% +(\d+) +\S+% +(\w+)$", stacktop("-top", "p").out, re.M)
    screen = tui.press("2").expect("flat", *(rf"% +{name}$" for _, _, name in top))
    rows = re.findall(r"^ +(\d+) +\S*? +(\d+) +\S+% +(\w+)$", screen, re.M)
    assert sorted(rows) == sorted(top) and len(rows) == 5 and rows[0][2] == "parse"
    tui.press("Right").expect(r"cum▾.*\n.* main$")


def test_tree_folds(tui):
    tui.press("3").expect(r"60 +60.00% +50 +▾ parse\n +10 +10.00% +10 +read")
    tui.press("Down", "Down", "Left").expect(r"▸ parse\n.*draw")
    tui.press("Right").expect(r"▾ parse\n.*read")


def test_search(tui):
    tui.press("/", "rea", "Enter").expect(r"/rea 35 \(35.00%\)")
    tui.press("n").expect(r"10 \(10.00%\), self 10  read")
    tui.press("2").expect("flat", "read$", without="parse$")
    tui.press("/", "(", "Enter").expect("no match")
    tui.press("Escape").expect("parse$", without="no match")


def test_calls_and_source(tui):
    tui.press("2", "Down", "Enter").expect(r"10.00%.*← parse\n.*25.00%.*← draw\n.*35.00%.* read")
    tui.press("Up", "Up", "Enter").expect(r"← main\n.*parse\n +50 .*itself\n +10 .*→ read")
    tui.press("5").expect(r"^ +10 .* 3     read_input", r"^ +50 +50 .* 4     spin")
    tui.press("4", "BSpace").expect("← draw")


def test_sample_types_labels_and_options(tui):
    tui.press("s").expect("calls 10 ")
    tui.press("s", "I").expect("work 85 of 100", "tagignore=idle=true", without="sleep")
    tui.press("I", "f").expect("work 100 ", r"25.00%.*a,b=c")
    tui.press("End", "Up", "Enter").expect("work 25 of 100")
    tui.press("u", "f", "2", "m", "i").expect("work 40 of 100", r"ignore=\^parse\$")
    tui.press(":", "focus=(", "Enter").expect("invalid regex", "work 40 of 100")
    tui.press(":", "foc", "Tab", "nothing", "Enter").expect("focus=nothing", "work 0 of", "match")


def test_diff(stacktop, tmp_path):
    shop().save(tmp_path / "old")
    shop(parsing=80).save(tmp_path / "new")
    with Tmux(stacktop, "-tui", "-diff_base=old", "new") as screen:
        screen.expect(r"work \+30 \(100 → 130\)")
        screen.press("Down", "Down").expect(r"\+30 \(60 → 90\), self \+30  parse")
        screen.press("2").expect(r"\+30 +\+30.00% +\+30 +\+30.00%  parse")
        screen.press("6").expect(r"1 changed stack", r"\+30 \(50 → 80\) parse")
        screen.leave()


def test_thin_frames_can_be_found_and_reached(stacktop, tmp_path):
    thin = "".join(f"main;f{i:03} 1\n" for i in range(100))
    (tmp_path / "p").write_text("main;wide 900\n" + thin)
    with Tmux(stacktop, "-tui", "p") as screen:
        screen.press("/", "f050", "Enter", "n").expect("▾░", "in 100 thin frames")
        screen.press("Enter").expect("without its 1 widest", "f000")
        screen.leave()


def test_stacks_lead_from_a_deadlock_to_its_line_and_back(stacktop, tmp_path):
    (tmp_path / "dump").write_text(DEADLOCK)
    (tmp_path / "Shop.java").write_text("".join(f"line {i}\n" for i in range(1, 20)))
    with Tmux(stacktop, "-tui", "dump") as screen:
        screen.expect(r"2 distinct stacks.*\n Deadlock of 2 threads:\n   buy .* held by sell",
                      "› shop.Shop.buy")
        screen.press("Down", "Down", "Down", "Enter").expect(r"^ +1 +1 .* 12 line 12")
        screen.press("BSpace").expect("Deadlock of 2")
        screen.press("End", "Left").expect("50.00%.*shop.Shop.sell", without="›")
        screen.leave()


def test_blame(stacktop, tmp_path):
    (tmp_path / "dump").write_text(DEADLOCK)
    with Tmux(stacktop, "-tui", "dump") as screen:
        screen.press("1").expect("^▏shop.Shop.buy +▏shop.Shop.sell", without="held by")
        screen.press("b").expect("thread 2 ", r"^▏\[held by sell\] .*\n▏shop.Shop.sell")
        screen.press("b").expect("^▏shop.Shop.buy", without="held by")
        screen.leave()


def test_a_stored_warning_gives_up_its_row_once_it_is_read(stacktop, tmp_path):
    profile = shop()
    profile.set_text(13, "Warning: /opt/lib/libshop.so: it was odd")
    profile.save(tmp_path / "p")
    with Tmux(stacktop, "-tui", "p") as screen:
        screen.expect("^ libshop.so: it was odd +! shows it$")
        screen.press("!").expect("/opt/lib/libshop.so: it was odd", "Type: work")
        screen.press("Escape").expect("▏parse", without="odd")
        screen.press(":", "focus=nothing", "Enter").expect("matched no samples")
        screen.leave()


def test_a_range_of_the_timeline_applies_to_other_views(stacktop, tmp_path):
    (tmp_path / "p").write_text("""{"$schema": "https://www.speedscope.app/file-format-schema.json",
        "shared": {"frames": [{"name": "load"}, {"name": "serve"}]}, "profiles": [
        {"type": "evented", "name": "main", "unit": "seconds", "startValue": 0, "endValue": 59,
         "events": [{"type": "O", "frame": 0, "at": 0}, {"type": "C", "frame": 0, "at": 20},
                    {"type": "O", "frame": 1, "at": 20}, {"type": "C", "frame": 1, "at": 59}]}]}""")
    with Tmux(stacktop, "-tui", "p") as screen:
        screen.press("7").expect("threads +▇{59}", "▏load {15}▏serve",
                                 r"0\.0+s\.\.20\.0+s mostly in load")
        screen.press(">", ">", "v", ">", "Enter").expect(r"time_range=16\.0+s\.\.25\.0+s")
        screen.press("2").expect(r" 5s .* serve\n +4s .* load")
        screen.press("Escape").expect(r" 39s .* serve")
        screen.leave()


def test_a_profile_without_times_says_so(tui):
    tui.press("7").expect("has no times")


def test_resize(tui):
    for columns, rows, expected in (200, 50, "^▏parse {114}▏draw"), (10, 3, "Too small"):
        tui.run("resize-window", "-x", columns, "-y", rows)
        tui.expect(expected)
    tui.run("resize-window", "-x", 80, "-y", 24)
    tui.expect("^▏parse {42}▏draw")


def test_names_stay_text(stacktop, tmp_path):
    profile = Profile().sample(["解析する", "main"], 2).sample([b"a\x1b[2J\xff", "main"], 1)
    profile.sample(["e\u0301\u202e", "main"], 1).save(tmp_path / "p")
    with Tmux(stacktop, "-tui", "p") as screen:
        screen.expect(r"^▏解析する {31}▏a\\x1b\[2J\\xff {7}▏e" + "\u0301" + r"\\u202e")
        screen.leave()
    with Tmux(stacktop, "-tui", "p", env={"LANG": "C"}) as screen:
        assert screen.expect(r"^\|\\u89e3\\u6790").isascii()
        screen.leave()


@pytest.mark.parametrize("env, has_colour", [({}, True), ({"NO_COLOR": "1"}, False)])
def test_no_color(stacktop, tmp_path, env, has_colour):
    shop().save(tmp_path / "p")
    with Tmux(stacktop, "-tui", "-", env=env, before="cat p |") as screen:
        screen.expect("▏parse" if has_colour else r"\[parse +\]\[draw")
        codes = screen.run("capture-pane", "-p", "-e")
        assert bool(re.search(r"\x1b\[(\d+;)*[34][0-8][;m]", codes)) == has_colour
        screen.leave()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGABRT])
def test_the_terminal_is_restored(stacktop, tmp_path, ending):
    shop().save(tmp_path / "p")
    with Tmux(stacktop, "-tui", "p", before="ulimit -c 0;") as screen:
        screen.expect("parse")
        os.kill(screen.pid(), ending)
        screen.expect("^before$", f"^left with {128 + ending}$", without="parse")
        assert screen.run("display", "-p", "#{alternate_on} #{cursor_flag}") == "0 1\n"


def test_any_keys_in_any_order(stacktop, fixtures):
    keys = [*"1234567sSiIbufmnNv<>[]pB-!?/:ch", "Tab", "Space", "Escape", "BSpace", "End", "NPage"]
    keys += ["Enter", "Up", "Down", "Down", "Left", "Right"] * 3
    with Tmux(stacktop, "-tui", fixtures.parent.parent / "examples/wordcount.pb.gz") as screen:
        screen.expect("keys")
        chance = random.Random(1)
        for _ in range(100):
            screen.press(*chance.choices(keys, k=6))
        screen.press("x", "Enter").leave()


def test_it_needs_a_terminal_and_no_report(stacktop):
    assert "-tui needs a terminal" in stacktop.fails("-tui", "p")
    assert "-top and -tui conflict" in stacktop.fails("-tui", "-top", "p")


def test_live_view_follows_pauses_saves_and_outlasts_the_process(stacktop):
    with subprocess.Popen(["/usr/bin/python3", "-c", PHASES], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdout.readline()
        with Tmux(stacktop, "-tui", "-seconds=1", f"pid:{process.pid}", size=(200, 50)) as screen:
            screen.expect("● live", "first_phase")
            screen.press("Space").expect("paused")
            process.stdin.write(b"\n")
            notice = r"Saved profile in (\S+\.pb\.gz)"
            saved = re.search(notice, screen.press("w").expect(notice))[1]
            top = stacktop("-top", saved).out
            assert "first_phase" in top and "second_phase" not in top
            screen.press("7", "v", ">", "Enter", "1").expect("time_range", "▏all")
            screen.press("Space").expect("● live", "second_phase", without="first_phase|time_range")
            process.stdin.write(b"\n")
            screen.expect("ended", "second_phase")
            screen.leave()


def test_live_view_of_no_process(stacktop):
    with Tmux(stacktop, "-tui", "pid:nothing") as screen:
        screen.expect("stacktop: pid:nothing: ", "^left with 2$")
