"""Dumps in the CSV files that log services export."""
import csv
import io
import json

import pytest

DUMPS = ["goroutines", "go_debug1", "go_heap", "gdb", "eu_stack", "jstack", "py_spy",
         "faulthandler", "call_tree"]
TEXTS = [*(f"dumps/{name}.txt" for name in DUMPS), "stacks/folded.txt", "stacks/perf_script.txt"]


def clock(ms):
    return f"10:15:{ms // 1000:02}.{ms % 1000:03}"


# A header, and the row of a text that was logged at some millisecond.
LAYOUTS = {
    "datadog": (["Date", "Host", "Service", "Content"],
                lambda ms, text: [f"2025-03-04T{clock(ms)}Z", '"web-1"', '"shop"', text]),
    "splunk": (["_raw", "_time", "host", "tag::eventtype"],
               lambda ms, text: [text, f"2025-03-04T{clock(ms)}+0100", "web-1", ""]),
    "cloudwatch": (["@timestamp", "@message"],
                   lambda ms, text: [f"2025-03-04 {clock(ms)}", text + "\n"]),
    "grafana": (["labels", "Time", "Line", "tsNs", "id"],
                lambda ms, text: ['{"app":"shop"}', "2025-03-04 10:15:00", text,
                                  f"1741083300{ms:03}000000", f"{ms}_a1"]),
    "kibana": (["@timestamp", "message", "_source"],
               lambda ms, text: [f"Mar 4, 2025 @ {clock(ms)}", text, json.dumps({"log": text})]),
    "text-alone": (["message"], lambda ms, text: [text]),
}


def table(rows, **style):
    out = io.StringIO()
    csv.writer(out, **style).writerows(rows)
    return out.getvalue()


def export(layout, records, **style):
    header, row = LAYOUTS[layout]
    return table([header, *(row(*record) for record in records)], **style)


def by_line(text, lines_per_ms=1):
    return [(n // lines_per_ms, line) for n, line in enumerate(text.splitlines())]


ORDERS = {
    "oldest-first": lambda text: by_line(text, 4),
    "newest-first": lambda text: by_line(text)[::-1],
    "one-cell": lambda text: [(9, "stopping"), (5, text), (1, "started, at last")],
}


@pytest.fixture
def read(stacktop):
    def run(source):
        done = stacktop("-folded", "-tagroot=thread,state", "-", stdin=source)
        return done.out, done.err
    return run


@pytest.fixture
def goroutines(fixtures):
    return (fixtures / "dumps/goroutines.txt").read_text()


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("layout", sorted(set(LAYOUTS) - {"text-alone"}))
def test_an_export_reads_as_the_clean_text(read, fixtures, layout, order):
    for name in TEXTS:
        text = (fixtures / name).read_text()
        assert (name, read(export(layout, ORDERS[order](text)))[0]) == (name, read(text)[0])


@pytest.mark.parametrize("style", [{"delimiter": ";"}, {"delimiter": "\t"},
                                   {"quoting": csv.QUOTE_ALL}, {"lineterminator": "\r"}])
def test_other_styles(read, goroutines, style):
    assert read(export("datadog", by_line(goroutines), **style)) == read(goroutines)


@pytest.mark.parametrize("around", ["sep=,\n{}", "Shop logs\n\n{}  \n", "See:\n```\n{}```\nWhy?"])
def test_text_around_the_table(read, goroutines, around):
    assert read(around.format(export("datadog", by_line(goroutines)[::-1]))) == read(goroutines)


def test_a_table_without_a_header(read, goroutines):
    source = export("splunk", by_line(goroutines)[::-1])
    assert read(source.split("\n", 1)[1]) == read(goroutines)


@pytest.mark.parametrize("name", ["goroutines", "gdb", "jstack"])
@pytest.mark.parametrize("layout, arrange", [
    ("datadog", lambda text: by_line(text, 5)[::-1]),
    ("datadog", lambda text: sorted(by_line(text, 5), key=lambda record: -record[0])),
    ("datadog", lambda text: by_line(text, 1000)),
    ("datadog", lambda text: by_line(text, 1000)[::-1]),
    ("text-alone", by_line),
    ("text-alone", lambda text: by_line(text)[::-1]),
])
def test_the_text_shows_the_order_where_the_times_do_not(read, fixtures, name, layout, arrange):
    text = (fixtures / f"dumps/{name}.txt").read_text()
    assert read(export(layout, arrange(text))) == read(text)


def test_rows_in_no_order_are_refused(stacktop, goroutines):
    records = sorted(by_line(goroutines, 9), key=lambda record: (-record[0], record[1]))
    assert "oldest first" in stacktop.fails("-top", "-", stdin=export("datadog", records))


def test_hosts_are_told_apart(read, goroutines):
    rows = [[clock(ms), host, line] for ms, line in by_line(goroutines) for host in "ab"]
    assert read(table([["time", "Host", "line"], *rows[::-1]])) == read(f"{goroutines}\n" * 2)


@pytest.mark.parametrize("records", [by_line, lambda text: [(1, text)]])
def test_a_cut_export_gives_its_whole_stacks(read, goroutines, records):
    source, end = export("datadog", records(goroutines)), "main.work(0xc000012345, {"
    stacks, warnings = read(source[:source.index(end) + len(end)])
    assert stacks == read(goroutines.split("goroutine 18")[0])[0] and "cut off" in warnings


def test_a_table_without_stacks_is_refused(stacktop):
    source = export("datadog", by_line("started\nstopped, at last\n"))
    assert "unrecognized" in stacktop.fails("-top", "-", stdin=source)
