"""What a client cannot do to the server: fill it, get in without a token, or have it open files."""
import base64
import contextlib
import ctypes
import gzip
import json
import os
import shutil
import socket
import ssl
import subprocess

import pytest
from cores import small_core

from collecting import NOON, Target, cpu, leaves
from profiles import Profile
from serving import PUSH, server

TOKENS = {"STACKTOP_PUSH_TOKEN": "push-me", "STACKTOP_READ_TOKEN": "read-me"}


def basic(password):
    return "Basic " + base64.b64encode(f"anyone:{password}".encode()).decode()


def test_too_large_a_push_gets_413_however_it_hides_its_size(stacktop):
    wordy = Profile("cpu/nanoseconds", time=NOON)
    for line in range(200):
        wordy.sample([wordy.location(line + 1, 0, [("f" * 50_000, "f.c", line)])], 1)
    with server(stacktop, "-max_push=100KB") as served:
        for body, parameters in [(b"a 1\n" * 5_000_000, {}), (iter([b"a 1\n" * 9000] * 9), {}),
                                 (gzip.compress(b"a 1\n" * 90_000), {}),
                                 (wordy.encode(), {"format": "pprof"})]:
            assert b"-max_push" in served.ingest("shop", body, 413, **parameters).body
        served.ingest("shop", b"a 1\n" * 20_000)
    with server(stacktop) as served:
        served.push(({"a": "b"}, *[cpu({"a": 1}).encode()] * 5000), status=413)
        lists = b"[" + b"[]," * 200_000
        assert served.ask(PUSH, lists, Content_Type="application/json").status == 413


def test_one_clients_header_does_not_change_the_stacks_of_another(stacktop):
    odd = Profile("cpu/nanoseconds", period=("wall/ticks", 3), time=NOON - 1).sample(["odd"], 1)
    with server(stacktop) as served:
        served.ingest("odd", odd.set_text(7, "pay").encode(), format="pprof")
        served.ingest("shop", cpu({"pay": 2}).encode(), format="pprof")
    assert leaves(stacktop, "store:cpu") == {"odd": 1, "pay": 2}


def test_clients_that_stall_disturb_no_other(stacktop):
    with server(stacktop) as served, contextlib.ExitStack() as stalled:
        for _ in range(300):
            client = stalled.enter_context(socket.create_connection(("127.0.0.1", served.port)))
            client.sendall(b"POST /ingest?name=slow HTTP/1.1\r\nHost: localhost\r\n"
                           b"Content-Length: 30000000\r\n\r\nmain;slow 1\n")
        served.ingest("shop", b"main;pay 1")
        assert served.ask("/ui/overview").status == 200
    assert list(leaves(stacktop, "store:cpu")) == ["pay"]


def test_a_service_gets_only_so_many_series_and_others_get_theirs(stacktop):
    with server(stacktop, "-max_series=2") as served:
        for request in 1, 2:
            served.ingest(f"shop{{request={request}}}", b"a 1")
        refusal = served.ingest("shop{request=3}", b"refused 1", 429)
        assert b"shop has pushed to 2 series" in refusal.body and refusal.headers["Retry-After"]
        served.ingest("shop{request=1}", b"b 1")
        served.push(({"service_name": "shop"}, cpu({"refused": 1}).encode()),
                    ({"service_name": "till"}, cpu({"c": 1}).encode()), status=429)
        statuses = [served.ingest(f"service{i}", b"a 1", None).status for i in range(18)]
        assert statuses == [200] * 17 + [429]
        worst = served.api("overview")["targets"][0]
        assert worst["health"] == "refused" and "-max_series" in worst["problem"]
        assert "shop has pushed to 2 series" in served.stop()
    assert set(leaves(stacktop, "store:cpu")) == {"a", "b", "c"}


def test_beyond_loopback_it_needs_two_tokens(stacktop):
    for env in {}, {"STACKTOP_PUSH_TOKEN": "a"}, {"STACKTOP_READ_TOKEN": "a"}:
        assert "needs two tokens" in stacktop.fails("serve", "-listen=0.0.0.0:", "-http_auth=none",
                                                    env=env)
    assert "must differ" in stacktop.fails("serve", "-listen=:", env=dict.fromkeys(TOKENS, "a"))
    assert "one word" in stacktop.fails("serve", "-listen=:", env={"STACKTOP_PUSH_TOKEN": "a b"})


def test_each_token_opens_only_its_own_door(stacktop, tmp_path):
    (tmp_path / "token").write_bytes(b"push-me\r\n")
    with server(stacktop, "-push_token_file=token", listen="0.0.0.0:",
                env={"STACKTOP_READ_TOKEN": "read-me"}) as served:
        for header, may_push, may_read in [
                ("", False, False), ("Bearer push-m", False, False), ("Basic !", False, False),
                ("Bearer push-me", True, False), (basic("push-me"), True, False),
                ("bearer read-me", False, True), (basic("read-me"), False, True)]:
            served.ingest("shop", b"a 1", 200 if may_push else 401, {"Authorization": header})
            for path in "/ui/overview", "/ui/api/overview", "/ui/download", "/metrics":
                answer = served.ask(path, Authorization=header, Host="profiles.example")
                assert (answer.status != 401) == may_read, (header, path)
                assert may_read or answer.headers["WWW-Authenticate"]
        cookie = served.ask("/?token=read-me").headers["Set-Cookie"].split(";")[0]
        assert served.ask("/ui/overview", Cookie=cookie).status == 200
        assert served.ask("/ready").status == 200
        assert "-me" not in served.stop()


def test_on_loopback_programs_may_push_and_web_pages_may_not(stacktop):
    with server(stacktop) as served:
        served.ingest("shop", b"a 1")
        served.ingest("shop", b"a 1", 403, {"Origin": "http://elsewhere.example"})
        assert served.ask("/ui/api/overview", Host="elsewhere.example").status == 403


def test_a_core_is_not_taken(stacktop):
    with server(stacktop) as served:
        served.ingest("shop", small_core(), 400)
        served.push(({"a": "b"}, small_core()), status=400)
    assert stacktop("store", "list").out == ""


def test_tls_serves_clients_and_agents(stacktop, tmp_path):
    subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout "
                   "key.pem -out cert.pem -subj /CN=localhost -addext subjectAltName=DNS:localhost"
                   .split(), cwd=tmp_path, check=True, capture_output=True)
    assert "belong together" in stacktop.fails("serve", "-listen=:", "-tls_cert=key.pem",
                                               "-tls_key=cert.pem")
    with server(stacktop, "-tls_cert=cert.pem", "-tls_key=key.pem", env=TOKENS) as served:
        served.context = ssl.create_default_context(cafile=tmp_path / "cert.pem")
        assert served.ask("/?token=read-me").headers["Set-Cookie"].endswith("; Secure")
        agent = ["collect", f"-store={served.url}", cpu({"a": 1}).save(tmp_path / "a")]
        assert "certificate" in stacktop.fails(*agent, env=TOKENS)
        assert "push token" in stacktop.fails(*agent, "-tls_ca=cert.pem")
        stacktop(*agent, "-tls_ca=cert.pem", env=TOKENS)
    assert leaves(stacktop, "store:cpu") == {"a": 1}


@pytest.fixture
def watch():
    """Returns, for a folder, a function that tells whether a file in it was opened since."""
    libc, in_open = ctypes.CDLL(None), 0x20
    events = libc.inotify_init1(os.O_NONBLOCK)

    def was_opened():
        with contextlib.suppress(BlockingIOError):
            return bool(os.read(events, 65536))
        return False

    def start(folder):
        assert libc.inotify_add_watch(events, bytes(folder), in_open) >= 0
        return was_opened
    yield start
    os.close(events)


def test_nothing_that_a_pushed_profile_names_is_opened_or_fetched(stacktop, tmp_path, watch):
    private = tmp_path / "private"
    private.mkdir()
    (private / "secret.c").write_text("the password\n")
    shutil.copy("/bin/true", private / "program")
    profile = Profile("cpu/nanoseconds", time=NOON)
    mapping = profile.mapping(str(private / "program"), 0x1000, 0x9000, 0, "ab" * 20)
    profile.sample([profile.location(0x2000, mapping, [("leak", str(private / "secret.c"), 1)]),
                    profile.location(0x3000, mapping, [])], 1)
    was_opened = watch(private)
    with Target() as symbols:
        env = {"DEBUGINFOD_URLS": f"http://{symbols.address}", "PPROF_BINARY_PATH": str(private)}
        with server(stacktop, env=env) as served:
            served.ingest("shop", profile.encode(), format="pprof")
            stacktop("collect", cpu({"collected": 1}, NOON - 1).save(tmp_path / "own"))
            for view in "source", "disasm":
                shown = json.dumps(served.api(view, p="leak"))
                assert "never opened" in shown and "password" not in shown
            (tmp_path / "saved.pb.gz").write_bytes(served.ask("/ui/download").body)
        for report in "-list=leak", "-weblist=leak", "-disasm=leak", "-top":
            done = stacktop.start(report, "-symbolize=force", "-output=out", "store:cpu", env=env)
            assert done.wait() in (0, 2)
        assert not was_opened() and not symbols.requests
    # A file that the user has saved is theirs to trust, which also shows that the watch works.
    assert "the password" in stacktop("-list=leak", "saved.pb.gz").out
    assert was_opened()
