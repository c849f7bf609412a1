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
    assert stacktop("-folded", "-symbolize=none", flag, "p").out == expected
