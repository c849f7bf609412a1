"""The store on SQLite. tests/cluster runs the same suite on ClickHouse."""
import contextlib
import gzip
import random
import sqlite3
import subprocess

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

    def test_a_flipped_bit_in_the_list_of_profiles_is_never_a_short_answer(self, stacktop, store,
                                                                           place):
        for pod in "ab":
            store("collect", f"-label=pod={pod}",
                  *(store.save(cpu({f"{pod}{i}": 1}, NOON + i * DAY // 40)) for i in range(4)))
        source = 'store:cpu{pod=~"a|b"}@2026-01-01T00:00:00Z..2026-01-02T00:00:00Z'
        expected, whole = store("-top", source).stdout, place.path.read_bytes()
        pages = place.run("SELECT rootpage - 1 FROM sqlite_master"
                          " WHERE name IN ('series', 'profiles', 'checksums')")
        used = [at for page, in pages for at in range(page * 4096, (page + 1) * 4096) if whole[at]]
        rng, failures = random.Random(1), 0
        for at in rng.sample(used, 150):
            place.path.write_bytes(
                whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1:])
            with stacktop.start("-top", source, place.flag, stdout=-1, stderr=-1) as query:
                output, log = query.communicate()
            assert query.returncode == 2 or output == expected, (at, log)
            failures += query.returncode == 2
        assert failures > 30

    def test_check_tells_how_to_get_past_a_lost_row(self, store, place):
        store.add(cpu({"a": 1}, NOON - DAY))
        store.add(cpu({"b": 1}))
        place.run(f"DELETE FROM profiles WHERE time < {NOON}")
        assert "damaged" in store.fails("-top", "store:cpu")
        store("store", "prune", store.fails("store", "check").split("store prune ")[1].split()[0])
        assert store.leaves("store:cpu") == {"b": 1}


def test_pruning_rescues_a_disk_without_a_free_byte(stacktop, tmp_path):
    for folder in "disk", "in":
        (tmp_path / folder).mkdir()
    for day in range(12):
        cpu({f"f{day}.{i}": 1 for i in range(4000)}, NOON + day * DAY).save(tmp_path / f"in/{day}")
    script = """set -e
        mount -t tmpfs -o size=16m none disk
        for file in in/*; do "$0" collect -store=disk/a.db "$file"; done
        cat /dev/zero >disk/filler || true
        "$0" store prune -store=disk/a.db -before=2026-01-12T00:00:00Z
        "$0" store check -store=disk/a.db
        head -c 3000000 /dev/zero >disk/more"""
    done = subprocess.run(["unshare", "--map-root-user", "--mount", "sh", "-c", script,
                           stacktop.path], cwd=tmp_path, env=stacktop.env, capture_output=True)
    if b"Stored" not in done.stderr and b"not permitted" in done.stderr:
        pytest.skip("namespaces are not allowed")
    assert done.returncode == 0 and b"Read 1 profile" in done.stdout, done.stderr


def test_a_store_of_version_1_gets_checksums_at_its_first_write(stacktop, fixtures, tmp_path):
    old = Place(tmp_path / "old.db")
    old.path.write_bytes(gzip.decompress((fixtures / "store/v1.db.gz").read_bytes()))
    expected = stacktop("-top", old.flag, "store:cpu").out
    stacktop("store", "prune", old.flag, "-before=2000-01-01T00:00:00Z")
    assert old.run("PRAGMA user_version") == [(1,)]
    stacktop("collect", old.flag, cpu({"a": 1}).save(tmp_path / "cpu.pb.gz"))
    assert stacktop("-top", old.flag, 'store:cpu{instance="shop-1"}').out == expected
    assert "Read 3 profiles" in stacktop("store", "check", old.flag).out
    old.run("UPDATE profiles SET duration = 7 WHERE upload = 1")
    assert "wrong checksum" in stacktop.fails("store", "check", old.flag)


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
