"""For the tests of the store: made-up profiles, a server of them, and a running collector."""
import collections
import contextlib
import http.server
import random
import resource
import signal
import subprocess
import threading
import time
import urllib.parse

from profiles import Profile, decode

SECOND = 10**9
DAY = 86400 * SECOND
NOON = 1_767_268_800 * SECOND  # 2026-01-01T12:00:00Z
HEAP_TYPES = ("alloc_objects/count", "alloc_space/bytes", "inuse_objects/count",
              "inuse_space/bytes")


def cpu(weights, time=NOON, unit="nanoseconds"):
    """`weights` gives the value of each leaf function."""
    profile = Profile("samples/count", f"cpu/{unit}", period=(f"cpu/{unit}", 10), time=time,
                      duration=SECOND)
    for name, weight in weights.items():
        profile.sample([name, "main"], 1, weight)
    return profile


def heap(allocated, in_use=7, start=0x400000, vdso=0x7f0000000000, rate=1, time=0):
    profile = Profile(*HEAP_TYPES, period=("space/bytes", rate), time=time)
    profile.mapping("/srv/shop", start, start + 0x1000, has_functions=True)
    profile.mapping("[vdso]", vdso, vdso + 0x2000)
    for name, size in allocated.items():
        profile.sample([name, "main"], size // 10, size, 1, in_use, labels={"bytes": 10})
    return profile


def varied(seed, time, sample_count=60):
    """All that a frame or a sample can hold, in a program that lies somewhere else each time."""
    rng = random.Random(seed)
    profile = Profile("samples/count", "cpu/nanoseconds", period=("cpu/nanoseconds", 10**7),
                      time=time, duration=10 * SECOND)
    starts = [0x400000 + (seed << 20), 0x7f0000000000 + (seed << 24)]
    mappings = [profile.mapping(file, start, start + 0x9000, 0x1000, file[-2:] * 8, True)
                for file, start in zip(["/srv/shop-ab", "/lib/libcart.so.cd"], starts)]
    sites = []
    for site in range(40):
        lines = [(f"shop.step{(site + depth * 7) % 25}", f"step{depth}.go", 10 + site, site % 3)
                 for depth in range(1 + (site % 4 == 0))]
        sites.append(profile.location(starts[site % 2] + site * 16, mappings[site % 2], lines))
    sites.append(profile.location(0x1234, 0, [("outside", "", 0)]))
    labels = [{}, {}, {"route": "/pay"}, {"route": ["/a", "/b"], "size": (64, "bytes")}]
    for _ in range(sample_count):
        count = rng.randint(1, 9)
        profile.sample(rng.choices(sites, k=rng.choice([0, 1, 1, 2, 9])), count, count * 10**7,
                       labels=rng.choice(labels))
    return profile.set_text(13, f"run {seed % 2}")


def leaves(stacktop, *args):
    """The value of each leaf function, in the last sample type."""
    totals = collections.Counter()
    for sample in decode(stacktop("-proto", *args).stdout).samples:
        totals[sample.frames[0].name] += sample.values[-1]
    return dict(totals)


def wait_for(condition, what="a condition", seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)


@contextlib.contextmanager
def limited(pid, kind, limit):
    usual = resource.prlimit(pid, kind)
    resource.prlimit(pid, kind, (limit, usual[1]))
    yield
    with contextlib.suppress(ProcessLookupError):
        resource.prlimit(pid, kind, usual)


def file_size_limit(pid, size):
    return limited(pid, resource.RLIMIT_FSIZE, size)


class Target(http.server.ThreadingHTTPServer):
    """Serves /debug/pprof/NAME from `pages[NAME]`, a function of the number of earlier requests.

    It returns a profile, or None for a failure.
    """

    def __init__(self, **pages):
        super().__init__(("127.0.0.1", 0), TargetHandler)
        self.pages, self.requests = pages, collections.defaultdict(list)
        self.address = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def url(self, name):
        return f"http://{self.address}/debug/pprof/{name}"

    def wait_for(self, name, count):
        """Fetches of one page never overlap, so `count` have then been handed on for storing."""
        wait_for(lambda: len(self.requests[name]) > count, f"{count} requests for {name}")

    def handle_error(self, request, client_address):
        """A collector that has ended does not take its answer."""

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()


class TargetHandler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        url = urllib.parse.urlsplit(self.path)
        name = url.path.removeprefix("/debug/pprof/")
        requests = self.server.requests[name]
        requests.append(url.query)
        profile = self.server.pages.get(name, lambda _: None)(len(requests) - 1)
        body = profile.encode() if profile else b""
        self.send_response(200 if profile else 503)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


def in_turn(*profiles):
    """A page that gives these one after another, and then fails."""
    return lambda turn: profiles[turn] if turn < len(profiles) else None


class Collector:
    def __init__(self, process):
        self.process, self.log = process, ""
        self.reader = threading.Thread(target=self.read_log)
        self.reader.start()

    def read_log(self):
        for line in self.process.stderr:
            self.log += line.decode(errors="replace")

    def wait_for(self, words):
        wait_for(lambda: words in self.log or not self.reader.is_alive(), repr(words))
        assert words in self.log

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        self.reader.join(90)
        assert self.process.wait(90) == 0, self.log
        return self.log


@contextlib.contextmanager
def collecting(stacktop, *args):
    with stacktop.start("collect", *args, stderr=subprocess.PIPE) as process:
        collector = Collector(process)
        try:
            yield collector
        finally:
            process.kill()
            collector.reader.join()
