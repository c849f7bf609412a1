"""Whose connections the server answers, and what it does when they are slow or gone."""
import contextlib
import http.client
import os
import pathlib
import re
import socket
import subprocess
import time

import profiles
import pytest
import web_profiles
from web_server import WebServer, serving

NOBODY = 65534


@pytest.fixture
def serve(stacktop):
    yield from serving(stacktop)


@pytest.fixture
def shop(tmp_path):
    return web_profiles.shop(tmp_path / "shop.pb.gz")


def wait(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def status_for(user, url):
    return subprocess.check_output(
        ["curl", "-qsg", "--noproxy", "*", "-o", "/dev/null", "-w", "%{http_code}", url],
        user=user, cwd="/", text=True)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
@pytest.mark.parametrize("address", ["127.0.0.1:", "[::1]:"])
def test_loopback_answers_only_its_user(serve, shop, address):
    url = serve(shop, address=address).url + "/ui/download"
    assert [status_for(user, url) for user in (0, NOBODY)] == ["200", "403"]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_the_ways_to_let_another_user_in(serve, shop):
    for server in [serve("-http_host=proxy.example", shop), serve("-http_auth=none", shop),
                   serve("-http_auth=token", shop), serve(shop, env={"SUDO_UID": str(NOBODY)})]:
        assert status_for(NOBODY, server.url) == "307"


def test_a_download_is_sent_while_it_is_written(stacktop, tmp_path):
    profile = profiles.Profile()
    for number in range(500):
        profile.sample([f"leaf{number}", *["x" * 4000] * 100], 1)
    server = WebServer(stacktop, "-no_browser", profile.save(tmp_path / "long.pb.gz"))

    def peak_bytes():
        status = pathlib.Path(f"/proc/{server.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024

    def begin():
        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
        connection.request("GET", "/ui/download?as=folded")
        return connection.getresponse()

    before = peak_bytes()
    whole, dropped, stalled = begin(), begin(), begin()
    dropped.close()
    assert sum(chunk.count(b"\n") for chunk in iter(lambda: whole.read(1 << 20), b"")) == 500
    assert peak_bytes() - before < 100e6  # Each has 200 MB.
    server.stop()
    with pytest.raises((http.client.IncompleteRead, ConnectionResetError)):
        stalled.read()


@pytest.mark.parametrize("ending", ["hang up", "shut down"])
def test_an_abandoned_graph_ends_its_dot(stacktop, shop, tmp_path, ending):
    dot, noted = tmp_path / "dot", tmp_path / "pid"
    dot.write_text(f"#!/bin/sh\necho $$ >{noted}.new; mv {noted}.new {noted}; exec sleep 200\n")
    dot.chmod(0o755)
    server = WebServer(stacktop, "-no_browser", shop, env={"PATH": f"{tmp_path}:/usr/bin:/bin"})
    with contextlib.closing(socket.create_connection(("127.0.0.1", server.port))) as client:
        client.sendall(b"GET /ui/api/graph HTTP/1.1\r\nHost: localhost\r\n\r\n")
        wait(noted.exists)
        if ending == "shut down":
            server.stop()
    wait(lambda: not os.path.exists(f"/proc/{noted.read_text().strip()}"))
    if ending == "hang up":
        server.stop()
