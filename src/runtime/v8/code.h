// runtime/v8/code.h: from a place in generated code or in bytecode to its frame, inlined calls
// included.
#pragma once

#include "runtime/v8/functions.h"

enum v8_code_kind {
	V8_CODE_STUB,
	V8_CODE_REGEXP,
	V8_CODE_BASELINE,
	V8_CODE_MAGLEV,
	V8_CODE_TURBOFAN
};

struct v8_code {
	uint64_t object, start, size;
	enum v8_code_kind kind;
};

enum { V8_CACHE_SLOTS = 1 << 14 };

// A slot holds the last of the keys that share it.
struct v8_cache {
	struct v8_cache_slot {
		uint64_t key, value;
	} slots[V8_CACHE_SLOTS];
};

// All zeros is empty, but for the layout.
struct v8_reader {
	struct v8_objects objects;
	struct v8_functions functions;
	struct v8_cache hints;	// Where an object was. It is checked on each use.
	struct v8_cache frames; // By the identity of a function or its code, and an offset.
	struct v8_cache owners; // The identity of what was last seen to run at an address.
	int64_t reuse_seen_at;	// When an address last had a new owner, on the monotonic clock.
};

// The first looks only where it has found code before. The second searches down to `lowest`.
bool v8_code_recall(struct v8_reader *reader, uint64_t address, struct v8_code *code_out);
bool v8_code_search(struct v8_reader *reader, uint64_t address, uint64_t lowest,
		    struct v8_code *code_out);

// The shared object of the function that optimized code was made for, or 0.
uint64_t v8_code_shared(struct v8_reader *reader, const struct v8_code *code);

// What baseline code was made from, or 0.
uint64_t v8_code_bytecode(struct v8_reader *reader, const struct v8_code *code);

// The shared object of a closure that runs the bytecode, or 0.
uint64_t v8_code_find_shared(struct v8_reader *reader, uint64_t bytecode, uint64_t closure);

// These give NO_INDEX if they cannot tell. A caller's address lies just before its return address.
uint32_t v8_code_optimized_frame(struct v8_reader *reader, const struct v8_code *code,
				 uint64_t address, bool is_caller);
uint32_t v8_code_baseline_frame(struct v8_reader *reader, const struct v8_code *code,
				uint64_t address, uint64_t closure);

// An offset of -1 stands for the start of the function.
uint32_t v8_code_interpreted_frame(struct v8_reader *reader, uint64_t shared, int64_t offset);
