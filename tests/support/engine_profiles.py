"""Small profiles that hold what the engine must get right, and random ones."""
from profiles import Profile, field

MS = 10**6

# The frames of a made-up shop: a list has inlined calls first.
FRAMES = {
    "main": [("main.main", "/src/shop/main.go", 12)],
    "serve": [("net/http.(*conn).serve", "/go/net/http/server.go", 310)],
    "order": [("shop/api.handleOrder", "/src/shop/api/order.go", 41)],
    "order2": [("shop/api.handleOrder", "/src/shop/api/order.go", 57, 9)],
    "check": [("shop/api.valid", "/src/shop/api/../api/check.go", 8),
              ("shop/api.handleOrder", "/src/shop/api/order.go", 44)],
    "valid": [("shop/api.valid", "/src/shop/api/../api/check.go", 11)],
    "search": [("shop/api.handleSearch", "/src/shop/api/search.go", 23)],
    "walk": [("shop/index.(*Tree[go.shape.int]).Walk", "/src/shop/index/tree.go", 77)],
    "visit": [("shop/index.visit", "/src/shop/index/tree.go", 102)],
    "put": [("store::Table::Put", "/src/store/table.cc", 130)],
    "alloc": [("runtime.nextFree", "/go/runtime/malloc.go", 900),
              ("runtime.mallocgc", "/go/runtime/malloc.go", 1020)],
    "gc": [("runtime.gcDrain", "/go/runtime/mgcmark.go", 1100)],
    "log": [("log.Printf", "/go/log/log.go", 200)],
    "nameless": [],
}
IN_LIBRARY = {"put", "nameless"}

ORDER = {"route": "order", "user": "ann"}
SEARCH = {"route": "search", "user": ["bob", "cy"], "latency": (250, "milliseconds")}
# Root first, with the number of samples before and after a change.
CPU_STACKS = [
    ("main serve order put", 310, 120, ORDER),
    ("main serve order put nameless", 143, 151, ORDER),
    ("main serve order2 alloc", 87, 87, ORDER),
    ("main serve check", 41, 0, {"route": "order", "latency": (3, "milliseconds")}),
    ("main serve search valid", 13, 29, SEARCH),
    ("main serve search walk walk walk", 205, 433, SEARCH),
    ("main serve search walk visit walk alloc", 59, 97, SEARCH),
    ("main serve search", 23, 17, {}),
    ("main serve search", 7, 3, {}),
    ("main serve order log", 2, 0, ORDER),
    ("main log", 0, 11, {}),
    ("gc", 112, 71, {}),
]
# With the size of an object, and how many were allocated and are in use.
HEAP_STACKS = [
    ("main serve order put", 4096, 9000, 2100),
    ("main serve order2 alloc", 16, 700000, 3),
    ("main serve search walk alloc", 1 << 20, 40, 12),
    *(("main serve search visit", 32 << step, 1000 + step, 900 - step) for step in range(6)),
    ("main log", 128, 5000, 0),
]


def with_frames(profile, library_start):
    program = profile.mapping("/srv/shop", 0x400000, 0x500000, 0, "5a0b", True)
    library = profile.mapping("/srv/libstore.so", library_start, library_start + 0x9000, 0x1000,
                              "c0de", True)
    ids = {}
    for number, (key, lines) in enumerate(FRAMES.items(), 1):
        start, mapping = (library_start, library) if key in IN_LIBRARY else (0x400000, program)
        ids[key] = profile.location(start + number * 0x110, mapping, lines)
    return lambda stack: [ids[key] for key in reversed(stack.split())]


def cpu(is_after=False):
    profile = Profile("samples/count", "cpu/nanoseconds", period=("cpu/nanoseconds", 10 * MS),
                      duration=30000 * MS, time=(1700000000 + 600 * is_after) * 1000 * MS)
    locations = with_frames(profile, 0x7f0000000000 + 0x200000 * is_after)
    for stack, before, after, labels in CPU_STACKS:
        count = after if is_after else before
        profile.sample(locations(stack), count, count * 10 * MS, labels=labels)
    profile.set_text(13, "after the change" if is_after else "before the change")
    return profile.set_text(13, "#hidden from headers")


def heap():
    profile = Profile("alloc_objects/count", "alloc_space/bytes", "inuse_objects/count",
                      "inuse_space/bytes", period=("space/bytes", 524288))
    locations = with_frames(profile, 0x7f0000000000)
    for stack, size, made, kept in HEAP_STACKS:
        profile.sample(locations(stack), made, made * size, kept, kept * size,
                       labels={"bytes": size})
    return profile.set_text(7, r"runtime\..*").set_text(8, "runtime.mallocgc")


def other_units():
    """The same sample types as cpu(), but in another order and unit, and with one more."""
    profile = Profile("cpu/microseconds", "extra/count", "samples/count",
                      period=("cpu/microseconds", 1000))
    return profile.sample(["main.idle", "main.main"], 1234567, 5, 1234)


def scales():
    """Values that lie at the edges of rounding and of units."""
    profile = Profile("time/nanoseconds", "space/bytes", "things/widgets")
    values = [1, 999, 1000, 1005, 1023, 1024, 999995, 1048575, 1500 * MS, 3600000 * MS, 1 << 50]
    for number, value in enumerate(values):
        profile.sample([f"f{number:02}"], value, value, value)
    return profile


def odd_names():
    profile = Profile()
    names = ['say "hi"', "back\\slash", "größe", "std::vector<int>::push_back(int&&)",
             "com.example.shop.Cart.<init>", "example.com/mod/v2/pkg.F.func1"]
    for number, name in enumerate(names, 1):
        profile.sample([name, "root"], number)
    profile.parts.append(field(99, b"an unknown field"))
    return profile.sample([], 9)


def save_all(folder):
    """Writes each profile to a file with no extension, as the transcripts name them."""
    made = {"cpu": cpu(), "after": cpu(True), "heap": heap(), "micro": other_units(),
            "scales": scales(), "names": odd_names()}
    for name, profile in made.items():
        profile.save(folder / name)


def random_profile(rng, size=40):
    """Profiles of different seeds have functions in common, and often whole stacks."""
    profile = Profile("samples/count", "cpu/nanoseconds", period=("cpu/nanoseconds", 1))
    names = ["main", "a.(*T).f", "b::g", "größe", "with space", "h", "i"]

    def frame():
        return [(rng.choice(names), rng.choice(["x.go", "y.go"]), rng.randrange(1, 3))
                for _ in range(rng.choice([1, 1, 1, 2]))]

    frames = [frame() for _ in range(10)]
    for _ in range(size):
        labels = rng.choice([{}, {}, {"k": rng.choice("uv")}, {"k": "u", "n": rng.randint(1, 2)}])
        profile.sample(rng.choices(frames, k=rng.choice([1, 1, 2, 3, 8])), rng.randint(1, 9),
                       rng.randrange(1, 1 << rng.randint(1, 50)), labels=labels)
    return profile
