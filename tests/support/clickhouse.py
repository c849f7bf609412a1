"""Real ClickHouse shards on loopback, each a plain process in a folder of its own."""
import contextlib
import os
import shutil
import socket
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from pathlib import Path

CLUSTER = "pair"
USER, PASSWORD = "keeper", "s3cret &?'"

# The user "rationed" gets only a part of a larger answer, without an error.
USERS = f"""<yandex><profiles><default/><rationed><readonly>2</readonly>
  <max_rows_to_group_by>2</max_rows_to_group_by><max_block_size>1</max_block_size>
  <group_by_overflow_mode>break</group_by_overflow_mode></rationed></profiles>
<quotas><default/></quotas><users>
<rationed><password/><networks><ip>127.0.0.0/8</ip></networks>
  <profile>rationed</profile><quota>default</quota></rationed>
<default><password/><networks><ip>127.0.0.0/8</ip></networks>
  <profile>default</profile><quota>default</quota></default>
<{USER}><password>{PASSWORD.replace("&", "&amp;")}</password>
  <networks><ip>127.0.0.0/8</ip></networks><profile>default</profile><quota>default</quota></{USER}>
</users></yandex>"""


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0)))
                   for _ in range(count)]
        ports = [server.getsockname()[1] for server in servers]
    return ports


class Shard:
    def __init__(self, folder: Path, host: str, http_port: int, tcp_port: int) -> None:
        self.folder, self.host, self.http_port, self.tcp_port = folder, host, http_port, tcp_port
        self.address = f"{host}:{http_port}"
        self.process: subprocess.Popen[bytes] | None = None

    def replica(self) -> str:
        return f"<replica><host>{self.host}</host><port>{self.tcp_port}</port></replica>"

    def configure(self, clusters: str) -> None:
        self.folder.mkdir(exist_ok=True)
        (self.folder / "users.xml").write_text(USERS)
        (self.folder / "config.xml").write_text(f"""<yandex>
<logger><level>warning</level><console>1</console></logger><listen_host>{self.host}</listen_host>
<http_port>{self.http_port}</http_port><tcp_port>{self.tcp_port}</tcp_port>
<path>{self.folder}/</path><tmp_path>{self.folder}/tmp/</tmp_path>
<users_config>users.xml</users_config><default_profile>default</default_profile>
<mark_cache_size>268435456</mark_cache_size><remote_servers>{clusters}</remote_servers></yandex>""")

    def start(self) -> None:
        program = shutil.which("clickhouse-server", path=os.environ["PATH"] + ":/usr/sbin")
        assert program, "install the packages in packaging/packages/cluster.txt"
        # SIGXFSZ stays ignored, so that a limit on the size of files acts as a full disk.
        self.process = subprocess.Popen(
            [program, f"--config-file={self.folder}/config.xml"], cwd=self.folder,
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, restore_signals=False)

    def wait_until_up(self) -> None:
        deadline = time.monotonic() + 120
        while True:
            with contextlib.suppress(OSError):
                socket.create_connection((self.host, self.tcp_port)).close()
                self.query("SELECT 1")
                return
            assert self.process and self.process.poll() is None, f"see {self.folder}/config.xml"
            assert time.monotonic() < deadline, "the shard does not answer"
            time.sleep(0.05)

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    @contextlib.contextmanager
    def stopped(self) -> Iterator[None]:
        self.kill()
        try:
            yield
        finally:
            self.start()
            self.wait_until_up()

    def query(self, sql: str) -> str:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"http://{self.address}/", sql.encode(), timeout=120) as answer:
                return str(answer.read().decode().strip())
        except urllib.error.HTTPError as error:
            raise RuntimeError(error.read().decode()) from None


def describe_clusters(shards: list[Shard], members: dict[Shard, int]) -> str:
    """`members` gives the shards of CLUSTER in order, each with its weight."""
    weighted = "".join(f"<shard><weight>{weight}</weight>{shard.replica()}</shard>"
                       for shard, weight in members.items())
    replicas = "".join(shard.replica() for shard in shards)
    return f"<{CLUSTER}>{weighted}</{CLUSTER}><mirror><shard>{replicas}</shard></mirror>"


def arrange(shards: list[Shard], members: dict[Shard, int]) -> None:
    """Starts all the servers anew, with these as the cluster."""
    for shard in shards:
        shard.kill()
        shard.configure(describe_clusters(shards, members))
        shard.start()
    for shard in shards:
        shard.wait_until_up()


@contextlib.contextmanager
def two_shards(folder: Path) -> Iterator[list[Shard]]:
    """As on two machines, they have the same HTTP port at different addresses."""
    http_port, *tcp_ports = free_ports(3)
    shards = [Shard(folder / f"shard{number}", f"127.0.0.{number}", http_port, port)
              for number, port in enumerate(tcp_ports, 1)]
    try:
        arrange(shards, dict.fromkeys(shards, 1))
        yield shards
    finally:
        for shard in shards:
            shard.kill()
