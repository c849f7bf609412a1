// codec/section_packing.h: the compression and the checksum that ELF files use.
#pragma once

#include "base/file.h"

// A zlib stream, which must unpack to exactly `size` bytes. The result is on the heap.
bool zlib_unpack(struct span input, uint64_t size, struct blob *unpacked_out);

// An xz stream, which must unpack to no more than about `max_bytes`. The result is on the heap.
bool xz_unpack(struct span input, uint64_t max_bytes, struct blob *unpacked_out);

// As in gzip and .gnu_debuglink.
uint32_t crc32_of(struct span bytes);
