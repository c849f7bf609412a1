"""The profiles and sources of tests/fixtures/annotated/list.txt, a file as in transcripts.py.

To record its outputs again: python3 tests/support/list_cases.py "$(go tool -n pprof)"
"""
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import transcripts
from profiles import Profile

FILE = Path(__file__).resolve().parent.parent / "fixtures/annotated/list.txt"
SHOP, UTIL = "/build/shop/cart.go", "/build/shop/lib/../util.h"


def shop(scale):
    profile = Profile("samples/count", "cpu/nanoseconds")
    for name, start in ("main.main", 2), ("main.walk", 8), ("main.(*Cart).Sum", 17):
        profile.function(name, SHOP, start_line=start)
    main, walk = [("main.main", SHOP, 4)], [("main.walk", SHOP, 12)]
    for stack, count, nanos in [
        ([[("main.walk", SHOP, 10)], walk, walk, main], 3, 30_000_000 * scale),
        ([[("clamp", UTIL, 9, 2), ("main.(*Cart).Sum", SHOP, 19)], walk, main], 2, 1_500_000_000),
        ([[("clamp", UTIL, 9, 7)], [("clamp", UTIL, 9, 2)], main], 1, 4_000 // scale),
        ([[("clamp", SHOP, 24)], main], 1, 70_000),
        ([[("main.(*Cart).Sum", SHOP, 21)], main], 0, 0),
        ([[("lost", "/not/here.c", 7)], "fileless", main], 5, 900_000 * scale),
    ]:
        profile.sample(stack, count, nanos)
    return profile


def save_all(folder):
    shop(1).save(folder / "shop.pb.gz")
    shop(2).save(folder / "before.pb.gz")
    (folder / "shop/deep").mkdir(parents=True)
    (folder / "shop/cart.go").write_text("".join(f"\tfunc {n}\n" for n in range(1, 26)))
    (folder / "shop/util.h").write_text("\r\n".join(f"größe {n} %s" for n in range(1, 13)),
                                        encoding="utf-8")


def record(pprof):
    with tempfile.TemporaryDirectory() as folder:
        save_all(Path(folder))

        def run(arguments, stdin):
            return subprocess.run([pprof, *arguments], input=stdin, cwd=folder, check=True,
                                  capture_output=True, encoding="utf-8").stdout

        FILE.write_text("".join(f"$ {line}\n{transcripts.play(line, run)}\n"
                                for line in transcripts.read(FILE)), encoding="utf-8")


if __name__ == "__main__":
    record(os.path.abspath(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__))
