"""Headless Chromium, for timing the page."""
import json
import os
import subprocess
import sys
from typing import Any

from lib import programs

DRAWN = """
    const changes = {subtree: true, attributeFilter: ['aria-busy']};
    while (!document.querySelector('[aria-busy=false]'))
        await new Promise((wake) => new MutationObserver(wake).observe(document, changes));
    await new Promise(requestAnimationFrame);
"""


class Chromium:
    """One tab, driven through the DevTools protocol on a pair of pipes."""

    def __init__(self, folder: str) -> None:
        flags = ("headless disable-gpu no-first-run disable-background-networking no-proxy-server "
                 "disable-component-update remote-debugging-pipe window-size=1600,1000").split()
        flags += [f"user-data-dir={folder}/chromium"] + ["no-sandbox"] * (os.geteuid() == 0)
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh",
             programs.require("chromium", "install the package chromium"),
             *(f"--{flag}" for flag in flags), "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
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
        self.run(DRAWN + "if (!document.querySelector('canvas')) throw Error('nothing is drawn');")

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()
