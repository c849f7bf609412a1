// runtime/hotspot/names.h: the keys of frames. Equal names and lines have equal keys, however often
// the JVM compiles a method or loads its class. All zeros is empty.
#pragma once

#include "base/arena.h"
#include "runtime/runtime.h"

struct named_frame {
	uint32_t function, line;
	uint32_t caller; // The key of the frame that it is inlined in, or NO_INDEX.
};

struct frame_names {
	struct arena texts;
	script_line_vec functions; // Their `number` is not used.
	struct hash_index function_index;
	VEC(struct named_frame) frames;
	struct hash_index frame_index;
};

void frame_names_deinit(struct frame_names *names);

// Copies the texts.
uint32_t frame_names_function(struct frame_names *names, struct span name, struct span file,
			      uint32_t start_line);
uint32_t frame_names_key(struct frame_names *names, struct named_frame frame);

// For code that no method stands behind.
uint32_t frame_names_stub(struct frame_names *names, struct span name);

// The name of a frame's innermost function.
struct span frame_names_innermost(const struct frame_names *names, uint32_t key);

void frame_names_lines(const struct frame_names *names, uint32_t key, script_line_vec *lines);
