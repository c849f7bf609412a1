// runtime/v8/positions.h: decodes V8's tables that lead from code to positions in a script.
#pragma once

#include "base/span.h"

// Either is -1 if there is none.
struct v8_position {
	int32_t offset;	  // In the script, in UTF-16 units.
	int32_t inlining; // The index of the inlined call that it lies in.
};

struct v8_position v8_position_unpack(uint64_t packed);

// From an offset in bytecode or in optimized code.
struct v8_position v8_position_at(struct span table, int64_t code_offset);

// From an offset in baseline code to that of its bytecode, or -1.
int64_t v8_baseline_bytecode_offset(struct span table, struct span bytecode, struct span sizes,
				    uint64_t code_offset);
