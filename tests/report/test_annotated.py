"""-list, -disasm and -weblist."""
import html.parser
import os
import re
import shutil

import go_server
import list_cases
import pytest
import transcripts
from http_mock import reply, serving
from native import Program, tool
from profiles import Profile

RECORDED = transcripts.read(list_cases.FILE)


@pytest.mark.parametrize("line", RECORDED)
def test_list_is_that_of_pprof(stacktop, line):
    list_cases.save_all(stacktop.folder)
    output = transcripts.play(line, lambda arguments, stdin: stacktop(*arguments, stdin=stdin).out)
    assert output == RECORDED[line]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def one_line(stacktop, file, name="pkg.Run.func1", line=2, start_line=0):
    profile = Profile()
    profile.function(name, file, start_line=start_line)
    return profile.sample([[(name, file, line)]], 5).save(stacktop.folder / "one.pb.gz")


@pytest.mark.parametrize("recorded, actual", [
    ("example.com/shop/run.go", "run.go"),
    ("example.com/Big@v1.2.0/Sub/run.go", "home/go/pkg/mod/example.com/!big@v1.2.0/Sub/run.go"),
    ("/ci/pkg/mod/example.com/!big@v1/run.go", "home/go/pkg/mod/example.com/!big@v1/run.go"),
    ("example.com/lib@v1.2.0/sub/run.go", "vendor/example.com/lib/sub/run.go"),
    ("net/run.go", "goroot/src/net/run.go"),
    ("/ci/src/go1/src/net/run.go", "goroot/src/net/run.go"),
    ("/container/app/lib/run.c", "lib/run.c"),
    ("/container/app/run.c", "work/run.c"),
])
def test_sources_that_pprof_misses(stacktop, recorded, actual):
    write(stacktop.folder / "go.mod", "// The shop.\nmodule example.com/shop\n")
    write(stacktop.folder / "work" / os.path.basename(recorded), "Run\na namesake\n")
    write(stacktop.folder / actual, "Run\nthe right one\n")
    done = stacktop("-list=Run", f"-source_path={stacktop.folder}/work",
                    one_line(stacktop, recorded), env={"GOROOT": str(stacktop.folder / "goroot")})
    assert "         5          5      2:the right one\n" in done.out
    is_guess = "example.com" not in recorded
    assert (f"Showing {stacktop.folder / actual} for {recorded}" in done.err) == is_guess


@pytest.mark.parametrize("text", ["other\nthings\n", "Run\n"])
def test_a_namesake_is_not_taken(stacktop, text):
    write(stacktop.folder / "run.c", text)
    done = stacktop("-list=Run", one_line(stacktop, "/elsewhere/run.c"))
    assert done.out.endswith(" Error: open /elsewhere/run.c: no such file or directory\n")
    assert "-source_path" in done.err


def test_another_release_of_go_is_not_taken(stacktop):
    write(stacktop.folder / "go/src/net/run.go", "// New.\nfunc Run() {\n}\n")
    done = stacktop("-list=Run", one_line(stacktop, "net/run.go", "net.Run", start_line=1),
                    env={"GOROOT": str(stacktop.folder / "go")})
    assert " Error: could not find file net/run.go" in done.out and "GOROOT" in done.err


@pytest.mark.parametrize("text, is_stale", [("func Run() {\n}\n", False), ("func Run() {}\n", True),
                                            ("// New.\nfunc Run() {\n}\n", True)])
def test_an_edited_source_is_not_shown(stacktop, text, is_stale):
    write(stacktop.folder / "run.go", text)
    done = stacktop("-list=Run", one_line(stacktop, "run.go", "pkg.Run", start_line=1))
    assert ("use the version that was compiled" in done.err) == is_stale
    assert ("func Run" in done.out) != is_stale


def test_only_regular_files_are_read(stacktop):
    os.mkfifo(stacktop.folder / "pipe.c")
    for name in "pipe.c", f"{stacktop.folder}/pipe.c", str(stacktop.folder):
        assert " Error: " in stacktop("-list=Run", one_line(stacktop, name), timeout=30).out


@pytest.mark.parametrize("line", [-2**63, -1, 0, 2**63 - 1])
def test_absurd_line_numbers(stacktop, line):
    write(stacktop.folder / "run.c", "Run\n")
    for report in "-list=Run", "-weblist=Run":
        for start_line in 0, line:
            profile = one_line(stacktop, "run.c", line=line, start_line=start_line)
            stacktop(report, "-output=out", profile, timeout=30)
            assert "100% of" in (stacktop.folder / "out").read_text()


@pytest.mark.parametrize("report", ["list", "disasm", "weblist"])
def test_no_match_is_an_error(stacktop, work, report):
    assert "no matches found for nothing" in stacktop.fails(f"-{report}=nothing", "-output=out",
                                                            work.sampled)


def test_disasm_without_addresses(stacktop):
    assert "no addresses" in stacktop.fails("-disasm=Run", one_line(stacktop, "run.c"))


def instructions(path, addresses):
    """objdump's own reading of the file, as {address: text}."""
    listing = tool("objdump", "-d", "--no-show-raw-insn", f"--start-address={addresses.start}",
                   f"--stop-address={addresses.stop}", path)
    return {int(address, 16): text for address, text in re.findall(r"(?m)^ +(\w+):\t(.*)", listing)}


@pytest.fixture(scope="module")
def work(tmp_path_factory, fixtures):
    """A C++ program, with 30 samples on its inlined multiplication and 10 on a return."""
    folder = tmp_path_factory.mktemp("work")
    tool("g++", "-O2", "-g", "-fno-ipa-sra", fixtures / "annotated/work.cc", "-o", folder / "work")
    program = Program(folder / "work")
    program.area = instructions(program.path, program.functions["_ZN6shapes4GridIlE4areaEl"])
    descend = instructions(program.path, program.functions["_Z7descendil"])

    def first(code, pattern):
        return next(address for address, text in code.items() if re.match(pattern, text))

    program.hot = first(program.area, "i?mul")
    program.call = first(descend, "(call|bl).*descend")
    profile = Profile()
    mapping = profile.mapping(str(program.path), *program.range, program.build_id)
    hot, cool, caller = (profile.location(program.bias + address, mapping)
                         for address in (program.hot, first(program.area, "ret"), program.call + 3))
    profile.sample([hot, caller, caller], 30).sample([cool, caller], 10)
    program.sampled = profile.save(folder / "work.pb.gz")
    return program


def rows(listing):
    """-disasm's rows, as {address: (flat, cum, text)}."""
    return {int(address, 16): (flat, cum, text) for flat, cum, address, text
            in re.findall(r"(?m)^ +(\S+) +(\S+) +([0-9a-f]+): (.*)", listing)}


def test_disasm_has_every_instruction(stacktop, work):
    done = stacktop("-disasm=^shapes::Grid::area$", work.sampled)
    assert done.out.startswith("Total: 40\nROUTINE ======================== shapes::Grid::area\n"
                               "        40         40 (flat, cum)   100% of Total\n")
    shown = rows(done.out)
    assert [(address, row[2].split()[0]) for address, row in shown.items()] == [
        (address, text.split()[0]) for address, text in work.area.items()]
    assert shown[work.hot][:2] == ("30", "30")
    assert shown[work.hot][2].endswith("square work.cc:9")
    assert done.err == ""


def test_disasm_puts_callers_on_their_calls(stacktop, work):
    flat, cum, text = rows(stacktop("-disasm=descend", work.sampled).out)[work.call]
    assert (flat, cum) == (".", "40") and "<descend>" in text


def test_disasm_by_address_inlined_name_or_symbol(stacktop, work):
    expected = stacktop("-disasm=area", work.sampled).out
    for pattern in hex(work.hot), hex(work.bias + work.hot), str(min(work.area)), "square":
        assert stacktop(f"-disasm={pattern}", work.sampled).out == expected
    assert stacktop("-disasm=area", "-symbolize=none", work.sampled).out == expected


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="Intel's syntax is for x86")
def test_intel_syntax(stacktop, work):
    assert "%r" in stacktop("-disasm=area", work.sampled).out
    assert "%r" not in stacktop("-disasm=area", "-intel_syntax", work.sampled).out


def test_objdump_is_sought_in_tools(stacktop, work):
    nowhere = {"PATH": str(stacktop.folder)}
    assert "package binutils" in stacktop.fails("-disasm=area", work.sampled, env=nowhere)
    folder = os.path.dirname(shutil.which("objdump"))
    for tools in folder, f"nm:/none,objdump:{folder}":
        assert rows(stacktop("-disasm=area", f"-tools={tools}", work.sampled, env=nowhere).out)


def test_disasm_of_an_unknown_processor(stacktop, work):
    image = bytearray(work.path.read_bytes())
    image[18:20] = b"\x34\x12"  # e_machine
    (stacktop.folder / "foreign").write_bytes(image)
    assert "binutils-multiarch" in stacktop.fails("-disasm=area", "foreign", work.sampled)


def test_disasm_refuses_a_missing_or_wrong_binary(stacktop, work):
    for path, build_id, cause in ("/not/here", "", "No such file"), (work.path, "ab12", "build"):
        profile = Profile()
        mapping = profile.mapping(str(path), *work.range, build_id, has_functions=True)
        profile.sample([profile.location(work.bias + work.hot, mapping, [("area", "", 0)])], 1)
        message = stacktop.fails("-disasm=area", profile.save(stacktop.folder / "p.pb.gz"))
        assert str(path) in message and cause in message and "PPROF_BINARY_PATH" in message


def test_a_copy_saved_without_symbols_can_be_named_later(stacktop, work):
    profile = work.add_to(Profile(), [work.hot], path="/srv/work")
    with serving({"/heap": reply(profile.encode())}) as server:
        assert f"{hex(work.bias + work.hot)} [work]" in stacktop("-top", server.url + "/heap").out
    [copy] = (stacktop.folder / "home/pprof").glob("*")
    assert "shapes::Grid::area" in stacktop("-top", work.path, copy).out


class Page(html.parser.HTMLParser):
    def __init__(self, stacktop, *arguments):
        super().__init__()
        self.err = stacktop("-output=page.html", *arguments).err
        self.tags, self.text = set(), ""
        self.feed((stacktop.folder / "page.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.text += "\n" if tag in ("div", "summary", "h2") else "|" if tag == "span" else ""

    def handle_data(self, data):
        self.text += data


def test_weblist_puts_instructions_under_their_lines(stacktop, work):
    page = Page(stacktop, "-weblist=work.cc", work.sampled)
    assert re.search(rf"\|\.\|30\|17\s+sum = sum \+ square.*(\n+\|\.\|\.\|\w+.*)*"
                     rf"\n+\|30\|30\|{work.hot:x}i?mul.*square work.cc:9", page.text)
    assert "0 flat, 40 cum, 100% of the total" in page.text
    assert "details" in page.tags and not page.tags & {"script", "link", "img"}
    assert page.err == "Generating report in page.html\n"


def test_weblist_counts_recursion_once(stacktop):
    list_cases.save_all(stacktop.folder)
    page = Page(stacktop, "-weblist=walk", "-sample_index=0", "-source_path=shop", "shop.pb.gz")
    assert "3 flat, 5 cum" in page.text and "no addresses" in page.err


def test_weblist_keeps_text_as_text(stacktop):
    markup = "<img src=x>&amp;\"'</title>"
    write(stacktop.folder / "<b>.c", f"\n{markup}\n")
    profile = Profile().sample([[(markup, "<b>.c", 2)], [(markup + "2", "/<u>", 1)]], 1)
    profile.sample([[(b"img\xff\x1b", "", 0)]], 1).set_text(13, markup)
    path = profile.save(stacktop.folder / "p.pb.gz")
    page = Page(stacktop, "-weblist=img|</title>", "-symbolize=none", path)
    assert not page.tags & {"img", "b", "u"} and "\x1b" not in page.text
    assert f"|1|1|2{markup}" in page.text


def test_stripped_go(stacktop):
    with go_server.running(go_server.build(stacktop.folder, "-ldflags=-s -w")) as address:
        stacktop("-proto", "-output=heap.pb.gz", f"{address}/debug/pprof/heap")
    done = stacktop(r"-list=^main\.hoard$", "-unit=MB", "heap.pb.gz")
    assert re.search(r"8MB +8MB +\d+:\t\thoarded\[i\] = make", done.out) and done.err == ""

    shown = rows(stacktop(r"-disasm=^main\.hoard$", "-unit=MB", "heap.pb.gz").out).values()
    [text] = [text for flat, _, text in shown if flat == "8MB"]
    assert "<runtime.makeslice>" in text
