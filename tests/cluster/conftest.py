"""Two shards for all tests, and a database on them for each."""
import itertools

import pytest

from clickhouse import CLUSTER, two_shards
from collecting import file_size_limit

TABLES = ["profiles", "samples", "stacks", "parts"]
NUMBERS = itertools.count()


@pytest.fixture(scope="session")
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
