"""What only newer servers do, played by a mock. tests/cluster has real ones."""
import urllib.parse

import pytest

from collecting import cpu
from http_mock import reply, serving

NEWER = {"async_insert": "0", "read_overflow_mode_leaf": "throw",
         "timeout_overflow_mode_leaf": "throw"}


def parameters(request):
    return dict(urllib.parse.parse_qsl(request.path.partition("?")[2]))


def empty_server(settings=(), on_commit=reply(b"")):
    def answer(request):
        query = parameters(request)["query"]
        if "system.settings" in query:
            return reply(b"".join(bytes([len(name)]) + name.encode() for name in settings))(request)
        (on_commit if query.startswith("INSERT INTO stacktop_profiles") else reply(b""))(request)
    return serving({"/": answer})


def collect(stacktop, server, status):
    return stacktop("collect", f"-store=clickhouse://127.0.0.1:{server.server_port}/profiles",
                    cpu({"a": 1}).save(stacktop.folder / "cpu"), status=status).err


@pytest.mark.parametrize("known", [[], ["async_insert"], list(NEWER)])
def test_settings_are_pinned_where_they_are_known(stacktop, known):
    with empty_server(known) as server:
        assert "Stored 1" in collect(stacktop, server, 0)
    for sent in map(parameters, server.requests[1:]):
        assert {name: sent[name] for name in NEWER if name in sent} == {
            name: NEWER[name] for name in known}
        assert "system.clusters" not in sent["query"]


@pytest.mark.parametrize("body, headers, words", [
    (b"", {"X-ClickHouse-Exception-Code": "252"}, "error 252"),
    (b"\nCode: 252. DB::Exception: Too many", {"X-ClickHouse-Exception-Code": "252"}, "Too many"),
    (b"Code: 252. DB::Exception: Too many", {}, "Too many"),
])
def test_an_error_after_status_200_is_an_error(stacktop, body, headers, words):
    with empty_server(on_commit=reply(body, 200, headers)) as server:
        log = collect(stacktop, server, 2)
    assert words in log and "Stored" not in log
