"""The versions of a language's runtime that the tests run on."""
import os
from pathlib import Path

import pytest
from recording import BRIEFLY, names, record, wait_until

SUBJECTS = Path(__file__).resolve().parent.parent / "fixtures/runtime"


def versions(package, program, system):
    """Parameters for a fixture: the machine's own program, and those of `make test-runtimes`."""
    folder = os.environ.get("STACKTOP_RUNTIMES")
    others = sorted(Path(folder).glob(f"{package}-*/bin/{program}")) if folder else []
    return [pytest.param(system, id="system"),
            *(pytest.param(str(path), id=path.parent.parent.name) for path in others)]


def record_until(stacktop, condition, *arguments):
    """The first of some brief recordings that meets the condition, as a busy machine may not."""
    profiles = []

    def is_met():
        profiles.append(record(stacktop, *BRIEFLY, *arguments).profile)
        return condition(profiles[-1])
    wait_until(is_met)
    return profiles[-1]


def samples_of(profile, **labels):
    return [sample for sample in profile.samples if labels.items() <= sample.labels.items()]


def folded(sample):
    return ";".join(reversed(names(sample)))
