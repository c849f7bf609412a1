"""The store on SQLite. tests/cluster runs the same suite on ClickHouse."""
import contextlib
import gzip
import random
import sqlite3

import pytest

pytest.register_assert_rewrite("store_suite")

from collecting import DAY, NOON, cpu, file_size_limit, leaves, varied  # noqa: E402
from store_suite import StoreSuite, stacks  # noqa: E402


class Place:
    def __init__(self, path):
        self.path, self.flag = path, f"-store={path}"

    def connect(self):
        return contextlib.closing(sqlite3.connect(self.path, isolation_level=None))

    def run(self, sql):
        with self.connect() as database:
            return database.execute(sql).fetchall()

    def state(self):
        return {file.name: file.read_bytes() for file in self.path.parent.glob("profiles*")}

    def set_version(self, version):
        self.run(f"PRAGMA user_version = {version}")

    def lose_samples(self):
        self.run("UPDATE samples SET body = substr(body, 4)")

    def written_size(self):
        with contextlib.suppress(FileNotFoundError):
            return self.path.with_name(self.path.name + "-wal").stat().st_size
        return 0

    def full_disk(self, pid):
        return file_size_limit(pid, 200_000)

    def outage(self, pid):
        return file_size_limit(pid, 2000)  # Less than a page, and enough for a file of the spool.


@pytest.fixture
def place(tmp_path):
    return Place(tmp_path / "profiles?#%41.db")


class TestSqlite(StoreSuite):
    def test_it_is_readable_while_it_is_written(self, store, place):
        store.add(cpu({"a": 1}))
        with place.connect() as writer:
            writer.execute("BEGIN EXCLUSIVE")
            writer.execute("DELETE FROM samples")
            assert store.leaves("store:cpu") == {"a": 1}
            assert "locked" in store.fails("collect", "-timeout=1", store.save(cpu({"b": 1})))

    def test_pruning_gives_the_room_back(self, store, place):
        store.add(cpu({f"old{i}": 1 for i in range(5000)}, NOON - DAY))
        store.add(cpu({"new": 1}))
        size = place.path.stat().st_size
        store("store", "prune", "-before=2026-01-01T00:00:00Z")
        assert place.path.stat().st_size < size / 4

    def test_other_files_are_left_alone(self, store, place):
        file = store.save(cpu({"a": 1}))
        place.run("CREATE TABLE samples (wine TEXT)")
        for content in place.path.read_bytes(), file.read_bytes():
            place.path.write_bytes(content)
            assert "not a store" in store.fails("collect", file)
            assert place.state() == {place.path.name: content}

    def test_damage_is_never_a_wrong_stack_or_value(self, stacktop, store, place):
        store.add(varied(1, NOON, 300))
        expected, whole = stacks(store("-proto", "store:cpu").stdout), place.path.read_bytes()
        used, rng = [at for at, byte in enumerate(whole) if byte], random.Random(1)
        outcomes = set()
        for at in rng.sample(used, 40):
            place.path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1:])
            with stacktop.start("-proto", "store:cpu", place.flag, stdout=-1, stderr=-1) as query:
                output, log = query.communicate()
            assert query.returncode == 2 or stacks(output) == expected, (at, log)
            outcomes.add(query.returncode)
        assert outcomes == {0, 2}


def test_the_default_store_is_under_the_data_folder(stacktop, tmp_path):
    file = cpu({"a": 1}).save(tmp_path / "cpu.pb.gz")
    stacktop("collect", file)
    assert leaves(stacktop, "store:cpu") == {"a": 1}
    assert (tmp_path / "home/.local/share/stacktop/store.db").exists()
    stacktop("collect", file, env={"XDG_DATA_HOME": str(tmp_path / "data")})
    assert (tmp_path / "data/stacktop/store.db").exists()


def test_no_name_is_special(stacktop, tmp_path):
    stacktop("collect", "-store=:memory:", cpu({"a": 1}).save(tmp_path / "cpu.pb.gz"))
    assert leaves(stacktop, "-store=:memory:", "store:cpu") == {"a": 1}


def test_a_store_of_version_1_opens_and_knows_its_profiles(stacktop, fixtures, tmp_path):
    """The fixture must never be made again: it stands for what users have."""
    (tmp_path / "old.db").write_bytes(gzip.decompress((fixtures / "store/v1.db.gz").read_bytes()))
    files = sorted(fixtures.glob("store/*.pb.gz"))
    assert "Read 2 profiles" in stacktop("store", "check", "-store=old.db").out
    assert "Stored 0" in stacktop("collect", "-store=old.db", "-label=instance=shop-1", *files).err
    source = 'store:cpu{instance="shop-1"}'
    assert (stacks(stacktop("-proto", "-store=old.db", source).stdout)
            == stacks(stacktop("-proto", *files).stdout))
    assert stacktop("-top", "-store=old.db", source).out == stacktop("-top", *files).out


@pytest.mark.parametrize("args, words", [
    (["-top", "store:"], "expected a sample type"),
    (["-top", 'store:cpu{a="b"'], "expected a comma or }"),
    (["-top", "store:cpua=b"], "single quotes"),
    (["-top", 'store:cpu{a=~"("}'], "invalid regex for a"),
    (["-top", "store:cpu@now-1h"], "FROM..UNTIL"),
    (["-top", "store:cpu@yesterday.."], '"yesterday" is not a time'),
    (["-top", "store:cpu@now..now-1h"], "must end after it starts"),
    (["store"], "usage"),
    (["store", "prune"], "-before"),
    (["store", "prune", "-before=1767268800000"], "counts seconds"),
    (["store", "list", "-before=now"], "goes with prune"),
    (["store", "list", "-store=."], "regular file"),
    (["store", "list", "-store=postgres://127.0.0.1/a"], "clickhouse://"),
    (["store", "list", "-store=clickhouse://127.0.0.1/a`b"], "letters, digits"),
    (["store", "list", "-store=clickhouse://127.0.0.1/a?cluster=b'"], "letters, digits"),
    (["store", "list", "-store=clickhouse://me:hunter2@127.0.0.1/a"], "CLICKHOUSE_PASSWORD"),
])
def test_mistakes_are_explained(stacktop, args, words):
    message = stacktop.fails(*args)
    assert words in message and "hunter2" not in message
