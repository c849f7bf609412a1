"""Frames from DWARF, symbol tables and Go's table, for programs from real compilers."""
import json
import lzma
import random
import re
import shutil

import go_tables
import pytest
from native import SOURCES, Program, build, names, places, run_compiler, symbolize, tool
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


@pytest.mark.parametrize("split", ["off", "packed"])
def test_rust(stacktop, tmp_path, split):
    program = build(tmp_path / "app", f"rustc -O -g -Csplit-debuginfo={split}", "pantry.rs")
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


@pytest.mark.parametrize("target", ["aarch64", "aarch64_be", "armv7a", "i686", "powerpc64le"])
@pytest.mark.parametrize("debug", ["-gdwarf-4", "-gdwarf-5 -Wl,--compress-debug-sections=zlib"])
def test_other_processors(stacktop, tmp_path, target, debug):
    (tmp_path / "stdlib.h").write_text("void abort(void); long atol(const char *);\n")
    program = build(tmp_path / "app", f"clang --target={target}-linux-gnu -O2 {debug} -I. "
                                      "-shared -fPIC -nostdlib -fuse-ld=lld")
    assert_frames(stacktop, program, program.reference())


def test_discarded_function_lends_no_lines(stacktop, tmp_path):
    """The linker leaves its rows at address 0, from where they reach over the real code."""
    unused = tmp_path / "unused.c"
    unused.write_text("volatile int v; void unused(void) {\n" + "v++;\n" * 2000 + "}\n")
    command = "gcc -O1 -g -falign-functions=64"  # So that both have the same padding.
    expected = build(tmp_path / "plain", command).reference()
    program = build(tmp_path / "app", f"{command} -ffunction-sections -Wl,--gc-sections {unused}")
    assert_frames(stacktop, program, expected)


@pytest.mark.parametrize("flags", [[], ["--dwarf-5"]])
def test_dwz(stacktop, tmp_path, flags):
    program = build(tmp_path / "app", "g++ -O2 -g", "bakery.cc")
    expected = program.reference()
    shutil.copy(program.path, tmp_path / "twin")
    tool("dwz", *flags, "-m", "common.debug", "app", "twin", folder=tmp_path)
    assert_frames(stacktop, program, expected)

    shutil.copy(build(tmp_path / "other").path, tmp_path / "twin")
    tool("dwz", *flags, "-m", "common.debug", "other", "twin", folder=tmp_path)
    decoded, messages = symbolize(stacktop, program.profile())
    assert "bakery::dish_cake" in names(decoded)
    assert "inlined calls are missing" in messages and "common.debug" in messages


def build_two_units(path, command):
    """The second unit's tables start at no section's start."""
    first = run_compiler(path.parent / "first.o", f"{command} -c -Dmain=unused", "kitchen.c")
    second = run_compiler(path.parent / "second.o", f"{command} -c", "bakery.cc")
    tool(command.split()[0], first, second, "-o", path)
    return Program(path)


@pytest.mark.parametrize("command, packer", [
    ("g++ -O2 -gdwarf-4", "dwp"), ("g++ -O2 -gdwarf-5", "llvm-dwp"),
    ("clang++ -O2 -gdwarf-4", "llvm-dwp"), ("clang++ -O2 -gdwarf-5", "llvm-dwp"),
    ("clang++ -O2 -gdwarf-5 -ffunction-sections", "llvm-dwp")])
def test_package_of_split_files(stacktop, tmp_path, command, packer):
    expected = build_two_units(tmp_path / "whole/app", command).reference()
    program = build_two_units(tmp_path / "app", f"{command} -gsplit-dwarf")
    tool(packer, "first.dwo", "second.dwo", "-o", "packed", folder=tmp_path)
    assert_frames(stacktop, program, expected)
    for split in tmp_path.glob("*.dwo"):
        split.unlink()
    assert "first.dwo" in symbolize(stacktop, program.profile())[1]
    (tmp_path / "packed").rename(tmp_path / "app.dwp")
    assert_frames(stacktop, program, expected)


@pytest.mark.parametrize("command, split", [
    ("g++ -O2 -gdwarf-5 -fdebug-types-section", "-gsplit-dwarf"),
    ("clang++ -O2 -gdwarf-5", "-gsplit-dwarf=single")])
def test_split_unit_among_other_sections(stacktop, tmp_path, command, split):
    expected = build_two_units(tmp_path / "whole/app", command).reference()
    assert_frames(stacktop, build_two_units(tmp_path / "app", f"{command} {split}"), expected)


def test_split_file_is_taken_beside_the_program_and_of_its_build(stacktop, tmp_path):
    program = build(tmp_path / "built/app", "gcc -O2 -g -gsplit-dwarf")
    expected = build(tmp_path / "whole").reference()
    program.path = program.path.rename(tmp_path / "app")
    [split] = tmp_path.glob("built/*.dwo")
    moved = split.rename(tmp_path / split.name)
    build(tmp_path / "built/app", "gcc -O1 -g -gsplit-dwarf -Dwhisk=beat")
    assert_frames(stacktop, program, expected)
    moved.unlink()
    assert "inlined calls are missing" in symbolize(stacktop, program.profile())[1]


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


@pytest.mark.parametrize("is_stripped", [False, True])
def test_retired_aliases_are_passed_over(stacktop, tmp_path, is_stripped):
    (tmp_path / "versions").write_text("OLD {}; NEW { dish_soup; } OLD;")
    (tmp_path / "old.h").write_text("".join(f'asm(".symver dish_soup, {name}@OLD");\n'
                                            for name in ("broth", "potage", "stew")))
    program = build(tmp_path / "app",
                    "gcc -O1 -shared -fPIC -include old.h -Wl,--version-script=versions")
    if is_stripped:
        tool("strip", program.path)
    profile = program.add_to(Profile(), [program.functions["dish_soup"].start])
    assert names(symbolize(stacktop, profile)[0]) == {"dish_soup"}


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


def frames_from_go_table(stacktop, magic, section):
    (stacktop.folder / "app").write_bytes(go_tables.program(magic, section))
    profile = Profile()
    mapping = profile.mapping("app", 0, 0)
    for offset in 0, go_tables.FUNCTION_SIZE - 1:
        profile.sample([profile.location(go_tables.TEXT + offset, mapping)], 1)
    return places(symbolize(stacktop, profile)[0])


@pytest.mark.parametrize("magic", go_tables.MAGICS)
def test_each_form_of_gos_table(stacktop, magic):
    caller = ("main.main", "main.go", 10)
    assert frames_from_go_table(stacktop, magic, b".go.buildinfo") == [
        [caller], [("main.leaf", "main.go", 15), caller]]


def test_go_before_1_13_gives_only_names(stacktop):
    assert frames_from_go_table(stacktop, go_tables.GO_1_2, b".gopclntab") == [
        [("main.main", "", 0)]] * 2


def test_gperftools_profile(stacktop, tmp_path):
    program = build(tmp_path / "app", "g++ -O2 -g -Wl,--no-as-needed -lprofiler", "bakery.cc")
    tool(program.path, 300, env={"CPUPROFILE": str(tmp_path / "cpu.prof"),
                                 "CPUPROFILE_FREQUENCY": "1000"})
    done = stacktop("-traces", "cpu.prof")
    # Processors differ in which instruction a timer interrupts, so inlined calls may not show.
    assert re.search(r" bakery::Oven::dish_bread\n", done.out)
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


@pytest.mark.parametrize("flags, offset, damage", [
    ("", 4, b"\x09"),  # A version of DWARF that is yet to come.
    ("-gz=zlib", 40, bytes(8)),
])
def test_unreadable_dwarf_is_told(stacktop, tmp_path, flags, offset, damage):
    program = build(tmp_path / "app", f"gcc -O2 -g {flags}")
    start = re.search(r"\.debug_info +\w+ +\w+ (\w+)", tool("readelf", "-SW", program.path))[1]
    with program.path.open("r+b") as file:
        file.seek(int(start, 16) + offset)
        file.write(damage)
    decoded, messages = symbolize(stacktop, program.profile())
    assert "app: lines and inlined calls may be missing" in messages
    assert "dish_soup" in names(decoded)
