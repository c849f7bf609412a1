// codec/packed_ids.h: decodes a run of varints that count from 1. Nearly all of a large profile is
// such runs.
#pragma once

#include "base/cpu.h"
#include "base/span.h"

// Above CPU_PORTABLE, so many bytes past the input are read and so many indexes past the output
// are written.
enum { PACKED_IDS_SLACK = 72 };

// Writes each id less 1, and returns the end of the output. Returns NULL unless every id is from 1
// to `max_id`, and takes at most 4 bytes.
uint32_t *packed_ids_decode(enum cpu_level level, struct span packed, uint32_t max_id,
			    uint32_t *out);
