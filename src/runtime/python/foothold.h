// runtime/python/foothold.h: a native frame of the interpreter's loop that can be found again
// without the thread's registers, so that unwinding can start there.
#pragma once

#include "runtime/python/frames.h"
#include "runtime/python/splice.h"

// From 3.11 it is the innermost loop, at a fixed distance from its anchor. Before, it is the
// outermost, at a fixed distance from the thread's record, for threads that start in the same code.
// All zeros is none.
struct python_foothold {
	uint64_t pc, distance;
	uint64_t root_code; // Before 3.11.
};

// From the native frames of a whole stack. `frames` is not empty.
void python_foothold_learn(struct python_foothold *foothold, const struct python_splicer *splicer,
			   const python_frame_vec *frames, uint64_t pthread,
			   const struct stack *stack);

// Returns false if it does not serve for these frames.
bool python_foothold_registers(struct python_foothold foothold, const python_frame_vec *frames,
			       uint64_t pthread, struct registers *registers_out);
