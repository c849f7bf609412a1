// unwind/frame_rule.h: how to get from a frame to its caller.
#pragma once

#include "object/dwarf/cfi.h"

enum rule_kind {
	RULE_TABLE,
	RULE_NO_TABLE,	   // The row assumes a frame pointer.
	RULE_STACK_SWITCH, // The last on one of a runtime's stacks. The row may lead on to another.
	RULE_INJECTED,	   // A runtime made it look as if the interrupted code had called it.
};

struct walker;

struct frame_rule {
	struct cfi_row row;
	enum rule_kind kind;
	// Optional: moves the stack pointer back to the stack that the function has left to make
	// its call. The row holds there.
	bool (*way_back)(struct walker *walker);
};
