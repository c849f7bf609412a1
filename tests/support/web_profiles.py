"""The profiles that the tests of the web interface look at."""
from profiles import Profile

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
