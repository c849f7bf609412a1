// runtime/v8/functions.h: the names, files and lines of JavaScript functions. What V8 knows of a
// function, whichever closure runs it, is in an object that it calls "shared". Frames are kept by
// their text, so that one stays the same when the collector moves what it was made from.
#pragma once

#include "base/hash.h"
#include "runtime/runtime.h"
#include "runtime/v8/objects.h"

enum { V8_NO_POSITION = -1 };

// All zeros is empty.
struct v8_functions {
	VEC(struct v8_frame) frames;
	struct number_map frame_by_hash;
	VEC(struct span) texts;
	struct number_map text_by_hash;
	struct arena arena;

	// These are dropped when they grow large, since scripts come and go.
	VEC(struct v8_script) scripts;
	struct number_map script_by_identity;
	index_vec line_ends;
};

void v8_functions_deinit(struct v8_functions *functions);

// The shared object of a closure, or 0.
uint64_t v8_shared_of(struct v8_objects *objects, uint64_t closure);

// The bytecode that a value is or holds, or 0.
uint64_t v8_bytecode_in(struct v8_objects *objects, uint64_t value);

// 0 for a builtin or a native function.
static inline uint64_t v8_bytecode_of(struct v8_objects *objects, uint64_t shared)
{
	return v8_bytecode_in(objects, v8_field(objects, shared, objects->layout.shared_data));
}

// Differs for a function that has taken the address of another. 0 if it has no script.
uint64_t v8_function_identity(struct v8_objects *objects, uint64_t shared);

// The frame for a position in the function's script, or NO_INDEX if it cannot be read. `caller` is
// the frame that it is inlined in, or NO_INDEX.
uint32_t v8_functions_frame(struct v8_functions *functions, struct v8_objects *objects,
			    uint64_t shared, int32_t position, uint32_t caller);

// A frame that has only a name.
uint32_t v8_functions_named_frame(struct v8_functions *functions, struct span name);

void v8_functions_add_lines(const struct v8_functions *functions, uint32_t frame,
			    script_line_vec *lines);
