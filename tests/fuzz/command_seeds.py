"""Seeds for the targets of commands.h: the command lines that the tests compare with pprof's."""
import itertools
import shlex

import engine_profiles
import transcripts
from profiles import Profile

MORE_OPTIONS = ["", "normalize=1\nfail_above=1", "split_threads=1", "drop_negative=1\nmean=1",
                "call_tree=1\ngranularity=lines", "Walk\ngranularity=addresses\nsort=cum"]


def two_sides():
    """What -diff_base makes of two dumps of threads, with a source file that -list can find."""
    profile = Profile("threads/count", "wall/nanoseconds")
    work = [("work", "tests/fixtures/annotated/work.cc", 9)]
    for sign, side in ((1, {}), (-1, {"pprof::base": "true"})):
        for number, stack in enumerate([[work, "main"], ["wait", work, work, "main"]], 1):
            profile.sample(stack, sign * number, sign * (5 + sign) * 10**8, labels={
                "thread": f"pool-{number}", "state": "running", "bytes": (64, "kb"), **side})
    return profile


def make():
    """Returns {target: seeds}."""
    profiles = [profile.encode() for profile in (
        two_sides(), engine_profiles.cpu(), engine_profiles.heap(), engine_profiles.scales(),
        engine_profiles.odd_names())]
    cases = [line.partition(" <<< ") for path in transcripts.FILES
             for line in transcripts.read(path)]
    flags = [[word[1:] for word in shlex.split(line) if word.startswith("-") and "=" in word]
             for line, _, _ in cases]
    options = sorted({"\n".join(words) for words in flags})
    tests = [word.partition("=")[2] for words in flags for word in words
             if word.startswith(("tagfocus", "tagignore"))]
    dialogues = [dialogue.replace("; ", "\n") for _, _, dialogue in cases if dialogue]
    dialogues += ["help\nhelp top\no", "top 3 | head\nsvg > a.svg", "list wo\ntags thr\nunit=m"]

    def join(pairs):
        return [text.encode() + b"\0" + profile for text, profile in pairs]

    return {"shell": join(itertools.product(dialogues, profiles[:1])),
            "tag-filters": join(itertools.product(tests, profiles[:3])),
            "reports": join([*zip(options, itertools.cycle(profiles)),
                             *itertools.product(MORE_OPTIONS, profiles)])}
