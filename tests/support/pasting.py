"""The ways in which a dump reaches us. Each turns its text into bytes that must read the same."""
import gzip
import html
import json


def each_line(change):
    return lambda text: "".join(change(number, line) + "\n"
                                for number, line in enumerate(text.splitlines())).encode()


def stamp(number):
    """As RFC 3339 clocks often write it, without a fraction of zero."""
    return f"2025-03-31T23:59:{number // 4 % 60:02}{['', '.25', '.5', '.75'][number % 4]}Z"


def syslog_time(number):
    return f"Mar 31 23:59:{50 + number}" if number < 10 else f"Apr  1 00:00:{number % 60:02}"


def journald(text):
    lines = filter(None, text.expandtabs(8).splitlines())
    return each_line(lambda n, line: f"{syslog_time(n)} web-1 shop[812]: {line}")("\n".join(lines))


def docker_json(text):
    return each_line(lambda n, line: json.dumps(
        {"log": line + "\n", "stream": "stderr", "time": stamp(n)}).replace("<", "\\u003c"))(text)


def one_record(text):
    return json.dumps({"level": "error", "msg": "stuck", "stacks": text}).encode() + b"\n"


def parts(line, size):
    return [line[start:start + size] for start in range(0, len(line), size)] or [""]


def cri_in_parts(text):
    lines = (parts(line, 60) for line in text.splitlines())
    return "".join(f"{stamp(n)} stdout {'P' if i + 1 < len(line) else 'F'} {part}\n"
                   for n, line in enumerate(lines) for i, part in enumerate(line)).encode()


def docker_in_parts(text):
    return "".join(json.dumps({"log": part, "stream": "stdout"}) + "\n"
                   for line in text.splitlines(True) for part in parts(line, 16384)).encode()


def csv_newest_first(text):
    rows = [f'10:15:02.{n:06},web-1,"{line}"\n'
            for n, line in enumerate(text.replace('"', '""').splitlines())]
    return "".join(["Date,Host,Content\n", *reversed(rows)]).encode()


def deep_in_a_log(text):
    noise = "".join(f"{stamp(n)} served /cart in {n} ms\n" for n in range(5000)).encode()
    return noise + each_line(lambda n, line: f"{stamp(n)} {line}")(text + "\n") + noise


WAYS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf16-unmarked": lambda text: text.encode("utf-16-be"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "no-last-break": lambda text: text.rstrip().encode(),
    "spaces": lambda text: text.expandtabs(4).encode(),
    "no-break-spaces": lambda text: text.expandtabs(4).replace(" ", "\xa0").encode(),
    "double-spaced": lambda text: text.replace("\n", "\n\n").encode(),
    "markdown": lambda text: f"It hangs (see #4):\n\n```\n{text}```\n\nIs it close(ch)".encode(),
    "html": lambda text: f"<html><body><pre>{html.escape(text)}</pre></body></html>".encode(),
    "indented": each_line(lambda n, line: f"    {line}  "),
    "quoted": each_line(lambda n, line: f"> > {line}".rstrip()),
    "bars": each_line(lambda n, line: f"| {line} | |"),
    "colours": each_line(lambda n, line: f"\x1b[1;31m{line[:5]}\x1b[0m{line[5:]}\x1b[K"),
    "numbered": each_line(lambda n, line: f"{n + 1:6}\t{line}"),
    "grep": each_line(lambda n, line: f"logs/shop.log:{n + 1}:{line}"),
    "grep-n": each_line(lambda n, line: f"{3 * n + 8}:{line}"),
    "grep-H": each_line(lambda n, line: f"logs/shop.log.1:{line}"),
    "grep-of-log": each_line(lambda n, line: f"out:{n + 1}:{stamp(n)} {line}"),
    "epoch": each_line(lambda n, line: f"{1741083302 + n} {line}"),
    "klog": each_line(lambda n, line: f"I0304 10:15:02.{n:06}     812 dump.go:41] {line}"),
    "python": each_line(lambda n, line: f"INFO:shop.debug:{line}"),
    "logback": each_line(lambda n, line: f"10:15:02.{n:03} [main] INFO  c.s.Dump - {line}"),
    "keys": each_line(lambda n, line: f"ts={stamp(n)} app=shop {line}"),
    "keys-unquoted": each_line(lambda n, line: f"level=info app=shop msg={line}"),
    "timestamps": each_line(lambda n, line: f"{stamp(n)} {line}"),
    "dmesg": each_line(lambda n, line: f"[{9995 + n:5}.{n:06}] {line}"),
    "cri": each_line(lambda n, line: f"{stamp(n)} stderr F {line}"),
    "kubectl": each_line(lambda n, line: f"[pod/shop-7d9c6b5f4-x2k8q/shop] {stamp(n)} {line}"),
    "compose": each_line(lambda n, line: f"shop-1  | {line}"),
    "logfmt": each_line(lambda n, line: f"ts={stamp(n)} msg={json.dumps(line)} app=shop"),
    "journald": journald,
    "docker-json": docker_json,
    "cri-in-parts": cri_in_parts,
    "one-record": one_record,
    "record-in-docker": lambda text: docker_json(one_record(text).decode()),
    "csv": csv_newest_first,
    "deep-in-a-log": deep_in_a_log,
}
