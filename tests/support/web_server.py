"""Runs stacktop -http for a test, and asks it things without a browser."""
import collections
import http.client
import json
import re
import subprocess
import urllib.parse

Answer = collections.namedtuple("Answer", "status headers body")


class WebServer:
    def __init__(self, stacktop, *args, address="localhost:", env=None):
        self.process = stacktop.start(f"-http={address}", *args, env=env, stderr=subprocess.PIPE,
                                      text=True)
        self.messages = ""
        for line in self.process.stderr:
            self.messages += line
            if found := re.match(r"Serving web UI on (\S+)", line):
                self.url = found[1]
                self.port = urllib.parse.urlsplit(self.url).port
                return
        raise AssertionError(f"status {self.process.wait()}: {self.messages}")

    def stop(self):
        """A sanitizer's findings, leaks included, show in the status."""
        self.process.terminate()
        self.messages += self.process.communicate(timeout=60)[1]
        assert self.process.returncode == 0, self.messages

    def ask(self, target, method="GET", **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request(method, target, headers=named)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()

    def api(self, name, **parameters):
        return json.loads(self.ask(f"/ui/api/{name}?{urllib.parse.urlencode(parameters)}").body)


def serving(stacktop):
    """The body of a fixture that starts servers, and stops them after the test."""
    servers = []

    def serve(*args, **keywords):
        servers.append(WebServer(stacktop, "-no_browser", *args, **keywords))
        return servers[-1]

    yield serve
    for server in servers:
        server.stop()
