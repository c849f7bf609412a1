"""Drives headless Firefox through its own Marionette port. Debian 12 has no geckodriver."""
import contextlib
import json
import os
import socket
import subprocess
import time

from browser import PATIENCE

# Port 0 is any free one. With the proxy at a closed port, only loopback can be reached.
PREFERENCES = {
    "marionette.port": 0,
    "network.proxy.type": 1,
    "network.proxy.http": "127.0.0.1", "network.proxy.http_port": 1,
    "network.proxy.ssl": "127.0.0.1", "network.proxy.ssl_port": 1,
    "network.proxy.failover_direct": False, "network.proxy.allow_bypass": False,
    "network.dns.disabled": True, "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False, "dom.push.connection.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "browser.region.network.url": "", "media.gmp-manager.updateEnabled": False,
    "ui.prefersReducedMotion": 1,
}


def wait(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


class Firefox:
    def __init__(self, connection):
        self.stream = connection.makefile("rwb")
        self.receive()
        self.command("NewSession")

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def command(self, name, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert error is None, error
        return result.get("value")

    def script(self, code, *arguments):
        return self.command("ExecuteScript", script=code, args=arguments)

    def settle(self):
        wait(lambda: self.script("return !!document.querySelector('[aria-busy=false]')"))
        return self

    def open(self, url):
        self.command("Navigate", url=url)
        return self.settle()

    def find(self, selector, text=""):
        (reference,) = self.script("""return [...document.querySelectorAll(arguments[0])]
            .find((e) => e.textContent.includes(arguments[1]))""", selector, text).values()
        return reference

    def click(self, selector, text=""):
        self.command("ElementClick", id=self.find(selector, text))
        return self.settle()

    def type(self, selector, text):
        self.command("ElementSendKeys", id=self.find(selector), text=text)
        return self.settle()

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.script(
            """return [...document.querySelectorAll(arguments[0])]
                .map((e) => e.innerText ?? e.textContent)""", selector)]


@contextlib.contextmanager
def running_firefox(folder):
    folder.mkdir()
    (folder / "user.js").write_text("".join(
        f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items()))
    process = subprocess.Popen(
        ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", folder],
        env={**os.environ, "HOME": str(folder), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"})
    try:
        announced = folder / "MarionetteActivePort"
        port = int(wait(lambda: announced.exists() and announced.read_text()))
        with socket.create_connection(("127.0.0.1", port), PATIENCE) as connection:
            yield Firefox(connection)
    finally:
        process.terminate()
        process.wait()
