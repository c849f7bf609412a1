"""Runs stacktop serve for a test, and pushes to it as Pyroscope's clients do."""
import contextlib
import http.client
import json
import re
import subprocess
import threading
import urllib.parse

from collecting import SECOND, NOON, Collector, wait_for
from profiles import field
from web_server import Answer

PUSH = "/push.v1.PusherService/Push"
BOUNDARY = "5e1f0a"


def push_request(*series):
    """Each series is its labels, and then the bytes of its profiles."""
    return b"".join(field(1, b"".join(
        [field(1, field(1, key.encode()) + field(2, text.encode())) for key, text in labels.items()]
        + [field(2, field(1, profile)) for profile in profiles])) for labels, *profiles in series)


def form(**fields):
    parts = [f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="{name}"; filename="x"\r\n'
             "Content-Type: application/octet-stream\r\n\r\n".encode() + content + b"\r\n"
             for name, content in fields.items()]
    return b"".join(parts) + f"--{BOUNDARY}--\r\n".encode()


class Server(Collector):
    context = None  # For TLS.

    def await_start(self):
        self.wait_for("Serving on ")
        self.url = re.search(r"Serving on (\S+)", self.log)[1]
        self.port = urllib.parse.urlsplit(self.url).port

    def ask(self, target, body=None, **headers):
        connection = (
            http.client.HTTPSConnection("localhost", self.port, timeout=90, context=self.context)
            if self.context else http.client.HTTPConnection("127.0.0.1", self.port, timeout=90))
        with contextlib.closing(connection):
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request("GET" if body is None else "POST", target, body, named)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())

    def ingest(self, name, body, status=200, headers=None, **parameters):
        """`start` and `end` stand for from and until. A dictionary is sent as a form."""
        headers = dict(headers or {})
        if isinstance(body, dict):
            body = form(**body)
            headers["Content-Type"] = f"multipart/form-data; boundary={BOUNDARY}"
        start = parameters.pop("start", NOON // SECOND)
        times = {"from": start, "until": parameters.pop("end", None) or start + 10}
        query = urllib.parse.urlencode({"name": name, **times, **parameters})
        answer = self.ask(f"/ingest?{query}", body, **headers)
        assert status in (None, answer.status), answer.body
        return answer

    def push(self, *series, status=200):
        answer = self.ask(PUSH, push_request(*series), Content_Type="application/proto")
        assert answer.status == status, answer.body
        return answer

    def api(self, name, **parameters):
        answer = json.loads(self.ask(f"/ui/api/{name}?{urllib.parse.urlencode(parameters)}").body)
        return answer.get("result") or answer

    def metrics(self):
        lines = self.ask("/metrics").body.decode().splitlines()
        return {name: float(value) for name, value in
                (line.split() for line in lines if not line.startswith("#"))}


@contextlib.contextmanager
def server(stacktop, *args, listen="localhost:", env=None):
    """Unless the test has ended it, it must stop cleanly: a sanitizer's findings show there."""
    with stacktop.start("serve", f"-listen={listen}", *args, env=env,
                        stderr=subprocess.PIPE) as process:
        running = Server(process)
        try:
            running.await_start()
            yield running
            if process.returncode is None:
                running.stop()
        finally:
            process.kill()
            running.reader.join()


class Load:
    """Clients that push numbered profiles, and try each again until it is acknowledged."""

    def __init__(self, client_count):
        self.server, self.is_ending, self.acknowledged, self.odd_answers = None, False, [], []
        self.clients = [threading.Thread(target=self.run, args=[client], daemon=True)
                        for client in range(client_count)]

    def attempt(self, client, number):
        try:
            answer = self.server.ingest(f"load{{client={client}}}", f"main;f{client}_{number} 1",
                                        None, start=NOON // SECOND + number, sampleRate=10**9)
        except (OSError, http.client.HTTPException):
            return False
        if answer.status not in (200, 503):
            self.odd_answers.append(answer)
        return answer.status == 200

    def run(self, client):
        number = 0
        while not self.is_ending:
            wait_for(lambda: self.attempt(client, number), "an acknowledgement")
            self.acknowledged.append(f"f{client}_{number}")
            number += 1

    def direct_to(self, server, more):
        """Returns once so many more pushes are acknowledged."""
        is_first, self.server = not self.server, server
        goal = len(self.acknowledged) + more
        for client in self.clients if is_first else []:
            client.start()
        wait_for(lambda: len(self.acknowledged) >= goal, "pushes")

    def end(self):
        """Returns what the store must then hold."""
        self.is_ending = True
        for client in self.clients:
            client.join()
        assert not self.odd_answers
        return dict.fromkeys(self.acknowledged, 1)
