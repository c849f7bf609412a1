"""Core files: made by gdb, and written in the kernel's layout by the ELF specification."""
import collections
import struct

Segment = collections.namedtuple("Segment", "kind flags address size data")
LOAD, NOTE, PAGE = 1, 4, 4096
PRSTATUS, PRPSINFO, AUXV, SIGINFO, FILE = 1, 3, 6, 0x53494749, 0x46494c45


def note(kind, body):
    return struct.pack("<III8s", 5, len(body), kind, b"CORE") + body + bytes(-len(body) % 4)


def segments_of(data):
    table, count = struct.unpack_from("<Q", data, 32)[0], struct.unpack_from("<H", data, 56)[0]
    rows = struct.iter_unpack("<IIQQQQQQ", data[table:table + 56 * count])
    return [Segment(kind, flags, address, size, data[offset:offset + dumped])
            for kind, flags, offset, address, _, dumped, size, _ in rows]


def as_kernel_writes(segments):
    """The notes come first, and then the memory by address, in whole pages."""
    segments = sorted(segments, key=lambda segment: (segment.kind != NOTE, segment.address))
    table, content, start = b"", bytearray(), 64 + 56 * len(segments)
    for kind, flags, address, size, data in segments:
        content += bytes(-(start + len(content)) % PAGE if kind == LOAD else 0)
        table += struct.pack("<IIQQQQQQ", kind, flags, start + len(content), address, 0, len(data),
                             size, PAGE if kind == LOAD else 4)
        content += data
    header = struct.pack("<16sHHIQQQIHHHHHH", b"\x7fELF\2\1\1", 4, 62, 1, 0, 64, 0, 0, 64, 56,
                         len(segments), 0, 0, 0)
    return header + table + content


def small_core(program=b"", path=b"shop", signal=11, result=-512):
    """Two threads that each sleep on the other's mutex, in a program that the core holds whole.

    `result` is what their calls returned when they were stopped.
    """
    code, stack, futex = 0x400000, 0x7000000, 202
    size = len(program) + -len(program) % PAGE or PAGE

    def status(tid, mutex):
        registers = [0] * 27
        registers[10], registers[12:17] = result % 2**64, [2, 128, mutex, futex, code + size // 4]
        registers[19] = stack + 256
        return note(PRSTATUS, struct.pack("<12xH18xI76x27Q8x", signal, tid, *registers))

    notes = [status(7, stack), note(PRPSINFO, struct.pack("<24xI12x16s80x", 7, b"shop")),
             note(SIGINFO, struct.pack("<iii4xQ104x", signal, 0, 1, 16)),
             note(AUXV, struct.pack("<4Q", 9, code, 0, 0)),
             note(FILE, struct.pack("<5Q", 1, PAGE, code, code + size, 0) + path + b"\0"),
             status(8, stack + 64)]
    mutexes = b"".join(struct.pack("<4I48x", 2, 0, owner, 1) for owner in (8, 7))
    return as_kernel_writes([Segment(NOTE, 0, 0, 0, b"".join(notes)),
                             Segment(LOAD, 5, code, size, program.ljust(size, b"\0")),
                             Segment(LOAD, 6, stack, PAGE, mutexes.ljust(PAGE, b"\0"))])
