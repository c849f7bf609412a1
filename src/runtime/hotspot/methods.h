// runtime/hotspot/methods.h: from the address of a Method to its name and lines. An address is used
// again once a class has been unloaded or redefined, so each walk checks what it finds here.
#pragma once

#include "runtime/hotspot/jvm.h"
#include "runtime/hotspot/names.h"

struct method {
	uint64_t bytecode; // Its address, and its size.
	uint32_t bytecode_size;
	uint32_t function; // Of the frame names.
	uint32_t first_line, line_count;
	uint64_t fingerprint, checked_in_walk;
	bool is_permanent; // Its class cannot be unloaded.
};

struct line_start {
	uint32_t bci, line;
};

// All zeros is empty.
struct methods {
	struct number_map by_address;
	VEC(struct method) known;
	VEC(struct line_start) lines;
	struct buffer room;
};

void methods_deinit(struct methods *methods);

// NULL if there is no method at the address. Borrowed until the next call.
const struct method *methods_find(struct methods *methods, struct jvm *jvm,
				  struct frame_names *names, uint64_t address);

// The key of a frame that stands at a bytecode index, and is inlined in `caller` or in NO_INDEX.
uint32_t methods_key(const struct methods *methods, struct frame_names *names,
		     const struct method *method, uint32_t bci, uint32_t caller);
