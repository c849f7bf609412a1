#!/usr/bin/env python3
"""Times the web interface in headless Chromium, and -html, on a large profile.

usage: bench/web.py [PROFILE]
"""
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from lib import measure, programs, workloads
from lib.measure import Command, duration

ROUNDS = 5
MEGABYTE = 1 << 20

DRAWN = """
    const changes = {subtree: true, attributeFilter: ['aria-busy']};
    while (!document.querySelector('[aria-busy=false]'))
        await new Promise((wake) => new MutationObserver(wake).observe(document, changes));
    await new Promise(requestAnimationFrame);
"""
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


class Chromium:
    """One tab, driven through the DevTools protocol on a pair of pipes."""

    def __init__(self, folder: str) -> None:
        flags = ("headless disable-gpu no-first-run disable-background-networking no-proxy-server "
                 "disable-component-update remote-debugging-pipe window-size=1600,1000").split()
        flags += [f"user-data-dir={folder}/chromium"] + ["no-sandbox"] * (os.geteuid() == 0)
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh",
             programs.require("chromium", "install the package chromium"),
             *(f"--{flag}" for flag in flags)], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.tab: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.tab = self.call("Target.attachToTarget", flatten=True, **target)

    def call(self, method: str, **parameters: object) -> Any:
        commands, answers = self.process.stdin, self.process.stdout
        assert commands and answers
        request = {"id": 1, "method": method, "params": parameters, **self.tab}
        commands.write(json.dumps(request).encode() + b"\0")
        commands.flush()
        read = answers.read
        while True:
            answer = json.loads(b"".join(iter(lambda: read(1) or b"\0", b"\0")))
            if "id" in answer:
                return answer["result"]

    def run(self, script: str) -> Any:
        done = self.call("Runtime.evaluate", expression=f"(async () => {{{script}}})()",
                         awaitPromise=True)
        if "exceptionDetails" in done:
            sys.exit(done["result"]["description"])
        return done["result"].get("value")

    def open(self, url: str) -> None:
        self.call("Page.navigate", url=url)
        self.run(DRAWN + "if (!document.querySelector('canvas')) throw Error('no flame graph');")

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()


def serve_once(chromium: Chromium, profile: Path) -> dict[str, float]:
    """From starting stacktop, with a browser that is open already."""
    start = time.perf_counter()
    with subprocess.Popen([programs.stacktop(), "-http=:", "-no_browser", profile], text=True,
                          stderr=subprocess.PIPE) as server:
        try:
            chromium.open(next(line.split()[-1] for line in server.stderr or []
                               if line.startswith("Serving")))
            figures = {"first flame graph": time.perf_counter() - start,
                       "transferred": chromium.run(TRANSFERRED) / MEGABYTE}
            for name, script in ACTIONS.items():
                start = time.perf_counter()
                chromium.run(script + DRAWN)
                figures[name] = time.perf_counter() - start
            status = Path(f"/proc/{server.pid}/status").read_text()
            figures["server's peak"] = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024
        finally:
            server.terminate()
    return figures


def main(profile: Path) -> int:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        chromium = Chromium(scratch)
        try:
            rounds = [serve_once(chromium, profile) for _ in range(ROUNDS)]
        finally:
            chromium.close()
        best = {name: min(figures[name] for figures in rounds) for name in rounds[0]}
        report = Path(scratch, "report.html")
        best["-html"] = measure.best_of(
            Command([programs.stacktop(), "-html", profile], report))[0].wall
        best["its size"] = report.stat().st_size / MEGABYTE

    seconds = {"first flame graph": 1.0, **dict.fromkeys(ACTIONS, 0.3), "-html": 2}
    megabytes = {"transferred": 5, "server's peak": 200, "its size": 5}
    print(f"{profile.name}, the best of {ROUNDS} rounds")
    table = measure.Table("", "measured", "target", first_width=18)
    for name, figure in best.items():
        if name in seconds:
            table.row(name, duration(figure), duration(seconds[name]))
        else:
            table.row(name, f"{figure:.1f} MB", f"{megabytes[name]} MB")
    return 0 if all(best[name] < limit for name, limit in (seconds | megabytes).items()) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if sys.argv[1:] else workloads.folder() / "large.pb.gz"))
