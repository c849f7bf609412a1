"""Writes and reads profile.proto without stacktop's help, for fixtures and for checking output."""
import collections
import gzip


def varint(number):
    number &= 2**64 - 1
    out = bytearray()
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    return bytes(out) + bytes([number])


def field(number, value):
    """One field: an int is a varint, and bytes have a length."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def fields(*values):
    """Fields 1, 2 and so on, with zeros left out."""
    return b"".join(field(number, int(value)) for number, value in enumerate(values, 1) if value)


class Profile:
    """A profile under construction. Stacks are given leaf first.

    A frame is a location's id, a function's name, or a list of (name, file, line), innermost first.
    """

    def __init__(self, *types, period=None, duration=0, time=0):
        self.strings, self.functions, self.named = {b"": 0}, {}, {}
        self.parts, self.counts = [], collections.Counter()
        for kind in types or ["samples/count"]:
            self.parts.append(field(1, self.value_type(kind)))
        if period:
            self.parts += [field(11, self.value_type(period[0])), field(12, period[1])]
        self.parts += [field(n, value) for n, value in ((9, time), (10, duration)) if value]

    def string(self, text):
        data = text if isinstance(text, bytes) else text.encode()
        return self.strings.setdefault(data, len(self.strings))

    def value_type(self, kind):
        return fields(*map(self.string, kind.split("/")))

    def add(self, number, body):
        self.counts[number] += 1
        self.parts.append(field(number, field(1, self.counts[number]) + body))
        return self.counts[number]

    def mapping(self, file, start, limit, offset=0, build_id="", has_functions=False):
        file, build_id = self.string(file), self.string(build_id)
        return self.add(3, fields(0, start, limit, offset, file, build_id, has_functions))

    def function(self, name, file="", system_name=None, start_line=0):
        key = name, name if system_name is None else system_name, file
        if key not in self.functions:
            self.functions[key] = self.add(5, fields(0, *map(self.string, key), start_line))
        return self.functions[key]

    def location(self, address=0, mapping=0, lines=()):
        body = b"".join(field(4, fields(self.function(name, file), *place))
                        for name, file, *place in lines)
        return self.add(4, fields(0, mapping, address) + body)

    def frame(self, frame):
        if isinstance(frame, int):
            return frame
        lines = tuple(frame) if isinstance(frame, list) else ((frame, "", 0),)
        if lines not in self.named:
            self.named[lines] = self.location(lines=lines)
        return self.named[lines]

    def sample(self, stack, *values, labels=None):
        """A label's value is a text, a number, a (number, unit), or a list of these."""
        body = field(1, b"".join(varint(self.frame(frame)) for frame in stack))
        body += field(2, b"".join(map(varint, values)))
        for key, given in (labels or {}).items():
            for value in given if isinstance(given, list) else [given]:
                if isinstance(value, (str, bytes)):
                    rest = [self.string(value)]
                else:
                    number, unit = value if isinstance(value, tuple) else (value, "")
                    rest = [0, number, self.string(unit)]
                body += field(3, fields(self.string(key), *rest))
        self.parts.append(field(2, body))
        return self

    def set_text(self, number, text):
        """drop_frames is field 7, keep_frames 8, a comment 13, the default sample type 14."""
        self.parts.append(field(number, self.string(text)))
        return self

    def encode(self):
        return b"".join(self.parts + [field(6, text) for text in self.strings])

    def save(self, path):
        path.write_bytes(gzip.compress(self.encode(), 1, mtime=0))
        return path


def read_varint(data, at):
    value = shift = 0
    while data[at] > 127:
        value, shift, at = value | (data[at] & 127) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def parse(data):
    """A message as {field number: [values]}."""
    found, at = collections.defaultdict(list), 0
    while at < len(data):
        tag, at = read_varint(data, at)
        value, at = read_varint(data, at)
        if tag & 7 == 2:
            value, at = data[at:at + value], at + value
        found[tag >> 3].append(value)
    return found


def signed(number):
    return number - (number >> 63 << 64)


def unpack(values):
    for value in values:
        at = 0
        while isinstance(value, bytes) and at < len(value):
            number, at = read_varint(value, at)
            yield signed(number)
        if isinstance(value, int):
            yield signed(value)


Frame = collections.namedtuple("Frame", "name system_name file line address mapping")
Sample = collections.namedtuple("Sample", "frames values labels")
Decoded = collections.namedtuple("Decoded", "types samples mappings comments")


def decode(data):
    """What a profile says, free of ids. Inlined calls are frames of their own; leaf first."""
    top = parse(gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data)
    strings = [text.decode(errors="surrogateescape") for text in top[6]]

    def text(message, number):
        return strings[sum(message[number])]

    def by_id(number):
        return {sum(message[1]): message for message in map(parse, top[number])}

    mappings = {key: (text(m, 5), text(m, 6)) for key, m in by_id(3).items()}
    functions, frames = by_id(5), {}
    for key, location in by_id(4).items():
        place = sum(location[3]), mappings.get(sum(location[2]), ("", ""))[0]
        frames[key] = [
            Frame(*(text(functions[sum(line[1])], n) for n in (2, 3, 4)), sum(line[2]), *place)
            for line in map(parse, location[4])] or [Frame("", "", "", 0, *place)]
    samples = [
        Sample(tuple(frame for key in unpack(sample[1]) for frame in frames[key]),
               tuple(unpack(sample[2])),
               {text(label, 1): text(label, 2) or signed(sum(label[3]))
                for label in map(parse, sample[3])})
        for sample in map(parse, top[2])]
    types = [f"{text(kind, 1)}/{text(kind, 2)}" for kind in map(parse, top[1])]
    return Decoded(types, samples, list(mappings.values()), [strings[i] for i in unpack(top[13])])
