"""Profiles and symbols from servers: a real one in Go, and mocks for what it would not do."""
import base64
import gzip
import re
import socket
import ssl
import threading
import urllib.request

import go_server
import pytest
from http_mock import hang, redirect, reply, serving, tunnel
from native import tool
from profiles import Profile, decode

HEAP, SYMBOL = "/debug/pprof/heap", "/debug/pprof/symbol"
NAMED = Profile().sample(["leaf", "root"], 7).encode()
SECRET = "hunter2"


def flat(done):
    """The rows of a -top report, as {name: flat}."""
    rows = (line.split(None, 5) for line in done.out.partition("cum%\n")[2].splitlines())
    return {row[5]: row[0] for row in rows if row[0] != "0"}


def saved_copies(stacktop):
    return sorted((stacktop.folder / "home/pprof").glob("*"))


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return go_server.build(tmp_path_factory.mktemp("go"))


@pytest.fixture(scope="module")
def address(program):
    with go_server.running(program) as listening:
        yield listening


def test_go_cpu_is_the_default_page(stacktop, address):
    done = stacktop("-top", "-seconds=1", address)
    assert f"http://{address}/debug/pprof/profile?seconds=1\n" in done.err
    assert "Type: cpu" in done.out and "main.spin" in done.out
    [copy] = saved_copies(stacktop)
    assert copy.name == "pprof.server.samples.cpu.001.pb.gz"
    assert stacktop("-top", copy).out == done.out


@pytest.mark.parametrize("page, options, row", [
    ("heap", ["-unit=MB"], r"8MB .* main\.hoard"),
    ("heap?debug=1", ["-unit=MB"], r"8MB .* main\.hoard"),
    ("goroutine", [], r" 5 +\S+%  main\.park"),
    ("goroutine?debug=2", [], r" 5 +\S+%  main\.park"),
    ("block", [], r"main\.awaitTimer"),
    ("mutex", [], r"main\.contend"),
])
def test_go_pages(stacktop, address, page, options, row):
    done = stacktop("-top", "-trim=false", *options, f"http://{address}/debug/pprof/{page}")
    assert re.search(row, done.out), done.out


def test_go_names_its_own_addresses(stacktop, address):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    text = direct.open(f"http://{address}{HEAP}?debug=1").read()
    routes = {HEAP: reply(re.sub(rb"(?m)^#.*\n", b"", text)),
              SYMBOL: lambda request: redirect(f"http://{address}{request.path}")(request)}
    with serving(routes) as server:
        assert flat(stacktop("-top", "-unit=MB", server.url + HEAP))["main.hoard"] == "8MB"


def test_go_index_and_errors(stacktop, address):
    assert "not a profile" in stacktop.fails("-top", address + SYMBOL)
    message = stacktop.fails("-top", f"{address}/debug/pprof/")
    assert "allocs, block, goroutine, heap, mutex, profile, threadcreate" in message
    assert "404 Not Found: Unknown profile" in stacktop.fails("-top", f"{address}/debug/pprof/x")
    assert "does not speak TLS" in stacktop.fails("-top", f"https://{address}{HEAP}")


def test_unix_socket(stacktop, program, monkeypatch):
    monkeypatch.chdir(stacktop.folder)  # The path of a socket must be short.
    with go_server.running(program, "go.sock"):
        assert "main.hoard" in stacktop("-top", "-unix_socket=go.sock", "localhost" + HEAP).out
    assert "gone.sock" in stacktop.fails("-top", "-unix_socket=gone.sock", "localhost" + HEAP)


@pytest.mark.parametrize("name", ["cpu.pb.gz", "./x/y", "x/y", "cpu-12:30.pb.gz", "/x:80/y",
                                  "./debug/pprof/heap", "a@b.pb.gz"])
def test_missing_file_is_no_url(stacktop, name):
    assert stacktop.fails("-top", name).splitlines() == [
        f"stacktop: {name}: cannot open it: No such file or directory"]


def test_seconds_replaces_the_parameter(stacktop):
    with serving({"/p": reply(NAMED)}) as server:
        stacktop("-top", "-seconds=3", server.url + "/p?z=%2f&seconds=9&gc=1#part")
        stacktop("-top", f":{server.server_port}/p?seconds=9")
    assert [request.path for request in server.requests] == ["/p?z=%2f&gc=1&seconds=3",
                                                             "/p?seconds=9"]


def test_many_urls_are_fetched_at_once(stacktop):
    count = 200
    everyone = threading.Barrier(count)

    def answer_when_all_have_asked(request):
        everyone.wait(60)
        reply(NAMED)(request)

    with serving({"/p": answer_when_all_have_asked}) as server:
        assert flat(stacktop("-top", *[server.url + "/p"] * count)) == {"leaf": str(7 * count)}


def stall(request):
    reply(NAMED[:10], headers={"Content-Length": len(NAMED)})(request)
    hang(request)


@pytest.mark.parametrize("answer, options, cause", [
    (hang, ["-timeout=1"], "timed out waiting for an answer; -timeout"),
    (stall, ["-timeout=1"], "timed out in the middle"),
    (reply(b"a;b 1\n", headers={"Content-Length": 99}), [], "cut off after 6 bytes"),
    (reply(gzip.compress(b"a;b 1\n" * 999)[:-9], headers={"Content-Encoding": "gzip"}), [],
     "truncated"),
    (reply(b"a;b 1\n" * 999), ["-max_input=1kB"], "max_input"),
    (reply(b""), [], "empty"),
    (lambda request: None, [], "without an answer"),
    (lambda request: request.wfile.write(b"-ERR unknown command\r\n"), [], "not HTTP"),
    (reply(b"overloaded\n", 503), [], "503 Service Unavailable: overloaded"),
    (reply(b"", 401), [], "401 Unauthorized; -header"),
    (redirect("/p"), [], "more than 10 redirects"),
])
def test_failures(stacktop, answer, options, cause):
    with serving({"/p": answer}) as server:
        message = stacktop.fails("-top", *options, server.url + "/p")
    assert f"stacktop: {server.url}/p: " in message and cause in message
    assert not saved_copies(stacktop)


@pytest.mark.parametrize("other", ["-diff_base=cpu", "-normalize -base=cpu", "-base={url}/gone"])
def test_a_fetch_is_saved_though_its_base_is_of_no_use(stacktop, other):
    Profile("cpu/nanoseconds").sample(["old"], 1).save(stacktop.folder / "cpu")
    with serving({"/p": reply(b"main;rare 7\n"), "/gone": reply(b"", 404)}) as server:
        stacktop.fails("-top", *other.format(url=server.url).split(), server.url + "/p")
    [copy] = saved_copies(stacktop)
    assert stacktop("-folded", copy).out == "main;rare 7\n"


def test_connection_refused(stacktop):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        assert "Connection refused" in stacktop.fails("-top", f":{unheard.getsockname()[1]}")


def test_redirect_to_a_file_is_refused(stacktop):
    (stacktop.folder / "local").write_bytes(NAMED)
    with serving({"/p": redirect(f"file://{stacktop.folder}/local")}) as server:
        assert "only http and https" in stacktop.fails("-top", server.url + "/p")


def test_headers(stacktop):
    (stacktop.folder / "headers").write_text("# The tenant.\nX-Scope: a b\r\n\nHost: named\n")
    with serving({"/p": reply(NAMED)}) as server:
        stacktop("-top", "-header=@headers", "-header=X-Key: 1", server.url + "/p")
        assert "-header=@none" in stacktop.fails("-top", "-header=@none", server.url + "/p")
        for bad in [SECRET, f"A B: {SECRET}", f"A: {SECRET}\r\nB: c"]:
            message = stacktop.fails("-top", "-header", bad, server.url + "/p")
            assert "Name: value" in message and SECRET not in message
    [request] = server.requests
    assert [request.headers[name] for name in ("X-Scope", "Host", "X-Key")] == ["a b", "named", "1"]


def with_password(url, password=SECRET):
    return url.replace("://", f"://ann:{password}@")


def test_credentials_stay_with_their_server(stacktop):
    with serving({}) as first, serving({"/away": redirect(first.url + "/back")}) as second:
        first.routes.update({"/p": redirect("/near"), "/near": redirect(second.url + "/away"),
                             "/back": reply(NAMED)})
        stacktop("-top", "-header=X-Key: 1", with_password(first.url, "a%40b") + "/p")
    seen = {request.path: (request.headers["X-Key"], request.headers["Authorization"])
            for request in first.requests + second.requests}
    both = "1", "Basic " + base64.b64encode(b"ann:a@b").decode()
    assert seen == {"/p": both, "/near": both, "/away": (None, None), "/back": (None, None)}


@pytest.mark.parametrize("password", [SECRET, f"a/{SECRET}", f"a@{SECRET}", f"#{SECRET}"])
def test_secrets_are_never_shown_or_saved(stacktop, password):
    routes = {HEAP: reply(addresses_only(0x1000)), "/p": reply(SECRET.encode(), 403)}
    with serving(routes) as server:
        url = with_password(server.url, password)
        done = stacktop("-proto", f"-header=X-Key: {SECRET}", f"{url}{HEAP}?gc=1&Token={SECRET}",
                        url + "/p")
    assert f"{server.url}{HEAP}?gc=1&Token=***" in done.err and server.url + SYMBOL in done.err
    [copy] = saved_copies(stacktop)
    for data in done.stderr, gzip.decompress(done.stdout), gzip.decompress(copy.read_bytes()):
        assert SECRET.encode() not in data
    assert all(request.headers["Authorization"] and request.headers["X-Key"]
               for request in server.requests)


@pytest.mark.parametrize("words", [
    ["{url}/" + SECRET + HEAP], ["{url}/p?k=" + SECRET],
    ["{url}/p?" + SECRET], ["{url}/p?" + SECRET + "=="],
    ["{url}/p?gc=1;k=" + SECRET], [f"-header=X-Key: {SECRET}", "{url}/p"],
    ["-header", "Authorization:", "Bearer", SECRET, "{url}/p"],
    [f"http:/ann:{SECRET}@localhost/p"], [f"localhost/p?k={SECRET}"]])
def test_no_failure_shows_a_secret(stacktop, words):
    with serving({"/p": reply(f"cannot serve {SECRET}".encode(), 502)}) as server:
        message = stacktop.fails("-top", *(word.format(url=server.url) for word in words))
    assert SECRET not in message


@pytest.mark.parametrize("flags, cause", [
    (["-top", "-focus=(a"], "focus: invalid regex"), (["-list=*spin"], "list: invalid regex"),
    (["-top", "-tagignore=(a"], "tagignore: invalid regex"),
    (["-top", "-symbolize_skip=("], "-symbolize_skip"),
    (["-top", "-output=gone/top.txt"], "cannot write gone/top.txt"),
    (["-top", "-diff_base=typo"], "typo"), (["-compare"], "nothing to compare with"),
    (["-top", "-output=."], "Is a directory")])
def test_slips_are_found_before_the_fetch(stacktop, flags, cause):
    with serving({"/p": reply(NAMED)}) as server:
        assert cause in stacktop.fails(*flags, server.url + "/p")
    assert server.requests == []


def test_name_that_is_no_regex_waits_for_the_profile(stacktop):
    with serving({"/p": reply(b"main;main.(*T).Put 3\nmain;other 4\n")}) as server:
        done = stacktop("-top", "-focus=main.(*T).Put", server.url + "/p")
    assert flat(done) == {"main.(*T).Put": "3"}


@pytest.mark.parametrize("variable", ["http_proxy", "HTTP_PROXY"])
def test_proxy(stacktop, variable):
    behind = "http://app.invalid:6060/p"
    with serving({behind: reply(NAMED)}) as proxy, serving({"/p": reply(NAMED)}) as local:
        done = stacktop("-top", behind, local.url + "/p", env={variable: with_password(proxy.url)})
    assert flat(done) == {"leaf": "14"}
    [request] = proxy.requests
    assert request.headers["Proxy-Authorization"]


def test_no_proxy(stacktop):
    with serving({}) as proxy, serving({"/p": reply(NAMED)}) as server:
        url = f"app.localhost:{server.server_port}/p"  # libcurl itself takes this for loopback.
        stacktop.fails("-top", url, env={"HTTP_PROXY": proxy.url})
        stacktop("-top", url, env={"HTTP_PROXY": proxy.url, "NO_PROXY": "other,app.localhost"})
    assert len(proxy.requests) == len(server.requests) == 1


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for name in "server", "client":
        tool("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
             "-nodes", "-subj", f"/CN={name}", "-addext",
             "subjectAltName=IP:127.0.0.1,DNS:app.invalid",
             "-keyout", f"{name}.key", "-out", f"{name}.pem", folder=folder)
    return folder


def tls(keys, clients=ssl.CERT_NONE):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(keys / "server.pem", keys / "server.key")
    context.load_verify_locations(keys / "client.pem")
    context.verify_mode = clients
    return context


def identity(keys):
    return [f"-tls_ca={keys}/server.pem", f"-tls_cert={keys}/client.pem",
            f"-tls_key={keys}/client.key"]


def test_tls_checks_the_server(stacktop, keys):
    with serving({"/p": redirect("/q"), "/q": reply(NAMED)}, tls(keys)) as server:
        url = server.url + "/p"
        assert "-tls_ca" in stacktop.fails("-top", url)
        assert "-tls_ca" in stacktop.fails("-top", f"-tls_ca={keys}/client.pem", url)
        assert "-tls_ca=none: No such file" in stacktop.fails("-top", "-tls_ca=none", url)
        assert not server.requests
        for done in (stacktop("-top", f"-tls_ca={keys}/server.pem", url),
                     stacktop("-top", "-tls_ca=/dev/stdin", url,
                              stdin=(keys / "server.pem").read_text()),
                     stacktop("-top", url, env={"SSL_CERT_FILE": str(keys / "server.pem")}),
                     stacktop("-top", url.replace("https", "https+insecure"))):
            assert flat(done) == {"leaf": "7"}


def test_tls_client_certificate(stacktop, keys):
    routes = {HEAP: reply(addresses_only(0x1000)), SYMBOL: names}
    with serving(routes, tls(keys, ssl.CERT_REQUIRED)) as server:
        authority, certificate, key = identity(keys)
        url = server.url + HEAP
        assert flat(stacktop("-top", authority, certificate, key, url)) == {"at_1000": "1"}
        assert "together" in stacktop.fails("-top", authority, certificate, url)
        assert "-tls_cert" in stacktop.fails("-top", authority, url)
        assert "matching pair" in stacktop.fails("-top", authority, certificate,
                                                 f"-tls_key={keys}/server.pem", url)


def test_https_through_a_proxy(stacktop, keys):
    routes = {HEAP: reply(addresses_only(0x1000)), SYMBOL: names}
    with serving(routes, tls(keys, ssl.CERT_REQUIRED)) as server, serving({
            "app.invalid:443": tunnel(server), "shut.invalid:443": reply(b"", 407)}) as proxy:
        env = {"https_proxy": with_password(proxy.url)}
        done = stacktop("-top", *identity(keys), "-header=X-Key: 1", "https://app.invalid" + HEAP,
                        env=env)
        message = stacktop.fails("-top", "https://shut.invalid/p", env=env)
    assert flat(done) == {"at_1000": "1"}
    assert "the proxy answered 407" in message and SECRET not in message
    for party, expected in (proxy, (True, False)), (server, (False, True)):
        assert {("Proxy-Authorization" in request.headers, "X-Key" in request.headers)
                for request in party.requests} == {expected}


def test_trust_and_certificate_stay_with_their_server(stacktop, keys):
    certificates = []

    def note_certificate(request):
        certificates.append(request.connection.getpeercert())
        reply(NAMED)(request)

    with serving({"/p": note_certificate}, tls(keys, ssl.CERT_OPTIONAL)) as other, \
            serving({"/p": redirect(other.url + "/p")}, tls(keys)) as first:
        stacktop("-top", *identity(keys), first.url + "/p")
        message = stacktop.fails("-top", first.url.replace("https", "https+insecure") + "/p")
    assert certificates == [None]
    assert f"redirected to {other.url}/p" in message


def addresses_only(*addresses, start=0x1000, file="/srv/not-here"):
    profile = Profile()
    mapping = profile.mapping(file, start, start + 0x100000)
    for address in addresses:
        profile.sample([profile.location(address, mapping)], 1)
    return profile.encode()


def asked(request):
    return (request.body.decode() or request.path.partition("?")[2]).split("+")


def names(request):
    lines = "".join(f"{address}\tat_{address[2:]}\n" for address in asked(request))
    reply(f"num_symbols: 1\n{lines}".encode())(request)


@pytest.mark.parametrize("page, symbols", [
    ("/x/debug/pprof/block", "/x/debug/pprof/symbol"), ("/pprof/heap", "/pprof/symbol"),
    ("/pprof/other", "/pprof/symbolz"), ("/heapz", "/symbolz")])
def test_symbol_page(stacktop, page, symbols):
    with serving({page: reply(addresses_only(0x1010, 0x1020)), symbols: names}) as server:
        done = stacktop("-top", server.url + page + "?a=b")
    assert flat(done) == {"at_1010": "1", "at_1020": "1"} and "warning" not in done.err
    request = server.requests[1]
    assert (request.command, request.path, request.body) == ("POST", symbols, b"0x1010+0x1020")


def test_refused_post_becomes_gets_that_fit(stacktop):
    def get_only(request):
        (names if request.command == "GET" else reply(b"", 405))(request)

    addresses = range(0x1000, 0x2000)
    with serving({HEAP: reply(addresses_only(*addresses)), SYMBOL: get_only}) as server:
        samples = decode(stacktop("-proto", server.url + HEAP).stdout).samples
    assert [sample.frames[0].name for sample in samples] == [f"at_{a:x}" for a in addresses]
    assert max(len(request.path) for request in server.requests) < 8000


def test_addresses_go_back_to_where_the_server_has_them(stacktop):
    (stacktop.folder / "local").write_bytes(addresses_only(0x1010))
    routes = {HEAP: reply(addresses_only(0x7020, start=0x7000)), SYMBOL: names}
    with serving(routes) as server:
        done = stacktop("-top", "local", server.url + HEAP)
    assert flat(done) == {"at_7010": "1", "at_7020": "1"}


def test_each_server_names_its_own_program(stacktop):
    def server_of(name):
        return serving({HEAP: reply(addresses_only(0x1010, file="")),
                        SYMBOL: reply(b"0x1010 " + name + b"\n")})

    with server_of(b"_ZN3one3runEv") as one, server_of(b"two") as two:
        assert flat(stacktop("-top", one.url + HEAP, two.url + HEAP)) == {"one::run": "1",
                                                                          "two": "1"}


@pytest.mark.parametrize("answer", [reply(b"", 500), reply(b"num_symbols: 0\n"), hang,
                                    reply(b"0x1010 ??\n0x1020 cut_of")])
def test_failed_symbols_leave_a_row_per_address(stacktop, answer):
    with serving({HEAP: reply(addresses_only(0x1010, 0x1020)), SYMBOL: answer}) as server:
        done = stacktop("-top", "-timeout=2", server.url + HEAP)
    assert flat(done) == {"0x1010 [not-here]": "1", "0x1020 [not-here]": "1"}
    assert f"warning: {server.url}{SYMBOL}: " in done.err
    assert len(saved_copies(stacktop)) == 1


@pytest.mark.parametrize("option", ["-symbolize=local", "-symbolize=none", "-symbolize_skip=srv"])
def test_symbols_are_not_asked_for(stacktop, option):
    with serving({HEAP: reply(addresses_only(0x1010))}) as server:
        assert flat(stacktop("-top", option, server.url + HEAP)) == {"[not-here]": "1"}
    assert len(server.requests) == 1


def test_sources_that_do_not_fit_each_other_are_each_saved(stacktop):
    other = Profile("delay/nanoseconds")
    other.sample(["wait"], 5)
    with serving({"/a": reply(NAMED), "/b": reply(other.encode())}) as server:
        stacktop.fails("-top", server.url + "/a", server.url + "/a", server.url + "/b")
    waits = sorted("wait" in stacktop("-top", copy).out for copy in saved_copies(stacktop))
    assert waits == [False, True]


def test_a_run_on_files_loads_neither_libcurl_nor_libdw(stacktop, tmp_path):
    (tmp_path / "a:1").write_bytes(NAMED)
    env = {"LD_DEBUG": "files"}
    loaded = stacktop("-top", "a:1", "missing", env=env).err
    assert "libcurl" not in loaded and "libdw" not in loaded
    with serving({"/a": reply(NAMED)}) as server:
        assert "libcurl" in stacktop("-top", server.url + "/a", env=env).err
