"""Seeds for the targets of what a user types, mostly from the tests' command lines."""
import itertools
import random
import shlex

import engine_profiles
import transcripts
from profiles import Profile

SOURCE = "tests/fixtures/annotated/work.cc"
MORE_OPTIONS = ["", "normalize=1\nfail_above=1", "split_threads=1", "drop_negative=1\nmean=1",
                "call_tree=1\ngranularity=lines", "Walk\ngranularity=addresses\nsort=cum"]
ODD_OPTIONS = [
    *"\n".join(MORE_OPTIONS).split(), "divide_by=1e-18", "divide_by=1e308", "divide_by=-1",
    "nodefraction=1e300", "edgefraction=-1e300", "nodecount=-9223372036854775808", "nodecount=1",
    "nodecount=9223372036854775807", "unit=auto", "unit=pb", "unit=hours", "sample_index=0",
    "tagroot=bytes,thread", "tagleaf=bytes", "fail_above=1e308", "granularity=files", "hide=.",
    "relative_percentages=1", "focus=work", "noinlines=1", "showcolumns=1", "trim=0"]
ODD_NUMBERS = [0, 1, -1, 7, 2**31, 2**53 + 1, 2**61, -2**61, 2**62, 2**63 - 1, -2**63]
SELECTORS = ['cpu{service="shop",zone!="a",host=~"web-.*",tier!~"x|y"}@now-1h..now',
             'store:"odd type"{"a b"="\\x00\\n"}@2024-01-02T03:04:05.5+01:00..2024-02-29',
             "inuse_space@1700000000..", "cpu{}@..-7d"]
QUERIES = ["f=wo%72k&i=x&h=main&s=.&sf=work&prunefrom=work&unset=f,h", "p=work&z=0&q=ma&invert=t",
           "g=lines&sort=cum&si=cpu&unit=ms&mean=t&rel=t&n=2&nf=0.1&ef=1e-3&trim=f&dropneg=t",
           "tf=bytes%3D1kb:&ti=state:idle&ts=.&th=x&tagroot=state&tagleaf=bytes&groups=2",
           "f=main.(*T).Put&noinlines=t&showcolumns=t&calltree=t&norm=t"]


def two_sides():
    """What -diff_base makes of two dumps of threads, with a source file that -list can find."""
    profile = Profile("threads/count", "wall/nanoseconds")
    work = [("work", SOURCE, 9)]
    for sign, side in ((1, {}), (-1, {"pprof::base": "true"})):
        for number, stack in enumerate([[work, "main"], ["wait", work, work, "main"]], 1):
            profile.sample(stack, sign * number, sign * (5 + sign) * 10**8, labels={
                "thread": f"pool-{number}", "state": "running", "bytes": (64, "kb"), **side})
    return profile


def extreme(rng):
    """Options, and a profile with numbers at the limits. A mutation would hardly get there, since
    a longer number breaks the length of its message."""
    def number():
        return rng.choice(ODD_NUMBERS) if rng.random() < 0.4 else rng.randrange(1, 30)

    profile = Profile("samples/count", rng.choice(["cpu/nanoseconds", "space/bytes", "t/hours"]),
                      period=("cpu/nanoseconds", number()), duration=number(), time=number())
    mapping = profile.mapping("shop", number(), number(), number())
    places = [profile.location(number(), mapping * rng.randrange(2), [
        (rng.choice(["work", "main", ""]), rng.choice([SOURCE, ""]), number(), number())
        for _ in range(rng.randrange(3))]) for _ in range(4)]
    labels = [("bytes", number()), ("wait", (number(), "hours")), ("pprof::base", "true"),
              ("thread", "pool-1"), ("state", "running")]
    for _ in range(rng.randrange(5)):
        profile.sample(rng.choices(places, k=rng.randrange(4)), number(), number(),
                       labels=dict(rng.sample(labels, 2)))
    return "\n".join(rng.sample(ODD_OPTIONS, rng.randrange(4))), profile.encode()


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
                             *itertools.product(MORE_OPTIONS, profiles),
                             *(extreme(random.Random(seed)) for seed in range(600))]),
            "store-selector": [selector.encode() for selector in SELECTORS],
            "url-parameters": [query.encode() for query in QUERIES]}
