"""Finding the right file for a mapping, and saying why there is none."""
import contextlib
import ctypes
import http.server
import os
import re
import shutil
import threading
from pathlib import Path

import pytest
from native import Program, build, names, places, symbolize, tool
from profiles import Profile


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A program, its frames, and another build of it."""
    folder = tmp_path_factory.mktemp("built")
    program = build(folder / "app")
    return program, program.reference(), build(folder / "other", "gcc -O0 -g -static")


@pytest.fixture
def expected(built):
    return built[1]


@pytest.fixture
def other(built):
    return built[2]


@pytest.fixture
def program(built, tmp_path):
    (tmp_path / "bin").mkdir()
    return Program(Path(shutil.copy(built[0].path, tmp_path / "bin/app")))


def split_off_debug(program, destination, *strip_flags):
    destination.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--only-keep-debug", program.path, destination)
    tool("objcopy", "--strip-all", *strip_flags, program.path)


def store_path(tmp_path, pattern, program):
    key = program.build_id
    path = tmp_path / "store" / pattern.format(id=key, head=key[:2], tail=key[2:],
                                               folder=str(program.path.parent)[1:])
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


STORE = {"PPROF_BINARY_PATH": "nowhere:store"}


@pytest.mark.parametrize("pattern", ["{id}/app", "{id}/renamed", "{folder}/app/{id}", "app",
                                     "{folder}/app"])
def test_binary_in_search_path(stacktop, tmp_path, program, expected, pattern):
    found = program.path.rename(store_path(tmp_path, pattern, program))
    decoded, messages = symbolize(stacktop, program.profile(), env=STORE)
    assert (places(decoded), messages) == (expected, "")
    assert decoded.mappings == [(str(found.relative_to(tmp_path)), program.build_id)]


def test_default_search_path(stacktop, tmp_path, program, expected):
    (tmp_path / "home/pprof/binaries").mkdir(parents=True)
    program.path.rename(tmp_path / "home/pprof/binaries/app")
    assert places(symbolize(stacktop, program.profile())[0]) == expected


@pytest.mark.parametrize("keeps_binary", [True, False])
@pytest.mark.parametrize("pattern", [
    "{head}/{tail}.debug", "{folder}/app.debug", "{folder}/.debug/app.debug", "app.debug",
    "usr/lib/debug/{folder}/app.debug", "usr/lib/debug/.build-id/{head}/{tail}.debug"])
def test_debug_file_in_search_path(stacktop, tmp_path, program, expected, pattern, keeps_binary):
    split_off_debug(program, store_path(tmp_path, pattern, program))
    if not keeps_binary:
        program.path.unlink()
    decoded, messages = symbolize(stacktop, program.profile(), env=STORE)
    assert (places(decoded), messages) == (expected, "")
    assert not keeps_binary or decoded.mappings[0][0] == str(program.path)


def test_debug_file_alone_whose_offsets_are_not_its_addresses(stacktop, tmp_path):
    program = build(tmp_path / "app", "clang -O2 -g -fuse-ld=lld -Wl,--build-id")
    expected = program.reference()
    split_off_debug(program, store_path(tmp_path, "{head}/{tail}.debug", program))
    program.path.unlink()
    assert places(symbolize(stacktop, program.profile(), env=STORE)[0]) == expected


@pytest.mark.parametrize("link", ["app.dbg", ".debug/app.dbg"])
def test_debug_link_is_checked_by_checksum(stacktop, tmp_path, link):
    program = build(tmp_path / "app", "gcc -O2 -g -Wl,--build-id=none")
    expected = program.reference()
    split_off_debug(program, tmp_path / link, f"--add-gnu-debuglink={tmp_path / link}")
    assert places(symbolize(stacktop, program.profile())[0]) == expected

    with (tmp_path / link).open("ab") as file:
        file.write(b"changed")
    decoded, messages = symbolize(stacktop, program.profile())
    assert names(decoded) == {""}
    assert "stripped" in messages and "debug package" in messages


def test_debug_file_beside_the_program_needs_no_link(stacktop, program, expected):
    split_off_debug(program, program.path.with_suffix(".debug"))
    assert places(symbolize(stacktop, program.profile())[0]) == expected


def test_command_line_binary_beats_the_search_path(stacktop, tmp_path, program, expected, other):
    shutil.copy(other.path, store_path(tmp_path, "app", program))
    profile = program.profile(path="/elsewhere/app", build_id="")
    assert places(symbolize(stacktop, profile, program.path, env=STORE)[0]) == expected


def test_each_profile_takes_the_binary_of_its_build(stacktop, tmp_path, program, other):
    program.profile(path="/gone/app").save(tmp_path / "new")
    other.profile(path="/gone/app").save(tmp_path / "old")
    other.profile().save(tmp_path / "old-at-hand")
    done = stacktop("-compare", "-diff_base=old", other.path, program.path, "new")
    assert "dish_soup" in done.out and "[app]" not in done.out and "mismatch" not in done.err

    # A binary of another build does not hide the one that the profile names.
    alone = stacktop("-compare", "-diff_base=old-at-hand", program.path, "new")
    assert alone.out.split("Before")[1] == done.out.split("Before")[1]
    assert "not used" not in alone.err


def test_without_build_ids_the_longer_path_decides(stacktop, tmp_path, program, other):
    for name, built in ("old", other), ("new", program):
        (tmp_path / name).mkdir()
        shutil.copy(built.path, tmp_path / name / "app")
        built.profile(path=f"/gone/{name}/app", build_id="").save(tmp_path / f"{name}.prof")
        built.profile().save(tmp_path / f"{name}.right")
    expected = stacktop("-folded", "-diff_base=old.right", "new.right").out
    assert stacktop("-folded", "-diff_base=old.prof", "old/app", "new/app", "new.prof").out == \
        expected
    program.profile(path="/gone/app", build_id="").save(tmp_path / "tie")
    done = stacktop("-folded", "old/app", "new/app", "tie")
    assert "does not tell which" in done.err and "dish_soup" not in done.out


def test_a_binary_goes_to_the_mapping_that_it_fits(stacktop, tmp_path, program, other):
    profile = Profile()
    profile.mapping("/gone/main", 0x1000, 0x2000, build_id="abcd")
    program.add_to(profile, program.addresses, path="/gone/library")
    done = stacktop("-top", program.path, profile.save(tmp_path / "p"))
    assert "File: main" in done.out and "dish_soup" in done.out
    assert "other is not used" in stacktop("-top", program.path, other.path, "p", "p").err


def test_the_wrong_binary_is_noticed_though_no_names_are_needed(stacktop, program, other):
    stacktop("-proto", "-output=named", program.profile().save(stacktop.folder / "raw"))
    assert "build id mismatch" in stacktop("-top", other.path, "named").err
    assert "build id mismatch" not in stacktop("-top", program.path, "named").err


def test_wrong_build_in_search_path_is_passed_over(stacktop, tmp_path, program, expected, other):
    shutil.copy(other.path, store_path(tmp_path, "app", program))
    assert places(symbolize(stacktop, program.profile(), env=STORE)[0]) == expected
    program.path.unlink()
    assert "store/app: build id mismatch" in symbolize(stacktop, program.profile(), env=STORE)[1]


def test_build_id_as_perf_spells_it(stacktop, tmp_path):
    program = build(tmp_path / "app", "gcc -O1 -Wl,--build-id=md5")
    profile = program.profile(build_id=program.build_id.upper() + "0" * 8)
    assert "dish_soup" in names(symbolize(stacktop, profile)[0])


def test_buildid_flag(stacktop, program):
    decoded, messages = symbolize(stacktop, program.profile(build_id=""), "-buildid=abcdef")
    assert names(decoded) == {""} and "the profile has abcdef" in messages


def test_deleted_file_needs_a_build_id(stacktop, program, expected):
    path = f"{program.path} (deleted)"
    assert places(symbolize(stacktop, program.profile(path=path))[0]) == expected
    decoded, messages = symbolize(stacktop, program.profile(path=path, build_id=""))
    assert names(decoded) == {""} and "deleted while the program ran" in messages


def test_rebuilt_file_without_build_id_is_used_only_if_asked(stacktop, program, other):
    shutil.copy(other.path, program.path)
    profile = program.profile(build_id="")
    assert "no names for 100" in symbolize(stacktop, profile)[1]
    assert "may be wrong" in symbolize(stacktop, profile, "-symbolize=force")[1]


@pytest.mark.parametrize("make, reason", [
    (lambda path, *_: os.mkfifo(path), "a FIFO"),
    (lambda path, *_: path.symlink_to("/dev/null"), "a device"),
    (lambda path, *_: path.mkdir(), "a folder"),
    (lambda *_: None, "No such file"),
    (lambda path, *_: path.write_text("GROUP(libc.so.6)"), "not an ELF file"),
    (lambda path, program, _: path.write_bytes(program.path.read_bytes()[:9000]), "truncated"),
    (lambda path, _, other: shutil.copy(other.path, path), "build id mismatch"),
])
def test_unusable_file(stacktop, tmp_path, program, other, make, reason):
    path, address = tmp_path / "libbad.so", program.functions["dish_soup"].start
    make(path, program, other)
    profile = program.add_to(Profile(), [address], 1, path=path, build_id="ab" * 20)
    program.bias += 1 << 20
    program.range = (program.range[0] + (1 << 20), program.range[1] + (1 << 20), program.range[2])
    done = stacktop("-top", program.add_to(profile, [address], 7).save(tmp_path / "given.pb.gz"))
    assert re.search(r" 7 +87.50% +dish_soup\n", done.out)
    assert re.search(r" 1 +12.50% +\[libbad.so\]\n", done.out)
    assert re.search(rf"{path}: .*{reason}.*12.5% flat, 12.5% cum\n.*PPROF_BINARY_PATH", done.err)


def test_many_unusable_files_take_few_lines(stacktop):
    profile = Profile()
    for i in range(1, 101):
        mapping = profile.mapping(f"/gone/lib{i}.so", i << 20, i + 1 << 20)
        profile.sample([profile.location((i << 20) + 8, mapping)] * 2, i)
    lines = symbolize(stacktop, profile)[1].splitlines()
    assert len(lines) == 5
    assert "/gone/lib100.so" in lines[0] and "2% flat, 2% cum" in lines[0]
    assert "97 more files lack names for 94.1% flat: lib97.so, lib96.so" in lines[3]


def test_skip(stacktop, program):
    decoded, messages = symbolize(stacktop, program.profile(), "-symbolize_skip=/app$")
    assert (names(decoded), messages) == ({""}, "")
    assert "-symbolize_skip" in stacktop.fails("-top", "-symbolize_skip=(", "given.pb.gz")


@pytest.mark.parametrize("mode, name", [
    ("", "known"), ("force", "dish_soup"), ("LOCAL:Force", "dish_soup"), ("remote:force", "known"),
    ("demangle=full", "dish_soup"), ("force:none", "known")])
def test_names_are_kept_unless_forced(stacktop, program, mode, name):
    profile = Profile()
    mapping = profile.mapping(str(program.path), *program.range, has_functions=True)
    address = program.bias + program.functions["dish_soup"].start
    profile.sample([profile.location(address, mapping, [("known", "", 0)])], 1)
    assert names(symbolize(stacktop, profile, f"-symbolize={mode}")[0]) == {name}


def test_no_warning_for_a_missing_file_whose_frames_have_names(stacktop):
    profile = Profile()
    mapping = profile.mapping("/gone/app", 0x1000, 0x2000)
    profile.sample([profile.location(0x1008, mapping, [("known", "", 0)])], 1)
    assert symbolize(stacktop, profile, "-symbolize=force")[1] == ""
    assert 'ignoring "locale"' in symbolize(stacktop, profile, "-symbolize=locale")[1]


def test_forced_look_up_in_another_build_is_not_passed_over_silently(stacktop, program, other):
    profile = Profile()
    mapping = profile.mapping("/gone/app", *program.range, program.build_id, has_functions=True)
    profile.sample([profile.location(program.range[0], mapping, [("known", "", 0)])], 1)
    decoded, messages = symbolize(stacktop, profile, "-symbolize=force", other.path)
    assert names(decoded) == {"known"}
    assert re.search(r"other: build id mismatch.*own names are kept", messages)


def profile_of(file, addresses, start=0, build_id="", time=0):
    profile = Profile(time=time)
    mapping = profile.mapping(str(file), start, 2**64 - 1, 0, build_id)
    for address in addresses:
        profile.sample([profile.location(address, mapping)], 1)
    return profile


def leaves(decoded):
    return [sample.frames[0].name for sample in decoded.samples]


def test_jit_map(stacktop, tmp_path):
    path = tmp_path / "perf-77.map"
    path.write_text("1000 100 old\nnoise\n0x1080 0x10 JS:*<anonymous> /srv/a b.js:3\n"
                    "2000 8 _ZN3jit3runEv\n")
    decoded, messages = symbolize(stacktop, profile_of(path, [0x2007, 0x1000, 0x1080, 0x1100], 1))
    assert leaves(decoded) == ["jit::run", "old", "JS:*<anonymous> /srv/a b.js:3", ""]
    assert "perf-77.map: some addresses are not in it; no names for 25% flat" in messages


def test_generated_code(stacktop):
    assert "perf-PID.map" in symbolize(stacktop, profile_of("//anon", [0x1000]))[1]


def test_kernel(stacktop):
    try:
        notes = Path("/sys/kernel/notes").read_bytes()
        rows = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
    except OSError:
        pytest.skip("the kernel's symbols cannot be read")
    build_id = notes.partition(b"\x14\0\0\0\3\0\0\0GNU\0")[2][:20].hex()
    at = {row[2]: int(row[0], 16) for row in rows}
    if not build_id or not at.get("_stext"):
        pytest.skip("the kernel hides its addresses")

    def look_up(suffix, shift=0, **mapping):
        return symbolize(stacktop, profile_of(
            "[kernel.kallsyms]" + suffix, [at["schedule"] + 1 + shift], at["_stext"] + shift,
            **{"build_id": build_id, **mapping}))

    assert leaves(look_up("")[0]) == ["schedule"]
    assert leaves(look_up("_stext", shift=2 << 20, time=1)[0]) == ["schedule"]
    for mapping, reason in [({"build_id": "ab" * 20}, "mismatch"), ({"build_id": ""}, "no build"),
                            ({"time": 1}, "last boot")]:
        decoded, messages = look_up("", **mapping)
        assert leaves(decoded) == [""] and reason in messages


def test_vdso(stacktop, tmp_path):
    found = re.search(r"(\w+)-(\w+) .*\[vdso\]", Path("/proc/self/maps").read_text())
    if not found:
        pytest.skip("there is no vdso")
    start, limit = (int(number, 16) for number in found.groups())
    (tmp_path / "vdso").write_bytes(ctypes.string_at(start, limit - start))
    headers = tool("readelf", "-nW", "--dyn-syms", tmp_path / "vdso")
    address = start + int(re.search(r": (\w+) .* FUNC .*clock_getres", headers)[1], 16)
    build_id = re.search(r"Build ID: (\w+)", headers)[1]
    [name] = leaves(symbolize(stacktop, profile_of("[vdso]", [address], start, build_id))[0])
    assert name.endswith("clock_getres")
    assert leaves(symbolize(stacktop, profile_of("[vdso]", [address], start, "ab" * 20))[0]) == [""]


@contextlib.contextmanager
def debuginfod(files):
    """Serves {path: bytes} on loopback, where None never answers. Yields settings and requests."""
    requests, closing = [], threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            body = files.get(self.path, b"")
            if body is None:
                closing.wait()
                return
            self.send_response(200 if body else 404)
            if isinstance(body, list):  # Slowly, and without a length.
                self.end_headers()
                for piece in body:
                    self.wfile.write(piece)
                    closing.wait(1)
                return
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}"}, requests
        finally:
            closing.set()
            server.shutdown()


@pytest.mark.parametrize("keeps_binary", [True, False])
def test_debuginfod(stacktop, tmp_path, program, expected, keeps_binary):
    split_off_debug(program, tmp_path / "served")
    if not keeps_binary:
        program.path.unlink()
    path = f"/buildid/{program.build_id}/debuginfo"
    with debuginfod({path: (tmp_path / "served").read_bytes()}) as (env, requests):
        symbolize(stacktop, program.profile(), "-symbolize=fastlocal", env=env)
        assert requests == []
        for _ in range(2):
            decoded, messages = symbolize(stacktop, program.profile(), env=env)
            assert (places(decoded), messages) == (expected, "")
    assert requests == [path]


def test_a_slow_download_without_a_length_is_not_silence(stacktop, tmp_path, program, expected):
    split_off_debug(program, tmp_path / "served")
    body = (tmp_path / "served").read_bytes()
    pieces = [body[i * len(body) // 18:(i + 1) * len(body) // 18] for i in range(18)]
    with debuginfod({f"/buildid/{program.build_id}/debuginfo": pieces}) as (env, _):
        decoded, messages = symbolize(stacktop, program.profile(), env=env)
    assert (places(decoded), messages) == (expected, "")


def test_debuginfod_gives_the_code_to_disassemble(stacktop, tmp_path, program):
    given = program.profile().save(tmp_path / "given.pb.gz")
    local = stacktop("-disasm=dish_soup", given).out
    split_off_debug(program, tmp_path / "debuginfo")
    program.path.rename(tmp_path / "executable")
    with debuginfod({f"/buildid/{program.build_id}/{kind}": (tmp_path / kind).read_bytes()
                     for kind in ("debuginfo", "executable")}) as (env, _):
        assert stacktop("-disasm=dish_soup", given, env=env).out == local


def test_debuginfod_that_sends_another_build(stacktop, program, other):
    program.path.unlink()
    with debuginfod({f"/buildid/{program.build_id}/debuginfo": other.path.read_bytes()}) as served:
        decoded, messages = symbolize(stacktop, program.profile(), env=served[0])
    assert names(decoded) == {""} and "sent another build" in messages


def test_a_failed_download_is_not_remembered(stacktop, tmp_path, program, expected):
    program.path.rename(tmp_path / "served")
    path = f"/buildid/{program.build_id}/debuginfo"
    for answer in None, b"<html>Please log in</html>":
        with debuginfod({path: answer}) as (env, requests):
            assert "debuginfod" in symbolize(stacktop, program.profile(), "-timeout=1", env=env)[1]
        assert path in requests
    with debuginfod({path: (tmp_path / "served").read_bytes()}) as (env, _):
        assert places(symbolize(stacktop, program.profile(), env=env)[0]) == expected


def test_a_miss_of_debuginfod_is_explained(stacktop, program):
    program.path.unlink()
    with debuginfod({}) as (env, _):
        assert "is remembered" in symbolize(stacktop, program.profile(), env=env)[1]


def test_silent_debuginfod_is_waited_for_once(stacktop, program):
    profile, ids = Profile(), ["aa" * 20, "bb" * 20]
    for build_id in ids:
        program.add_to(profile, program.addresses[:1], path=f"/gone/{build_id}", build_id=build_id)
    with debuginfod({f"/buildid/{key}/debuginfo": None for key in ids}) as (env, requests):
        messages = symbolize(stacktop, profile, "-timeout=1", env=env)[1]
    assert messages.count("timed out") == 1 and len(requests) <= 1
