// codec/packed_ids.h: runs of varints that count from 1, which are nearly all of a large profile.
#pragma once

#include "base/cpu.h"
#include "base/span.h"

// So many items past the output may be written. Above CPU_PORTABLE, decoding also reads so many
// bytes past the input.
enum { PACKED_IDS_SLACK = 72 };

enum { PACKED_IDS_MAX = (1 << 28) - 1 }; // The largest id of 4 bytes.

// Writes each id less 1, and returns the end of the output. Returns NULL unless every id is from 1
// to `max_id`, and takes at most 4 bytes.
uint32_t *packed_ids_decode(enum cpu_level level, struct span packed, uint32_t max_id,
			    uint32_t *out);

// The reverse. Each index is below PACKED_IDS_MAX.
char *packed_ids_encode(enum cpu_level level, const uint32_t *indexes, size_t count, char *out);
