"""Frames without a name are filtered by what the reports print for them."""
import pytest
from profiles import Profile


@pytest.mark.parametrize("flag, expected", [
    (r"-hide=\[postgres\]", "main;<unknown> 2\nmain;read 1\n"),
    (r"-focus=^\[postgres\]$", "main;[postgres];read 1\n"),
    (r"-ignore=<unknown>", "main;[postgres];read 1\n"),
    (r"-show=\[postgres\]", "[postgres] 1\n"),
    (r"-show_from=\[postgres\]", "[postgres];read 1\n"),
    (r"-prune_from=\[postgres\]", "main;<unknown> 2\nmain;[postgres] 1\n")])
def test_filters_match_the_printed_name(stacktop, tmp_path, flag, expected):
    profile = Profile()
    nameless = profile.location(0x1100, profile.mapping("/usr/bin/postgres", 0x1000, 0x2000))
    profile.sample(["read", nameless, "main"], 1).sample([profile.location(0x9000), "main"], 2)
    profile.save(tmp_path / "p")
    assert stacktop("-folded", flag, "p").out == expected
    # As in pprof, the brackets are no part of a name that the profile holds.
    assert (stacktop("-folded", "-symbolize=none", flag, "p").out
            == stacktop("-folded", flag.partition("=")[0] + "=absent", "p").out)


def test_call_trees_fold_runs_of_nameless_frames(stacktop, tmp_path):
    profile = Profile()
    server = profile.mapping("/usr/bin/postgres", 0x1000, 0x2000)
    a, b, c = (profile.location(address, server) for address in (0x1100, 0x1200, 0x1300))
    library = profile.location(0x3100, profile.mapping("/lib/libz.so", 0x3000, 0x4000))
    profile.sample(["read", c, b, a, "main"], 4).sample(["read", b, a, "main"], 3)
    profile.sample([b, a, "main"], 2).sample([library, a, "main"], 1)
    profile.save(tmp_path / "p")
    out = stacktop("-topdown", "-symbolize=none", "p").out
    rows = [line.split() for line in out.partition("(all)\n")[2].splitlines()]
    assert [(total, own, name) for total, _, own, name in rows] == [
        ("10", "0", "main"), ("10", "2", "[postgres]"), ("7", "7", "read"), ("1", "1", "[libz.so]")]
    assert "-addresses shows each" in out
    assert "0000000000001300" in stacktop("-topdown", "-addresses", "-symbolize=none", "p").out
