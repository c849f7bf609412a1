"""The smallest ELF files with each form of Go's table: no one compiler writes them all."""
import struct

from profiles import varint

GO_1_2, GO_1_16, GO_1_18, GO_1_20 = MAGICS = 0xfffffffb, 0xfffffffa, 0xfffffff0, 0xfffffff1
BASE, FUNCTION_SIZE = 0x10000, 32
TEXT = BASE + 64
SECTION_NAMES = b"\0.shstrtab\0.gopclntab\0.go.buildinfo\0".ljust(48, b"\0")
MODULE_AT = 64 + 56 + 3 * 64 + len(SECTION_NAMES)
TREE_AT = MODULE_AT + 41 * 8
TABLE_AT = TREE_AT + 24
NAMES_AT = 72


def steps(*changes):
    """A value that changes by each of these, evenly over a function."""
    return b"".join(varint(change << 1 ^ change >> 63) + varint(FUNCTION_SIZE // len(changes))
                    for change in changes) + b"\0"


def mixed_table():
    """The same as table(), as Go wrote it before 1.16."""
    parts = [b"main.main\0main.leaf\0", b"/src/main.go\0", steps(1, 8), steps(2), steps(11, 5),
             steps(0, 1)]
    names, path, sp, file, line, calls, files = (NAMES_AT + len(b"".join(parts[:n]))
                                                 for n in range(7))
    record = struct.pack("<Q7I4B3I4x5Q", TEXT, names, 0, 0, sp, file, line, 3, 0, 0, 0, 5,
                         0, 0, calls, 0, 0, 0, 0, BASE + TREE_AT)
    header = struct.pack("<IHBB6QI", GO_1_2, 0, 1, 8, 2, TEXT, files + 8, TEXT + FUNCTION_SIZE,
                         files + 8, TEXT + 2 * FUNCTION_SIZE, files)
    return header.ljust(NAMES_AT, b"\0") + b"".join(parts) + struct.pack("<2I", 2, path) + record


def table(magic):
    """Two functions, each with a call of main.leaf inlined in its second half."""
    runs = [b"\0", steps(1, 8), steps(1), steps(11, 5), steps(0, 1)]
    sp, file, line, calls = (len(b"".join(runs[:n])) for n in range(1, 5))
    word, start = ("Q", TEXT) if magic == GO_1_16 else ("I", 0)
    record = struct.pack(f"<{word}8I", start, 0, 0, 0, sp, file, line, 3, 0)
    record += struct.pack("<I", 9) * (magic == GO_1_20)
    record += struct.pack("<4B3I", 0, 0, 0, 4, 0, 0, calls)
    record += struct.pack(f"<4{word}", 0, 0, 0, BASE + TREE_AT if magic == GO_1_16 else 0)
    record_at = struct.calcsize(f"<5{word}")
    index = struct.pack(f"<5{word}", start, record_at, start + FUNCTION_SIZE, record_at,
                        start + 2 * FUNCTION_SIZE)
    parts = [b"main.main\0main.leaf\0", bytes(4), b"/src/main.go\0", b"".join(runs), index + record]
    offsets = [NAMES_AT + len(b"".join(parts[:n])) for n in range(5)]
    words = [2, 1, *[TEXT] * (magic != GO_1_16), *offsets]
    header = struct.pack(f"<IHBB{len(words)}Q", magic, 0, 1, 8, *words)
    return header.ljust(NAMES_AT, b"\0") + b"".join(parts)


def program(magic, section):
    """`section` is b".gopclntab", or b".go.buildinfo" for a table that has to be sought."""
    module = [BASE + TABLE_AT, BASE + TABLE_AT + NAMES_AT] + [0] * 39
    module[22], module[38], module[40] = TEXT, BASE + TREE_AT, BASE + TREE_AT
    leaf = len("main.main\0") + NAMES_AT * (magic == GO_1_2)
    call = (0, leaf, 4, 3, 0) if magic == GO_1_20 else (0, 0, 12, leaf, 4)
    functions = mixed_table() if magic == GO_1_2 else table(magic)
    size = TABLE_AT + len(functions)

    def header(name, kind, at, length):
        return struct.pack("<IIQQQQ24x", SECTION_NAMES.index(name), kind, 6, BASE + at, at, length)

    return b"".join([
        struct.pack("<16sHHIQQQI6H", b"\x7fELF\2\1\1", 2, 62, 1, 0, 64, 120, 0,
                    64, 56, 1, 64, 3, 1),
        struct.pack("<II6Q", 1, 7, 0, BASE, BASE, size, size, 4096), bytes(64),
        header(b".shstrtab", 3, MODULE_AT - len(SECTION_NAMES), len(SECTION_NAMES)),
        header(section, 1, TABLE_AT, len(functions)), SECTION_NAMES,
        struct.pack("<41Q", *module), struct.pack("<5I4x", *call), functions])


def programs():
    return [program(magic, section) for magic in MAGICS
            for section in (b".gopclntab", b".go.buildinfo")]
