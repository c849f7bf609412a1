"""Writes perf.data, in the file and the pipe form, with whatever records a test wants."""
import struct

IP, TID, TIME, READ, CHAIN, PERIOD, BRANCHES, IDENTIFIER = (
    1 << bit for bit in (0, 1, 2, 4, 5, 8, 11, 16))
FIELDS = IP | TID | TIME | CHAIN | PERIOD | IDENTIFIER
KERNEL_MODE, USER_MODE, EXEC = 1, 2, 1 << 13
IN_KERNEL, IN_USER = 2**64 - 128, 2**64 - 512
ATTR_BYTES = 128


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def padded(text):
    return text.encode() + bytes(8 - len(text) % 8)


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def side_record(kind, body, time, misc=0):
    return record(kind, body + words(0, time, 1), misc)


def comm(pid, tid, name, time=0, misc=0):
    return side_record(3, struct.pack("<II", pid, tid) + padded(name), time, misc)


def fork(pid, tid, parent, time):
    return side_record(7, struct.pack("<IIIIQ", pid, parent, tid, parent, time), time)


def mmap(pid, start, path, time=0, offset=0, misc=USER_MODE):
    body = struct.pack("<iiQQQ", pid, pid, start, 0x1000, offset) + padded(path)
    return side_record(1, body, time, misc)


def kernel_symbol(start, name):
    return side_record(17, struct.pack("<QIHH", start, 0x100, 1, 0) + padded(name), 0)


def lost(count):
    return side_record(2, words(1, count), 0)


def sample(pid, tid, time, chain, period=1, event=1, counters=b"", branches=b""):
    """Events count from 1."""
    head = words(event, chain[1]) + struct.pack("<II", pid, tid) + words(time, period)
    return record(9, head + counters + words(len(chain), *chain) + branches, USER_MODE)


ROUND = record(68)


def compressed(records, piece_bytes, is_padded=False):
    """An unending zstd frame of stored blocks, split without regard to the records in it."""
    data = b"".join(records)
    pieces = [(len(piece) << 3).to_bytes(3, "little") + piece for piece in (
        data[at:at + piece_bytes] for at in range(0, len(data), piece_bytes))]
    pieces[0] = b"\x28\xb5\x2f\xfd\x00\x58" + pieces[0]
    return [record(83, words(len(piece)) + piece + bytes(-len(piece) % 8)) if is_padded
            else record(81, piece) for piece in pieces]


def attr(fields=FIELDS, read_format=0, branch_kinds=0):
    sample_id_all = 1 << 18
    head = struct.pack("<IIQQQQQ", 1, ATTR_BYTES, 0, 0, fields, read_format, sample_id_all)
    return (head + bytes(24) + words(branch_kinds)).ljust(ATTR_BYTES, b"\0")


def event_names(names, setup):
    return struct.pack("<II", len(names), ATTR_BYTES) + b"".join(
        setup + struct.pack("<II", 1, len(padded(name))) + padded(name) + words(number)
        for number, name in enumerate(names, 1))


def as_pipe(records, names=("cpu-clock:u",), setup=attr()):
    events = [record(64, setup + words(number)) for number in range(1, len(names) + 1)]
    feature = record(80, words(12) + event_names(names, setup))
    return b"PERFILE2" + words(16) + b"".join([*events, feature, *records])


def as_file(records, names=("cpu-clock:u",), setup=attr(), build_ids=()):
    """`build_ids` has pairs of a path and bytes."""
    header_bytes, data = 104, b"".join(records)
    ids = words(*range(1, len(names) + 1))
    entries = b"".join(setup + words(header_bytes + 8 * i, 8) for i in range(len(names)))
    data_at = header_bytes + len(ids) + len(entries)
    listed = b"".join(record(67, bytes(4) + own.ljust(20, b"\0") + struct.pack("<I", len(own))
                             + padded(path), 1 << 15 | USER_MODE) for path, own in build_ids)
    described, features_at = event_names(names, setup), data_at + len(data) + 32
    header = b"PERFILE2" + words(header_bytes, ATTR_BYTES + 16, header_bytes + len(ids),
                                 len(entries), data_at, len(data), 0, 0, 1 << 2 | 1 << 12, 0, 0, 0)
    table = words(features_at, len(listed), features_at + len(listed), len(described))
    return header + ids + entries + data + table + listed + described


# Process 10 starts a thread and a child, which runs another program. The sample at time 30 stands
# before the mapping that it falls in, as if it came from another CPU.
STORY = [
    comm(10, 10, "shop"), mmap(10, 0x1000, "/srv/shop"),
    sample(10, 10, 30, [IN_USER, 0x5010, 0x1020], 100), ROUND,
    mmap(10, 0x5000, "/lib/libcart.so", 20), fork(10, 11, 10, 40), comm(10, 11, "worker", 41),
    sample(10, 11, 50, [IN_USER, 0x1010], 20), fork(12, 12, 10, 60), ROUND,
    sample(12, 12, 70, [IN_USER, 0x1010], 3), comm(12, 12, "tool", 80, EXEC),
    mmap(12, 0x1000, "/bin/tool", 81), sample(12, 12, 90, [IN_USER, 0x1010], 4000), ROUND,
]
FORMS = {
    "file": lambda: as_file(STORY),
    "pipe": lambda: as_pipe(STORY),
    "compressed": lambda: as_file(compressed(STORY, 50)),
    "compressed-padded": lambda: as_pipe(compressed(STORY, 37, is_padded=True)),
}
