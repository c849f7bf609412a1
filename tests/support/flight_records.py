"""Writes JFR chunks in async-profiler's layout, for tests and as seeds for fuzzing."""
import struct

START = 1_700_000_000 * 10**9
TICKS_PER_SECOND = 2 * 10**9
SAMPLED = "startTime:long sampledThread:*Thread stackTrace:*StackTrace state:*ThreadState"
OWN = "startTime:long eventThread:*Thread stackTrace:*StackTrace"

# A field's type is the last part of a name here. * is a key into a pool, and [] an array.
TYPES = {
    "boolean": "", "int": "", "long": "", "float": "", "java.lang.String": "",
    "jdk.types.Symbol": "string:String",
    "java.lang.Class": "name:*Symbol modifiers:int",
    "java.lang.Thread": "osName:String osThreadId:long javaName:String javaThreadId:long",
    "jdk.types.FrameType": "description:String",
    "jdk.types.ThreadState": "name:String",
    "jdk.types.Method": "type:*Class name:*Symbol descriptor:*Symbol modifiers:int hidden:boolean",
    "jdk.types.StackFrame": "method:*Method lineNumber:int bytecodeIndex:int type:*FrameType",
    "jdk.types.StackTrace": "truncated:boolean frames:[]StackFrame",
    "jdk.ActiveSetting": "startTime:long id:long name:String value:String",
    "jdk.CPULoad": "startTime:long jvmUser:float",
    "jdk.ExecutionSample": SAMPLED,
    "profiler.WallClockSample": f"{SAMPLED} samples:int",
    "jdk.ObjectAllocationInNewTLAB": f"{OWN} objectClass:*Class allocationSize:long tlabSize:long",
    "jdk.ObjectAllocationOutsideTLAB": f"{OWN} objectClass:*Class allocationSize:long",
    "profiler.LiveObject": f"{OWN} objectClass:*Class allocationSize:long allocationTime:long",
    "jdk.JavaMonitorEnter": "startTime:long duration:long eventThread:*Thread "
    "stackTrace:*StackTrace monitorClass:*Class previousOwner:*Thread address:long",
}


def number(value):
    value, out = value % 2**64, b""
    while value > 127 and len(out) < 8:
        value, out = value >> 7, out + bytes([value & 127 | 128])
    return out + bytes([value])


def string(text):
    return b"\0" if text is None else b"\3" + number(len(text.encode())) + text.encode()


def framed(kind, body):
    """The size takes five bytes, as where a writer fills it in afterwards."""
    size = 5 + len(number(kind) + body)
    return bytes(size >> 7 * i & 127 | (i < 4) << 7 for i in range(5)) + number(kind) + body


def short(name):
    return name.rsplit(".", 1)[-1]


def java(owner, name, line=0, kind="JIT compiled"):
    return (((owner,), 0), (name,), ("()V",), 1, False), line, 0, (kind,)


def native(library, name, kind="C++"):
    descriptor = "(Lk;)L;" if kind == "Kernel" else "()L;"
    return (((library,), 0), (name,), (descriptor,), 0x100, False), 0, 0, (kind,)


def stack(*frames, truncated=False):
    return truncated, frames


def thread(name, tid):
    return name, tid, name, 1


def class_named(name):
    return (name,), 0


class Chunk:
    """Values are tuples of their fields. With `rng`, ids and the order of fields are shuffled."""

    def __init__(self, second=0, rng=None):
        self.second, self.events, self.pools = second, [], {}
        ids = rng.sample(range(2, 1000), len(TYPES)) if rng else range(4, 4 + len(TYPES))
        self.ids = dict(zip(map(short, TYPES), ids))
        self.fields = {short(name): [(i, *field.split(":")) for i, field in enumerate(text.split())]
                       for name, text in TYPES.items()}
        for fields in self.fields.values() if rng else []:
            rng.shuffle(fields)

    def encode_value(self, kind, value):
        if kind.startswith("[]"):
            return number(len(value)) + b"".join(self.encode_value(kind[2:], v) for v in value)
        if kind.startswith("*"):
            if value is None:
                return number(0)
            pool = self.pools.setdefault(kind[1:], {})
            return number(pool.setdefault(self.encode_value(kind[1:], value), len(pool) + 1))
        if self.fields[kind]:
            return b"".join(self.encode_value(of, value[i]) for i, _, of in self.fields[kind])
        return {"String": string, "float": struct.Struct(">f").pack}.get(kind, number)(value)

    def add(self, kind, *values, at=0.0):
        """The values follow the start time, which is `at` seconds into the chunk."""
        ticks = int((self.second + at) * TICKS_PER_SECOND)
        self.events.append(framed(self.ids[kind], self.encode_value(kind, (ticks, *values))))
        return self

    def set(self, **settings):
        for name, value in settings.items():
            subject = 0 if name == "event" else self.ids["ExecutionSample"]
            self.add("ActiveSetting", subject, name, str(value))
        return self

    def metadata(self):
        strings = {}

        def element(tag, attributes, children=()):
            def index(text):
                return number(strings.setdefault(str(text), len(strings)))
            pairs = b"".join(index(key) + index(value) for key, value in attributes.items())
            return b"".join([index(tag), number(len(attributes)), pairs, number(len(children)),
                             *children])

        def field(name, kind):
            return element("field", {"name": name, "class": self.ids[kind.lstrip("*[]")],
                                     **({"constantPool": "true"} if "*" in kind else {}),
                                     **({"dimension": 1} if "[]" in kind else {})})

        def described(name):
            fields = self.fields[short(name)]
            more = {"superType": "jdk.jfr.Event"} if "startTime" in TYPES[name] else {}
            if len(fields) == 1:
                more = {"simpleType": "true"}
            return element("class", {"name": name, "id": self.ids[short(name)], **more},
                           [field(*each[1:]) for each in fields])

        root = element("root", {}, [element("metadata", {}, [described(name) for name in TYPES]),
                                    element("region", {"locale": "en_US", "gmtOffset": 0})])
        listed = number(len(strings)) + b"".join(map(string, strings))
        return framed(0, number(0) * 2 + number(2**31 - 1) + listed + root)

    def encode(self, state=0):
        """It lasts a second. A state other than 0 says that it is still being written."""
        pools = b"".join(
            number(self.ids[kind]) + number(len(pool))
            + b"".join(number(key) + value for value, key in pool.items())
            for kind, pool in self.pools.items())
        before = self.metadata() + b"".join(self.events)
        checkpoint = framed(1, number(0) * 3 + b"\1" + number(len(self.pools)) + pools)
        return struct.pack(
            ">4sHH7qB2xB", b"FLR\0", 2, 0, 68 + len(before + checkpoint), 68 + len(before), 68,
            START + self.second * 10**9, 10**9, self.second * TICKS_PER_SECOND, TICKS_PER_SECOND,
            state, 1) + before + checkpoint


MAIN, CLERK = thread("main", 11), thread("clerk", 12)
PAYING = stack(java("shop/Till", "add", 7, "Inlined"), java("shop/Cart$Item", "pay", 30),
               java("shop/Cart$$Lambda$14+0x0000000800c03000", "run"))
WRITING = stack(native("kernel", "vfs_write", "Kernel"), native("", "/usr/lib/libc.so.6", "Native"),
                native("libjvm.so", "Stack<oop>::push"),
                java("java/io/File", "write", -1, "Native"), truncated=True)


def with_every_event(second=0, rng=None):
    chunk = Chunk(second, rng).set(event="itimer", interval=0, wall=20_000_000)
    chunk.add("CPULoad", 0.5)
    chunk.add("ExecutionSample", MAIN, PAYING, ("STATE_DEFAULT",), at=0.1)
    chunk.add("ExecutionSample", MAIN, WRITING, ("STATE_DEFAULT",), at=0.6)
    chunk.add("WallClockSample", CLERK, WRITING, ("STATE_SLEEPING",), 5, at=0.2)
    chunk.add("ObjectAllocationInNewTLAB", MAIN, PAYING, class_named("[[I"), 24, 2**40)
    chunk.add("ObjectAllocationOutsideTLAB", MAIN, PAYING, class_named("[Lshop/Till;"), 4000)
    chunk.add("LiveObject", MAIN, PAYING, class_named("shop/Till"), 16, 0)
    return chunk.add("JavaMonitorEnter", TICKS_PER_SECOND // 4, CLERK, PAYING,
                     class_named("shop/Till"), MAIN, 0xbeef, at=0.7)
