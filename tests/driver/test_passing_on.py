"""Results that outlive the run: in a folder of sources, or in the hands of others."""
import base64
import gzip
import re
import subprocess

import pytest
from http_mock import reply, serving


def content(done):
    packed = re.search(r'id="report">(.*?)<', done.out)
    return gzip.decompress(base64.b64decode(packed[1])).decode() if packed else done.out


@pytest.mark.parametrize("report", ["-flamegraph", "-html", "-speedscope", "-svg", "-callgrind"])
@pytest.mark.parametrize("sources", [["log"], ["log", "log", "log"], ["-diff_base=log", "log"]])
def test_a_skipped_line_is_counted_but_not_quoted(stacktop, tmp_path, report, sources):
    (tmp_path / "log").write_text("main;a 5\nmain;b 7\nlogin: password=hunter2\nmain;c 1\n")
    if report == "-speedscope" and len(sources) == 2:
        sources = ["-base=log", "log", "log"]
    done = stacktop(report, *sources)
    assert "hunter2" in done.err and "hunter2" not in content(done)
    assert ("skipped 1 line" in content(done)) == (report in ("-flamegraph", "-html"))


@pytest.mark.parametrize("report", ["-flamegraph", "-html", "-speedscope"])
def test_a_url_is_passed_on_without_its_path(stacktop, report):
    with serving({"/s3cret": reply(b"main;a 5\nmain;b 7\n")}) as server:
        url = f"{server.url}/s3cret"
        for words in [url], [url, f"{url}/gone"], [f"-base={url}", url, url]:
            assert "s3cret" not in content(stacktop(report, *words))


@pytest.mark.parametrize("report", ["-proto", "-folded", "-top"])
def test_a_result_never_joins_its_sources(stacktop, tmp_path, report):
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs/a").write_text("main;work 5\n")
    assert "put it elsewhere" in stacktop.fails(report, "-output=runs/sum", "./runs/")
    with open(tmp_path / "runs/sum", "x") as output:
        assert stacktop.start(report, "runs", stdout=output, stderr=subprocess.DEVNULL).wait() == 2
    stacktop("-flamegraph", "-output=runs/picture.svg", "runs")
    assert stacktop("-folded", "runs").out == "main;work 5\n"


@pytest.mark.parametrize("piece", ["x", "W", "a.", "é\\\"&"])
def test_a_very_long_name_is_drawn(stacktop, tmp_path, piece):
    (tmp_path / "long").write_text(f"main;{piece * 17000} 5\nmain;b{piece * 17000} 4\n")
    out = stacktop("-svg", "long").out
    assert "…" in out and "5 (55.56%)" in out
