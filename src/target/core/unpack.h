// target/core/unpack.h: the bytes of a core file, which may be larger than our memory.
#pragma once

#include "base/file.h"

// Whether these are the bytes of a core, plain or compressed with zstd.
bool core_recognizes(struct span file);

// If the file is compressed, puts a mapping of an unpacked temporary copy in its place. Runs of
// zeros take no room there, and do not count towards `max_bytes`. A file that is cut off gives
// what it has.
struct error *core_unpack(struct blob *file, uint64_t max_bytes);
