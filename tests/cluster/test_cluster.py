"""The store on two real ClickHouse shards: the suite of every back end, and what only they face."""
import contextlib
import http.client
import http.server
import itertools
import socket
import ssl
import subprocess
import threading
import urllib.parse

import pytest

pytest.register_assert_rewrite("store_suite")

from clickhouse import CLUSTER, PASSWORD, USER, two_shards  # noqa: E402
from collecting import (DAY, NOON, Target, collecting, cpu, file_size_limit, leaves,  # noqa: E402
                        varied)
from store_suite import StoreSuite  # noqa: E402

TABLES = ["profiles", "samples", "stacks", "parts"]
NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    with two_shards(tmp_path_factory.mktemp("cluster")) as running:
        yield running


class Place:
    def __init__(self, shards):
        self.shards, self.database = shards, f"test{next(NUMBERS)}"
        self.flag = self.flag_for(shards[0].address)

    def flag_for(self, address, scheme="clickhouse", cluster=CLUSTER):
        query = f"?cluster={cluster}" if cluster else ""
        return f"-store={scheme}://{address}/{self.database}{query}"

    def counts(self, table):
        return [int(shard.query(f"SELECT count() FROM {self.database}.stacktop_{table}_local"))
                for shard in self.shards]

    def state(self):
        return [self.counts(table) for table in TABLES]

    def set_version(self, version):
        for shard in self.shards:
            shard.query(f"INSERT INTO {self.database}.stacktop_format"
                        f" VALUES ({version}, '{CLUSTER}')")

    def lose_samples(self):
        self.shards[1].query(f"TRUNCATE TABLE {self.database}.stacktop_samples_local")

    def written_size(self):
        return sum(self.counts("samples"))

    def full_disk(self, pid):
        return file_size_limit(self.shards[1].process.pid, 50_000)

    def outage(self, pid):
        return self.shards[1].stopped()


@pytest.fixture
def place(shards):
    place = Place(shards)
    yield place
    for shard in shards:
        shard.query(f"DROP DATABASE IF EXISTS {place.database}")


class RelayHandler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        sql = urllib.parse.parse_qs(urllib.parse.urlsplit(self.path).query)["query"][0]
        self.server.statements.append(sql)
        fault = self.server.fault if sql.startswith(f"INSERT INTO {self.server.table} ") else None
        with contextlib.closing(http.client.HTTPConnection(self.server.shard.address)) as shard:
            headers = {name: value for name, value in self.headers.items() if name != "Expect"}
            shard.request("POST", self.path, body[:-8] if fault == "cut" else body, headers)
            shard.sock.shutdown(socket.SHUT_WR)
            answer = shard.getresponse()
            content = answer.read()
        if not fault:
            self.send_response(answer.status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *args):
        pass


@contextlib.contextmanager
def relay(shard, table=None, fault=None, tls=None):
    """Stands before a shard. An insert into `table` is "cut" short, or else goes "unanswered"."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), RelayHandler) as server:
        server.shard, server.table, server.fault, server.statements = shard, table, fault, []
        server.address = f"127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


class TestCluster(StoreSuite):
    def test_samples_are_sharded_and_stacks_are_stored_once(self, stacktop, store, place):
        store.add(varied(1, NOON, 300), zone="east")
        stacks, parts, samples = (place.counts(name) for name in ("stacks", "parts", "samples"))
        store.add(varied(1, NOON + 1, 300), zone="west")
        assert (place.counts("stacks"), place.counts("parts")) == (stacks, parts)
        assert min(samples) > 0 and place.counts("samples") == [2 * count for count in samples]
        other_node = place.flag_for(place.shards[1].address)
        assert stacktop("-raw", "store:cpu", other_node).out == store("-raw", "store:cpu").out

    def test_a_missing_shard_is_an_error(self, store, place):
        store.add(cpu({f"f{i}": 1 for i in range(50)}))
        later = store.save(cpu({f"f{i}": 2 for i in range(50)}, NOON + 1))
        with place.shards[1].stopped():
            for args in (["-top", "store:cpu"], ["store", "list"], ["store", "check"],
                         ["store", "prune", "-before=now+900w"], ["collect", later]):
                assert "ClickHouse: " in store.fails(*args)
        assert set(store.leaves("store:cpu").values()) == {1}
        store("collect", later)
        assert store.leaves("store:cpu") == {f"f{i}": 3 for i in range(50)}

    def test_a_shard_that_comes_back_empty_is_an_error(self, store, place):
        store.add(varied(1, NOON))
        place.shards[1].query(f"DROP DATABASE {place.database}")
        assert "stacktop_profiles_local" in store.fails("-top", "store:cpu")

    @pytest.mark.parametrize("fault", ["cut", "unanswered"])
    @pytest.mark.parametrize("table", TABLES)
    def test_a_write_that_breaks_off_is_whole_or_absent(self, stacktop, store, place, table, fault):
        store.add(cpu({"first": 1}))
        weights = {f"f{i}": 1 for i in range(20)}
        file = store.save(cpu(weights, NOON + 1))
        with relay(place.shards[0], f"stacktop_{table}", fault) as server:
            stacktop.fails("collect", place.flag_for(server.address), file)
        is_committed = (table, fault) == ("profiles", "unanswered")
        for source in "store:cpu", "store:samples":
            assert store.leaves(source) == {"first": 1, **(weights if is_committed else {})}
        store("collect", file)
        assert store.leaves("store:cpu") == {"first": 1, **weights}

    def test_labels_and_names_are_in_no_statement(self, stacktop, store, place):
        store.add(cpu({"first": 1}))
        with relay(place.shards[0]) as server:
            flag = place.flag_for(server.address)
            stacktop("collect", flag, "-label=secret=secret", store.save(cpu({"secret": 1})))
            assert leaves(stacktop, flag, 'store:cpu{secret="secret"}') == {"secret": 1}
        assert server.statements and not any("secret" in sql or "cpu" in sql
                                             for sql in server.statements)

    def test_a_collector_starts_while_the_store_is_down(self, stacktop, store, place):
        with Target(ticks=lambda turn: None if turn else cpu({"a": 1})) as target:
            args = place.flag, "-every=50ms", target.url("ticks")
            with place.shards[0].stopped(), collecting(stacktop, *args) as service:
                target.wait_for("ticks", 1)
                assert "in the spool: 1," in service.stop()
            with collecting(stacktop, *args) as service:
                target.wait_for("ticks", len(target.requests["ticks"]) + 1)
                assert "stored: 1, in the spool: 0," in service.stop()
        assert store.leaves("store:cpu") == {"a": 1}


def test_one_server_needs_no_cluster(stacktop, place, tmp_path):
    flag = place.flag_for(place.shards[0].address, cluster=None)
    stacktop("collect", flag, cpu({"a": 1}).save(tmp_path / "a"),
             cpu({"b": 2}, NOON + 10**9).save(tmp_path / "b"))
    stacktop("store", "prune", flag, "-before=2026-01-01T12:00:01Z")
    assert leaves(stacktop, flag, "store:cpu") == {"b": 2}
    assert "without a cluster" in stacktop.fails("store", "list", place.flag)


def test_a_limit_of_the_server_is_an_error_and_never_a_smaller_total(stacktop, place, tmp_path):
    flag = place.flag_for(place.shards[0].address, cluster=None)
    stacktop("collect", flag, *(cpu({"a": 1}, NOON + day * DAY).save(tmp_path / f"{day}.pb")
                                for day in range(20)))
    env = {"CLICKHOUSE_USER": "rationed"}
    assert "Limit for rows" in stacktop.fails("-top", flag, "store:cpu", env=env)


def test_nodes_on_other_ports_are_listed(stacktop, place, tmp_path):
    file = varied(1, NOON).save(tmp_path / "a")
    with relay(place.shards[0]) as first, relay(place.shards[1]) as second:
        assert "all 2 nodes" in stacktop.fails(
            "collect", place.flag_for(f"{first.address},{first.address}"), file)
        stacktop("collect", place.flag_for(f"{first.address},{second.address}"), file)
    assert min(place.counts("samples")) > 0
    assert f"?cluster={CLUSTER}" in stacktop.fails(
        "store", "list", place.flag_for(place.shards[0].address, cluster=None))


@pytest.mark.parametrize("cluster, words", [("absent", "no cluster"), ("mirror", "has replicas")])
def test_unfit_clusters_are_refused(stacktop, place, tmp_path, cluster, words):
    flag = place.flag_for(place.shards[0].address, cluster=cluster)
    assert words in stacktop.fails("collect", flag, "-every=1s", cpu({}).save(tmp_path / "a"))


def test_the_password_comes_from_the_environment(stacktop, place, tmp_path):
    file = cpu({"a": 1}).save(tmp_path / "a")
    stacktop("collect", place.flag, file,
             env={"CLICKHOUSE_USER": USER, "CLICKHOUSE_PASSWORD": PASSWORD})
    message = stacktop.fails("collect", place.flag, "-every=1s", file,
                             env={"CLICKHOUSE_USER": USER, "CLICKHOUSE_PASSWORD": "hunter2"})
    assert "CLICKHOUSE_PASSWORD" in message and "hunter2" not in message


def test_tls_checks_the_server(stacktop, place, tmp_path):
    stacktop("collect", place.flag, cpu({"a": 1}).save(tmp_path / "a"))
    subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
                   " -subj /CN=a -addext subjectAltName=IP:127.0.0.1 -keyout key.pem"
                   " -out cert.pem".split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    with relay(place.shards[0], tls=tls) as server:
        flag = place.flag_for(server.address, "clickhouses")
        assert leaves(stacktop, flag, "-tls_ca=cert.pem", "store:cpu") == {"a": 1}
        assert "certificate" in stacktop.fails("-top", flag, "store:cpu")
