#!/usr/bin/env python3
"""Times the web interface in headless Chromium, and -html: on a large profile beside the released
build, and the Timeline of 1,000 threads over ten minutes.

usage: bench/web.py [PROFILE]
"""
import contextlib
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from lib import long_recording, measure, programs, workloads
from lib.chromium import DRAWN, Chromium
from lib.measure import Command, duration

Figures = dict[str, float]

ROUNDS = 7
MEGABYTE = 1 << 20
MIN_SPEED_UP = 1.7  # Of the first flame graph.
MEGABYTES = {"transferred": 5, "server's peak": 200, "its size": 5}
SECONDS = {"first view": 1.0, "-html": 2, "opening it": 1.0}
TIMELINE_LIMITS = {"transferred": 10, "its size": 10, "first view": 2.0, "opening it": 2.0}
ACTION_SECONDS = 0.3

TRANSFERRED = "return performance.getEntries().reduce((sum, e) => sum + (e.transferSize ?? 0), 0)"

FILTER = """
    const field = document.querySelector('[name={}]');
    field.value = '{}';
    field.dispatchEvent(new Event('change'));"""
ACTIONS = {
    "zoom": """
        const flame = document.querySelector('.flame'), {x, y} = flame.getBoundingClientRect();
        flame.dispatchEvent(new MouseEvent('click', {clientX: x + 2, clientY: y + 70}));""",
    "search": """
        const field = document.querySelector('.search input');
        field.value = 'run.*e';
        field.dispatchEvent(new KeyboardEvent('keydown', {key: 'Enter'}));""",
    "focus": FILTER.format("focus", "e.*e"),
    "hide": FILTER.format("hide", "runtime"),  # It rewrites every stack.
}

KEY = """
    const press = new KeyboardEvent('keydown', {{key: '{}', bubbles: true}});
    document.querySelector('.lanes').dispatchEvent(press);"""
LINK = "[...document.querySelectorAll('a')].find((a) => a.textContent === '{}').click();"
TIMELINE_ACTIONS = {
    "zoom, by pool": KEY.format("w"),
    "a lane each": LINK.format("Threads"),
    "pan": KEY.format("d"),
    "the last lane": KEY.format("End"),
    "search": ACTIONS["search"],
    "set the range": KEY.format("r"),
    "its flame graph": LINK.format("Flame graph"),
}
# A zoom notes itself in the URL a little later, which is no part of the next action.
REST = "await new Promise((wake) => setTimeout(wake, 200));"


@contextlib.contextmanager
def serving(stacktop: str, profile: Path) -> Iterator[tuple[str, int]]:
    """Gives the URL and the process id."""
    with subprocess.Popen([stacktop, "-http=:", "-no_browser", profile], text=True,
                          stderr=subprocess.PIPE) as server:
        try:
            yield next(line.split()[-1] for line in server.stderr or []
                       if line.startswith("Serving")), server.pid
        finally:
            server.terminate()


def time_actions(chromium: Chromium, actions: dict[str, str]) -> Figures:
    figures = {}
    for name, script in actions.items():
        chromium.run(REST + DRAWN)
        start = time.perf_counter()
        chromium.run(script + DRAWN)
        figures[name] = time.perf_counter() - start
    return figures


def serve_once(chromium: Chromium, stacktop: str, profile: Path, view: str,
               actions: dict[str, str]) -> Figures:
    """From starting stacktop, with a browser that is open already."""
    chromium.call("Page.navigate", url="about:blank")
    chromium.run(REST)
    start = time.perf_counter()
    with serving(stacktop, profile) as (url, pid):
        chromium.open(url + view)
        figures = {"first view": time.perf_counter() - start,
                   "transferred": chromium.run(TRANSFERRED) / MEGABYTE}
        figures |= time_actions(chromium, actions)
        status = Path(f"/proc/{pid}/status").read_text()
        return figures | {"server's peak": int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024}


def save_once(chromium: Chromium, stacktop: str, profile: Path, view: str,
              actions: dict[str, str]) -> Figures:
    with tempfile.NamedTemporaryFile(suffix=".html") as file:
        report = Path(file.name)
        figures = {"-html": measure.run(Command([stacktop, "-html", profile], report)).wall,
                   "its size": report.stat().st_size / MEGABYTE}
        start = time.perf_counter()
        chromium.open(f"{report.as_uri()}#view={view}")
        figures["opening it"] = time.perf_counter() - start
    return figures | time_actions(chromium, actions)


def best(rounds: list[Figures]) -> Figures:
    return {name: min(figures[name] for figures in rounds) for name in rounds[0]}


def show(title: str, columns: dict[str, Figures], judged: list[str], own_limits: Figures) -> bool:
    """Returns whether the judged columns meet their targets."""
    print(f"\n{title}")
    table = measure.Table("", *columns, "target", first_width=18)
    limits = {name: (MEGABYTES | SECONDS | own_limits).get(name, ACTION_SECONDS)
              for figures in columns.values() for name in figures}
    for name in limits:
        table.row(name, *("-" if name not in figures
                          else f"{figures[name]:.1f} MB" if name in MEGABYTES
                          else duration(figures[name]) for figures in [*columns.values(), limits]))
    return all(figure < limits[name] for key in judged for name, figure in columns[key].items())


def flame_graphs(chromium: Chromium, profile: Path) -> bool:
    builds = {"released": programs.released(), "this build": programs.stacktop()}
    rounds = [{name: serve_once(chromium, build, profile, "", ACTIONS)
               for name, build in builds.items()} for _ in range(ROUNDS)]
    columns = {name: best([each[name] for each in rounds])
               | save_once(chromium, build, profile, "flamegraph", {})
               for name, build in builds.items()}
    is_met = show(f"The flame graph of {profile.name}, the best of {ROUNDS} rounds", columns,
                  ["this build"], {})
    speed_up = columns["released"]["first view"] / columns["this build"]["first view"]
    print(f"The first flame graph comes {speed_up:.2f} times as soon (at least {MIN_SPEED_UP}).")
    return is_met and speed_up >= MIN_SPEED_UP


def timelines(chromium: Chromium) -> bool:
    profile, stacktop = long_recording.path(), programs.stacktop()
    ways = {"-http": (serve_once, "/ui/timeline"), "one file": (save_once, "timeline")}
    columns = {name: best([once(chromium, stacktop, profile, view, TIMELINE_ACTIONS)
                           for _ in range(3)]) for name, (once, view) in ways.items()}
    return show("The Timeline of 1,000 threads over ten minutes, the best of 3 rounds", columns,
                list(columns), TIMELINE_LIMITS)


def main(profile: Path) -> int:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, \
            contextlib.closing(Chromium(scratch)) as chromium:
        return 0 if all([flame_graphs(chromium, profile), timelines(chromium)]) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if sys.argv[1:] else workloads.folder() / "large.pb.gz"))
