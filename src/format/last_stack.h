// format/last_stack.h: whether the stack that a text ends with is whole.
// A cut between two lines leaves no stump. But stacks repeat, so the earlier ones can tell.
#pragma once

#include "model/profile.h"

enum last_stack {
	LAST_STACK_UNKNOWN,
	LAST_STACK_WHOLE, // An earlier stack has the same root.
	LAST_STACK_CUT,	  // None has, and one starts with all of these frames and goes on.
};

// The stack has its leaf first, and is not in the profile yet.
enum last_stack last_stack_judge(const struct profile *profile, const index_vec *stack);
