"""Every report, filter and way of merging prints the bytes that pprof does."""
import pytest

import engine_profiles
import transcripts

CASES = [pytest.param(line, output, id=f"{path.stem}: {line}")
         for path in transcripts.FILES for line, output in transcripts.read(path).items()]


@pytest.mark.parametrize("line, expected", CASES)
def test_output_is_that_of_pprof(stacktop, tmp_path, line, expected):
    def run(arguments, stdin):
        return stacktop(*arguments, stdin=stdin).out

    engine_profiles.save_all(tmp_path)
    assert transcripts.play(line, run) == expected
