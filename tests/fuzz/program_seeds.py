"""Seeds for the targets of programs.h."""
import re
import subprocess
from pathlib import Path

import cores
import go_tables

TESTS = Path(__file__).resolve().parent.parent
SMALL = "-O2 -shared -fPIC -nostdlib -Wl,-z,noseparate-code,-z,norelro,--build-id"
BUILDS = [
    "gcc kitchen.c -gdwarf-2", "gcc kitchen.c -gdwarf-5", "gcc kitchen.c -g -gz",
    "gcc kitchen.c -g -gz=zlib-gnu", "gcc kitchen.c -s -fcf-protection -Wl,-z,ibtplt",
    "gcc kitchen.c -g -fno-asynchronous-unwind-tables", "gcc bakery.cc -gdwarf-4",
    "clang kitchen.c -gdwarf-5 -gdwarf64", "clang bakery.cc -gdwarf-5 -ffunction-sections",
]
SPLIT_BUILDS = ["gcc kitchen.c -gdwarf-4", "clang kitchen.c -gdwarf-5"]


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE,
                          cwd=TESTS / "fixtures/symbols").stdout


def program_and_package(scratch, build):
    unit, library, package = scratch / "unit.o", scratch / "library", scratch / "package"
    output_of(*build.split(), "-O2", "-fPIC", "-gsplit-dwarf", f"-fdebug-prefix-map={TESTS}=.",
              f"-fdebug-prefix-map={scratch}=.", "-c", "-o", unit)
    output_of("gcc", unit, *SMALL.split(), "-o", library)
    output_of("llvm-dwp", unit.with_suffix(".dwo"), "-o", package)
    return library.read_bytes() + b"<package>" + package.read_bytes()


def make(scratch):
    """Returns {target: seeds}."""
    library, section = scratch / "library", scratch / "section"
    files, lines = [], []
    for build in BUILDS:
        output_of(*build.split(), *SMALL.split(), f"-fdebug-prefix-map={TESTS}=.", "-o", library)
        files.append(library.read_bytes())
        if "-gdwarf" in build:
            output_of("objcopy", f"--dump-section=.debug_line={section}", library)
            lines.append(section.read_bytes())
    names = re.findall(rb'"([^"\n]+)"', (TESTS / "object/demangle_test.c").read_bytes())
    standard_library = output_of("gcc", "-print-file-name=libstdc++.a").strip()
    names += re.findall(rb"_Z\S+", output_of("nm", "--quiet", standard_library))[::40]
    packed = subprocess.check_output(["zstd", "-c"], input=cores.small_core())
    return {"core": [cores.small_core(), cores.small_core(files[4]), packed],
            "elf-file": files + go_tables.programs(), "go-table": go_tables.programs(),
            "dwarf-lines": lines, "demangler": names,
            "dwarf-package": [program_and_package(scratch, build) for build in SPLIT_BUILDS]}
