"""A source that does not fit in memory fails by itself, and by name."""
import gzip
import re
import resource
import subprocess

import pytest

from collecting import Collector, cpu, leaves, wait_for
from http_mock import reply, serving

MEGABYTES = 120


def start_limited(stacktop, *args):
    """A sanitizer needs the whole address space, so there its own limit is used."""
    if re.search(b"__[at]san_init", open(stacktop.path, "rb").read()):
        stacktop.env |= dict.fromkeys(["ASAN_OPTIONS", "TSAN_OPTIONS"],
                                      "allocator_may_return_null=1:max_allocation_size_mb=20")
        return stacktop.start(*args, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    return stacktop.start(*args, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=lambda:
                          resource.setrlimit(resource.RLIMIT_DATA, (MEGABYTES << 20,) * 2))


def bomb():
    return gzip.compress(bytes(6 << 20), 1) * (MEGABYTES // 3)


def many_names():
    return b"".join(b"%x 1\n" % i for i in range(2_000_000))


def endless(request):
    request.send_response(200)
    request.end_headers()
    while True:
        request.wfile.write(b"a;b 1\n" * 100_000)


@pytest.mark.parametrize("make", [bomb, many_names])
def test_a_report_goes_on_without_it(stacktop, tmp_path, make):
    (tmp_path / "huge").write_bytes(make())
    (tmp_path / "small").write_text("main;kept 7\n")
    with start_limited(stacktop, "-top", "small", "huge", "small") as report:
        output, log = report.communicate()
    assert report.returncode == 0, log
    assert b"skipping huge: it is too large for the memory" in log and b" 14 total" in output


@pytest.mark.parametrize("make", [lambda: endless, lambda: reply(bomb())], ids=["endless", "bomb"])
def test_a_collector_outlives_it_round_after_round(stacktop, make):
    with serving({"/heap": make(), "/mutex": reply(cpu({"a": 1}).encode())}) as server, \
            start_limited(stacktop, "collect", "-every=100ms", server.url + "/heap",
                          server.url + "/mutex") as process:
        service = Collector(process)
        try:
            service.wait_for("/heap: it is too large for the memory")
            wait_for(lambda: process.poll() or sum(
                request.path == "/heap" for request in server.requests) > 4)
            service.stop()
        finally:
            process.kill()
    assert leaves(stacktop, "store:cpu") == {"a": 1}
