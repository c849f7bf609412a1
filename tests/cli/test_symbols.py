"""Frames from DWARF, symbol tables and Go's table, for programs from real compilers."""
import json
import lzma
import random
import re
import shutil

import pytest
from native import SOURCES, Program, build, names, places, symbolize, tool
from profiles import Profile


def assert_frames(stacktop, program, expected):
    decoded, messages = symbolize(stacktop, program.profile())
    assert (places(decoded), messages) == (expected, "")
    assert max(map(len, expected)) > 1, "nothing was inlined"
    return decoded


@pytest.mark.parametrize("command", [
    "gcc -O2 -gdwarf-2", "gcc -O2 -gdwarf-4 -fno-pie -no-pie", "gcc -O2 -gdwarf-5 -gdwarf64",
    "gcc -O0 -g -shared -fPIC", "gcc -O2 -g -gz=zlib", "gcc -O2 -g -gz=zlib-gnu",
    "gcc -O2 -g -static", "gcc -O2 -g -flto", "clang -O2 -gdwarf-4",
    "clang -O2 -gdwarf-5 -fuse-ld=lld -ffunction-sections", "clang -O2 -gdwarf-5 -gdwarf64",
])
def test_c(stacktop, tmp_path, command):
    program = build(tmp_path / "app", command)
    assert_frames(stacktop, program, program.reference())


@pytest.mark.parametrize("command", [
    "g++ -O2 -gdwarf-4", "g++ -O0 -gdwarf-5", "clang++ -O2 -gdwarf-5",
    "g++ -O2 -gdwarf-4 -gsplit-dwarf", "g++ -O2 -gdwarf-5 -gsplit-dwarf",
    "clang++ -O2 -gdwarf-5 -gsplit-dwarf",
])
def test_cxx(stacktop, tmp_path, command):
    # Splitting changes no code, and llvm-symbolizer 14 misreads some split files of gcc.
    expected = build(tmp_path / "whole", command.replace("-gsplit-dwarf", ""), "bakery.cc")
    program = build(tmp_path / "app", command, "bakery.cc")
    decoded = assert_frames(stacktop, program, expected.reference())
    assert {"bakery::Oven::dish_bread", "bakery::dish_cake"} < names(decoded)


def test_rust(stacktop, tmp_path):
    program = build(tmp_path / "app", "rustc -O -g", "pantry.rs")
    [name] = names(assert_frames(stacktop, program, program.reference()))
    assert re.fullmatch(r"<?pantry::pantry::Shelf<T?>>?::dish_jam", name)


def test_zstd_sections(stacktop, tmp_path):
    program = build(tmp_path / "app")
    expected = program.reference()
    tool("objcopy", "--compress-debug-sections=zstd", program.path)
    assert_frames(stacktop, program, expected)


def test_full_path_and_start_line(stacktop, tmp_path):
    program = build(tmp_path / "app")
    raw = stacktop("-raw", program.profile().save(tmp_path / "given.pb.gz")).out
    line = (SOURCES / "kitchen.c").read_text().partition("long dish_soup")[0].count("\n") + 1
    assert re.search(rf"dish_soup {re.escape(str(SOURCES))}/kitchen.c:\d+:\d+ s={line}\n", raw)


def test_discarded_function_lends_no_lines(stacktop, tmp_path):
    """The linker leaves its rows at address 0, from where they reach over the real code."""
    unused = tmp_path / "unused.c"
    unused.write_text("volatile int v; void unused(void) {\n" + "v++;\n" * 2000 + "}\n")
    expected = build(tmp_path / "plain", "gcc -O1 -g").reference()
    program = build(tmp_path / "app", f"gcc -O1 -g -ffunction-sections -Wl,--gc-sections {unused}")
    assert_frames(stacktop, program, expected)


def test_dwz(stacktop, tmp_path):
    program = build(tmp_path / "app", "g++ -O2 -g", "bakery.cc")
    expected = program.reference()
    shutil.copy(program.path, tmp_path / "twin")
    tool("dwz", "-m", "common.debug", "app", "twin", folder=tmp_path)
    assert_frames(stacktop, program, expected)

    (tmp_path / "common.debug").unlink()
    tool("mkfifo", tmp_path / "common.debug")
    decoded, messages = symbolize(stacktop, program.profile())
    assert "bakery::dish_cake" in names(decoded)
    assert "inlined calls are missing" in messages and "common.debug" in messages


def test_split_file_that_is_a_fifo(stacktop, tmp_path):
    program = build(tmp_path / "app", "gcc -O2 -g -gsplit-dwarf")
    [split] = tmp_path.glob("*.dwo")
    split.unlink()
    tool("mkfifo", split)
    decoded, messages = symbolize(stacktop, program.profile())
    assert "dish_soup" in names(decoded) and split.name in messages


@pytest.mark.parametrize("flags, mode", [("", "local"), ("-g", "fastlocal")])
def test_symbol_table(stacktop, tmp_path, flags, mode):
    program = build(tmp_path / "app", f"gcc -O1 {flags}")
    decoded, messages = symbolize(stacktop, program.profile(), f"-symbolize={mode}")
    assert {tuple(frames) for frames in places(decoded)} == {
        (("dish_soup", "", 0),), (("dish_sauce", "", 0),)}
    assert messages == ""


def test_mini_debug_info(stacktop, tmp_path):
    program = build(tmp_path / "app", "gcc -O1")
    tool("objcopy", "--only-keep-debug", "app", "mini", folder=tmp_path)
    (tmp_path / "mini").write_bytes(lzma.compress((tmp_path / "mini").read_bytes()))
    tool("objcopy", "--strip-all", "--add-section=.gnu_debugdata=mini", "app", folder=tmp_path)
    assert names(symbolize(stacktop, program.profile())[0]) == {"dish_soup", "dish_sauce"}


@pytest.mark.parametrize("command", ["gcc -O2", "gcc -O2 -Wl,-z,now", "clang -O2 -fuse-ld=lld"])
def test_plt_stubs(stacktop, tmp_path, command):
    program = build(tmp_path / "app", command)
    stubs = re.findall(r"(?m)^(\w+) <(\w+@plt)>:", tool("objdump", "-d", program.path))
    decoded, _ = symbolize(stacktop, program.add_to(Profile(), [int(at, 16) for at, _ in stubs]))
    assert [sample.frames[0].name for sample in decoded.samples] == [name for _, name in stubs]
    assert "abort@plt" in names(decoded)


def test_best_alias(stacktop, tmp_path):
    aliases = "-Wl,--defsym=__libc_dish_soup=dish_soup,--defsym=_dish_soup=dish_soup"
    program = build(tmp_path / "app", f"gcc -O1 {aliases}")
    assert names(symbolize(stacktop, program.profile())[0]) == {"dish_soup", "dish_sauce"}


@pytest.fixture(scope="module")
def go_cache(tmp_path_factory):
    usual = tool("go", "env", "GOCACHE").strip()
    return usual if usual != "off" else str(tmp_path_factory.mktemp("go"))


@pytest.mark.parametrize("flags", [[], ["-buildmode=pie"]])
def test_stripped_go(stacktop, tmp_path, go_cache, flags):
    path = tmp_path / "app"
    tool("go", "build", *flags, "-o", path, SOURCES / "diner.go", folder=tmp_path,
         env={"GOCACHE": go_cache, "GOFLAGS": ""})
    program = Program(path)
    expected = json.loads(tool(path))
    entry = program.functions["main.dish"].start
    tool("strip", path)
    decoded, messages = symbolize(
        stacktop, program.add_to(Profile(), [entry + offset for offset, *_ in expected]))
    assert [[frames[0].name, frames[0].file, frames[0].line]
            for frames, *_ in decoded.samples] == [rest for _, *rest in expected]
    assert {tuple(frame.name for frame in frames) for frames, *_ in decoded.samples} == {
        ("main.dish",), ("main.whisk", "main.dish"), ("main.stir", "main.whisk", "main.dish")}
    assert messages == ""


def test_gperftools_profile(stacktop, tmp_path):
    program = build(tmp_path / "app", "g++ -O2 -g -Wl,--no-as-needed -lprofiler", "bakery.cc")
    tool(program.path, 300, env={"CPUPROFILE": str(tmp_path / "cpu.prof"),
                                 "CPUPROFILE_FREQUENCY": "1000"})
    done = stacktop("-traces", "cpu.prof")
    assert re.search(r" stir \(inline\)\n +bakery::Oven::warm \(inline\)\n"
                     r" +bakery::Oven::dish_bread\n", done.out)
    assert "may be wrong" not in done.err


@pytest.mark.parametrize("command", ["gcc -O2 -gdwarf-4", "clang -O2 -gdwarf-5"])
def test_damaged_files_never_cost_a_sample(stacktop, tmp_path, command):
    program = build(tmp_path / "app", command)
    whole, rng, profile = program.path.read_bytes(), random.Random(7), Profile()
    for number in range(150):
        damaged = bytearray(whole)
        for _ in range(rng.choice([5, 50, 300])):
            damaged[rng.randrange(len(whole))] = rng.choice([0, 1, 128, 255, rng.randrange(256)])
        path = tmp_path / f"damaged{number}"
        path.write_bytes(damaged)
        program.add_to(profile, program.addresses[::9], path=path, build_id="")
    decoded, _ = symbolize(stacktop, profile)
    assert sum(values[0] for _, values, _ in decoded.samples) == 150 * len(program.addresses[::9])
