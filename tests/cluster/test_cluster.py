"""The store on two real ClickHouse shards: the suite of every back end, and what only they face."""
import contextlib
import http.client
import http.server
import itertools
import shutil
import signal
import socket
import ssl
import subprocess
import threading
import urllib.parse

import pytest

pytest.register_assert_rewrite("store_suite")

from clickhouse import CLUSTER, PASSWORD, USER, arrange  # noqa: E402
from collecting import DAY, NOON, Target, collecting, cpu, leaves, varied, wait_for  # noqa: E402
from store_suite import Store, StoreSuite  # noqa: E402

TABLES = ["profiles", "samples", "stacks", "parts"]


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
        self.server.after(sql)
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
        server.after = lambda sql: None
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
                assert "a shard is down" in store.fails(*args)
        assert set(store.leaves("store:cpu").values()) == {1}
        store("collect", later)
        assert store.leaves("store:cpu") == {f"f{i}": 3 for i in range(50)}

    def test_a_shard_that_hangs_is_an_error(self, store, place):
        store.add(cpu({"a": 1}))
        place.shards[1].process.send_signal(signal.SIGSTOP)
        try:
            assert "a shard hangs" in store.fails("-top", "-timeout=1", "store:cpu")
        finally:
            place.shards[1].process.send_signal(signal.SIGCONT)

    def test_a_write_that_breaks_off_before_its_receipts_gets_them_later(self, stacktop, store,
                                                                         place):
        store.add(cpu({"second": 1}, NOON + 1))
        file = store.save(cpu({}))  # Without samples, so only receipts go to their table.
        with relay(place.shards[0], "stacktop_samples", "cut") as server:
            stacktop.fails("collect", place.flag_for(server.address), file)
        assert "2 profiles" in store("store", "check").out
        assert "Stored 0 profiles" in store("collect", file).err
        for shard in place.shards:
            shard.query(f"TRUNCATE TABLE {place.database}.stacktop_profiles_local")
        assert "with 2 profiles" in store.fails("store", "list")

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


class TestLoss:
    """Each profile has one sample, so that many are gone without a trace in the others' totals."""

    DAYS = ["@..2026-01-02T00:00:00Z", "@2026-01-02T00:00:00Z.."]

    @pytest.fixture
    def store(self, stacktop, place):
        return Store(stacktop, place)

    @pytest.fixture
    def members(self, shards):
        yield lambda members: arrange(shards, members)
        arrange(shards, dict.fromkeys(shards, 1))

    @staticmethod
    def fill(store, day, count=24):
        files = [store.save(cpu({f"f{i}": 1}, NOON + day * DAY + i)) for i in range(count)]
        store("collect", "-label=instance=a", *files)
        return files

    @staticmethod
    def total(store, range=""):
        return sum(store.leaves(f"store:cpu{range}").values())

    @staticmethod
    def assert_refused(store, words="a shard has lost data or left the cluster"):
        for args in ["-top", "store:cpu"], ["store", "list"], ["store", "check"]:
            assert words in store.fails(*args)

    @pytest.mark.parametrize("lost", [0, 1])
    @pytest.mark.parametrize("maker", ["collect", "prune"])
    def test_a_shard_that_comes_back_empty_is_an_error(self, store, place, lost, maker):
        self.fill(store, 0)
        place.shards[lost].query(f"DROP DATABASE {place.database}")
        self.assert_refused(store, "the next stacktop collect or store prune makes its tables")
        if maker == "prune":
            store("store", "prune", "-before=0")
            self.assert_refused(store)
        later = [store.save(cpu({f"f{i}": 1}, NOON + 100 + i)) for i in range(24)]
        store("collect", *later)
        self.assert_refused(store)
        assert self.total(store, "@2026-01-01T12:00:00.0000001Z..") == 24
        store.follow_advice()
        assert self.total(store, "@2026-01-01T12:00:00.0000001Z..") == 24

    def test_a_collector_goes_on_when_a_shard_gets_a_new_disk(self, store, place):
        self.fill(store, 0)
        later = []

        def ticks(turn):
            later.append(turn)
            return cpu({f"g{turn}": 1}, NOON + DAY + turn)
        with Target() as target, store.collecting("-every=50ms", target.url("ticks")) as service:
            service.wait_for("503")
            with place.shards[1].stopped():
                for folder in "data", "metadata":
                    shutil.rmtree(place.shards[1].folder / folder)
                target.pages["ticks"] = ticks
                service.wait_for("a shard is down")
            service.wait_for("takes profiles again")
            target.pages.clear()
            target.wait_for("ticks", len(target.requests["ticks"]) + 1)
            wait_for(lambda: not list(store.stacktop.folder.glob("home/**/*.parcel.gz")))
            assert "in the spool: 0, dropped: 0" in service.stop()
        self.assert_refused(store)
        store.follow_advice()
        assert store.leaves(f"store:cpu{self.DAYS[1]}") == {f"g{turn}": 1 for turn in later}

    def test_no_range_gives_a_smaller_total(self, stacktop, store, place):
        self.fill(store, 0, 10)
        place.shards[1].query(f"TRUNCATE TABLE {place.database}.stacktop_profiles_local")
        listed = place.shards[0].query(f"SELECT time FROM {place.database}.stacktop_profiles")
        kept = {int(time) - NOON for time in listed.split()}
        assert 0 < len(kept) < 10
        for i in range(10):
            range_ = f"@1767268800.{i:09}..1767268800.{i + 1:09}"
            if i in kept:
                assert self.total(store, range_) == 1
            else:
                assert "with 1 profile " in store.fails("-top", f"store:cpu{range_}")

    @pytest.mark.parametrize("table", TABLES)
    @pytest.mark.parametrize("harm", ["TRUNCATE TABLE {}", "DROP TABLE {}",
                                      f"ALTER TABLE {{}} DROP PARTITION {NOON // DAY}"])
    def test_a_table_that_loses_rows_is_an_error(self, store, place, table, harm):
        self.fill(store, 0)
        if "PARTITION" in harm:
            self.fill(store, 1)
        place.shards[1].query(harm.format(f"{place.database}.stacktop_{table}_local"))
        if "PARTITION" not in harm:
            self.fill(store, 1)
        assert "store check tells" in store.fails("-top", f"store:cpu{self.DAYS[0]}")
        if table == "profiles":
            self.assert_refused(store)
        assert self.total(store, self.DAYS[1]) == 24
        store.follow_advice()
        assert self.total(store, self.DAYS[1]) == 24

    def test_profiles_that_are_stored_again_are_no_longer_missed(self, store, place):
        files = self.fill(store, 0)
        place.shards[0].query(f"TRUNCATE TABLE {place.database}.stacktop_profiles_local")
        self.assert_refused(store)
        store("collect", "-label=instance=a", *files)
        assert self.total(store) == 24

    def test_pruned_profiles_are_not_missed_until_they_are_stored_again(self, store, place):
        files = self.fill(store, 0)
        for _ in range(2):
            store("store", "prune", "-before=2026-01-01T13:00:00Z")
            assert "holds no profiles" in store("store", "list").err
        store("collect", "-label=instance=a", *files)
        place.shards[0].query(f"TRUNCATE TABLE {place.database}.stacktop_profiles_local")
        self.assert_refused(store)

    @pytest.mark.parametrize("maker", ["collect", "prune"])
    def test_a_store_without_receipts_opens_whole_and_gains_them(self, store, place, maker):
        self.fill(store, 0)
        self.fill(store, 1)
        for shard in place.shards:
            table = f"{place.database}.stacktop_samples_local"
            shard.query(f"ALTER TABLE {table} DELETE WHERE series = 0")
            wait_for(lambda: shard.query(f"SELECT count() FROM {table} WHERE series = 0") == "0")
        assert self.total(store) == 48 and "48 profiles" in store("store", "check").out
        if maker == "prune":
            store("store", "prune", "-before=0")
        else:
            self.fill(store, 2, 1)
        place.shards[1].query(f"TRUNCATE TABLE {place.database}.stacktop_profiles_local")
        for day in self.DAYS:
            assert "a shard has lost data" in store.fails("store", "list", f"cpu{day}")

    def test_a_shard_that_leaves_is_an_error_until_it_is_back(self, store, shards, members):
        self.fill(store, 0)
        members({shards[0]: 1})
        self.assert_refused(store)
        self.fill(store, 1)
        assert self.total(store, self.DAYS[1]) == 24
        members({shards[0]: 1, shards[1]: 1})
        assert self.total(store) == 48
        members({shards[0]: 1})
        store.follow_advice()
        assert self.total(store, self.DAYS[1]) == 24

    def test_a_new_shard_vouches_for_the_old(self, store, place, shards, members):
        members({shards[0]: 1})
        self.fill(store, 0)
        members({shards[1]: 1, shards[0]: 1})
        self.assert_refused(store, "If a node is new")
        self.fill(store, 1)
        assert self.total(store) == 48 and min(place.counts("profiles")) > 0
        shards[0].query(f"DROP DATABASE {place.database}")
        store("store", "prune", "-before=0")
        assert "with 24 profiles" in store.fails("-top", f"store:cpu{self.DAYS[0]}")

    def test_a_shard_is_retired_by_weight_and_pruning(self, store, shards, members):
        self.fill(store, 0)
        members({shards[1]: 0, shards[0]: 1})
        self.fill(store, 1)
        assert self.total(store) == 48
        store("store", "prune", "-before=2026-01-02T00:00:00Z")
        members({shards[0]: 1})
        assert self.total(store) == 24 and "24 profiles" in store("store", "check").out

    def test_one_day_can_be_given_up(self, store, place):
        for day in range(3):
            self.fill(store, day)
        drop = f"ALTER TABLE {place.database}.stacktop_{{}}_local DROP PARTITION {NOON // DAY + 1}"
        place.shards[0].query(drop.format("profiles"))
        self.assert_refused(store)
        for shard, table in itertools.product(place.shards, TABLES):
            shard.query(drop.format(table))
        assert self.total(store) == 48

    def test_order_and_weights_of_shards_can_change(self, store, place, shards, members):
        files = self.fill(store, 0)
        members({shards[1]: 3, shards[0]: 2})
        assert "Stored 0 profiles" in store("collect", "-label=instance=a", *files).err
        self.fill(store, 1)
        assert self.total(store) == 48 and "48 profiles" in store("store", "check").out
        shards[1].query(f"DROP DATABASE {place.database}")
        store("store", "prune", "-before=0")
        assert "a shard has lost data" in store.fails("store", "list", f"cpu{self.DAYS[1]}")

    def test_a_profile_whose_row_comes_during_the_search_is_not_missed(self, stacktop, store,
                                                                       place):
        files = self.fill(store, 0)
        place.shards[1].query(f"TRUNCATE TABLE {place.database}.stacktop_profiles_local")
        with relay(place.shards[0]) as server:
            server.after = lambda sql: "NOT IN" in sql and store("collect", "-label=instance=a",
                                                                 *files)
            assert "24 profiles" in stacktop("store", "list", place.flag_for(server.address)).out
        assert sum("NOT IN" in sql for sql in server.statements) == 2


def test_one_server_needs_no_cluster(stacktop, place, tmp_path):
    flag = place.flag_for(place.shards[0].address, cluster=None)
    stacktop("collect", flag, cpu({"a": 1}).save(tmp_path / "a"),
             cpu({"b": 2}, NOON + 10**9).save(tmp_path / "b"))
    stacktop("store", "prune", flag, "-before=2026-01-01T12:00:01Z")
    assert leaves(stacktop, flag, "store:cpu") == {"b": 2}
    place.shards[0].query(f"TRUNCATE TABLE {place.database}.stacktop_profiles")
    assert "with 1 profile " in stacktop.fails("store", "list", flag)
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


def test_the_native_port_is_told_from_the_http_port(stacktop, place):
    flag = place.flag_for(f"{place.shards[0].host}:{place.shards[0].tcp_port}")
    assert "name its HTTP port" in stacktop.fails("store", "list", flag)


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
