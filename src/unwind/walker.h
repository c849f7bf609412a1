// unwind/walker.h: stands on one frame of a stack, and steps to its caller. A copy can try a path.
#pragma once

#include "unwind/links.h"

struct walker {
	struct process_view view;
	struct registers registers;
	uint64_t address; // As in struct unwind_frame.
	uint32_t tag;
	const struct frame_rule *rule;
	bool was_interrupted; // It is the leaf, or lies under a signal frame: it made no call.
	bool has_left_copy;   // Something was read from outside the copy of the stack.
	enum unwind_stop stop;
};

// These return false if there is no such frame, and `stop` says why.
// After UNWIND_LOST_REGISTER the walker has not moved.
bool walker_start(struct walker *walker, struct process_view view,
		  const struct registers *registers);
bool walker_step(struct walker *walker);

// For a runtime that has found the caller itself. Its program counter is a return address.
bool walker_move(struct walker *walker, const struct registers *caller);

// Reads a word of the stack.
bool walker_load(struct walker *walker, uint64_t address, uint64_t *value_out);

// The frame that it stands on.
static inline struct unwind_frame walker_frame(const struct walker *walker)
{
	return (struct unwind_frame){walker->address, walker->registers.values[REGISTER_SP],
				     walker->tag, FRAME_NATIVE};
}

// Steps likewise, and says how sure it is that the new frame called the old one.
bool walker_step_checked(struct walker *walker, enum link *link_out);
