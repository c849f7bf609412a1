// runtime/python/frames.h: the chain of a thread's Python frames, as addresses.
#pragma once

#include "runtime/python/objects.h"

struct python_frame {
	uint64_t code;
	uint64_t instruction; // An address, or before 3.11 a number.
	// An address in the native frame that runs this one. Before 3.11 there is none.
	uint64_t anchor;
	uint64_t globals;	// Before 3.11.
	uint64_t bytecode_copy; // In a free-threaded build, which thread's copy it runs.
};

typedef VEC(struct python_frame) python_frame_vec;

// Replaces the content of `frames`, the leaf first.
enum unwind_stop python_read_frames(struct python_heap *python, uint64_t thread_state,
				    python_frame_vec *frames);
