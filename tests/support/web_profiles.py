"""The profiles that the tests of the web interface look at."""
import itertools

from profiles import Profile, field, fields, varint

PERIOD = 10_000_000
PUT = "example.com/shop/cart.(*Cart).Put"


def cpu_profile(**keywords):
    return Profile("samples/count", "cpu/nanoseconds", period=("cpu/nanoseconds", PERIOD),
                   **keywords)


def add(profile, stack, count, **labels):
    """The stack is given root first."""
    profile.sample(stack[::-1], count, count * PERIOD, labels=labels)


def shop(path, encode=500, cache=0, collect=100):
    """1,000 samples as it is, or 10 s.

        main.main 900 ─ main.serve 900 ┬ main.render 600 ┬ json.Encode 500
                                       │                 └ (itself) 100
                                       └ Put (inlined) 300 ─ json.Encode 200, (itself) 100
        runtime.gc 100
    """
    profile = cpu_profile(duration=20 * 10**9)
    main, serve = [("main.main", "shop.go", 2)], ("main.serve", "shop.go", 6)
    put = [(PUT, "cart.go", 4), serve]
    add(profile, [main, [serve], [("main.render", "shop.go", 10)], "json.Encode"], encode,
        route="/list", tenant="a,b=c")
    add(profile, [main, [serve], [("main.render", "shop.go", 11)]], 100, route="/list", tenant="x")
    add(profile, [main, put, "json.Encode"], 200, route="/buy", tenant="x", bytes=2000)
    add(profile, [main, put], 100, route="/buy", tenant="a,b=c", bytes=64)
    add(profile, [main, "main.cache"], cache)
    add(profile, ["runtime.gc"], collect)
    return profile.save(path)


def with_thin_frames(path):
    """Of a million samples, `rare` has 1,000, in 500 callees of 2 each."""
    profile = cpu_profile()
    add(profile, ["main", "busy"], 999_000)
    for number in range(500):
        add(profile, ["main", "rare", f"leaf{number:03}"], 2)
    return profile.save(path)


ODD_NAMES = ["<img src=x onerror=console.error(1)>", "</script><script>console.error(2)</script>",
             "a\"b'c&amp;<!--", "tab\tand é ✓"]


def with_odd_names(path):
    profile = Profile(f"{ODD_NAMES[0][:9]}/count")
    for count, name in enumerate(ODD_NAMES, 1):
        profile.sample([[(name, name, 1)], "main"], count, labels={name: name})
    return profile.set_text(13, ODD_NAMES[1]).save(path)


MS = 1_000_000


def zstd_frame(numbers):
    """Varints in one block that is not compressed."""
    data = b"".join(map(varint, numbers))
    return b"\x28\xb5\x2f\xfd\x00\x38" + (len(data) << 3 | 1).to_bytes(3, "little") + data


def timed(path, stays, resolution=10 * MS, time=0):
    """A wall profile with times. A stay is (stack, labels, start, end) and perhaps the time that
    was really spent in it. A stack is root first, in one text or as a tuple of frames."""
    by_sample = {}
    for stack, labels, start, end, *weight in sorted(stays, key=lambda stay: stay[2]):
        by_sample.setdefault((stack, tuple(labels.items())), []).append(
            (start, end, weight[0] if weight else end - start))
    moments = sorted({moment for stay in stays for moment in stay[2:4]})
    place = {moment: i for i, moment in enumerate(moments)}
    profile = Profile("samples/count", "wall/nanoseconds", period=("wall/nanoseconds", PERIOD),
                      duration=moments[-1], time=time)
    counts, starts, lengths, shortfalls = [], [], [], []
    for (stack, labels), intervals in by_sample.items():
        total = sum(weight for _, _, weight in intervals)
        frames = stack.split() if isinstance(stack, str) else list(map(list, stack))
        profile.sample(frames[::-1], max(total // PERIOD, 1), total, labels=dict(labels))
        counts.append(len(intervals))
        starts += differences(place[start] for start, _, _ in intervals)
        lengths += [place[end] - place[start] for start, end, _ in intervals]
        shortfalls += [2 * (end - start - weight) for start, end, weight in intervals]
    columns = [differences(moments), counts, starts, lengths, shortfalls]
    profile.parts.append(field(21364, fields(time, moments[-1], resolution, 0, len(counts))
                               + b"".join(field(number, zstd_frame(column))
                                          for number, column in enumerate(columns, 6))))
    return profile.save(path)


def differences(numbers):
    return [later - earlier for earlier, later in itertools.pairwise([0, *numbers])]


def spike(path):
    """One second of three threads, in tenths. `#` runs, `-` waits for a lock and `.` is idle.

        worker-1   ##----##..    parse, lock, render
        worker-2   ..####....    reload
        cc1 b.c         ###      a process of its own
    """
    def stay(stack, thread, first, end, **labels):
        return stack, {"state": "running", **thread, **labels}, first * 100 * MS, end * 100 * MS

    one, two = ({"thread": f"worker-{n}", "pid": 10, "tid": 10 + n, "command": "shop"}
                for n in (1, 2))
    compiler = {"thread": "cc1", "pid": 20, "tid": 20, "command": "/usr/lib/gcc/cc1 b.c"}
    idle = {"state": "blocked", "idle": "true"}
    return timed(path, [
        stay("main handle parse", one, 0, 2),
        stay("main handle lock", one, 2, 6, state="blocked", holder="worker-2"),
        stay("main handle render", one, 6, 8), stay("main poll", one, 8, 10, **idle),
        stay("main poll", two, 0, 2, **idle), stay("main handle reload", two, 2, 6),
        stay("main poll", two, 6, 10, **idle), stay("main compile", compiler, 5, 8),
    ], time=1_767_225_600 * 10**9)
