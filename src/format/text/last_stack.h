// format/text/last_stack.h: whether the stack that a text ends with is whole.
// A cut between two lines leaves no stump. But stacks repeat, so the earlier ones can tell.
#pragma once

#include "model/profile.h"

enum last_stack {
	LAST_STACK_UNKNOWN,
	LAST_STACK_WHOLE,
	LAST_STACK_CUT,
};

// Whole if an earlier stack has the same root. Else cut if one starts with all of these frames and
// goes on. The stack has its leaf first, and is not in the profile yet.
enum last_stack last_stack_judge(const struct profile *profile, const index_vec *stack);

// What a format knows of a stack whose outermost frame is this.
typedef enum last_stack root_judge(struct span name, struct span file);

// The name of the outermost frame, or the empty span.
struct span last_stack_root(const struct profile *profile, const index_vec *stack);

// The judge's verdict on the root. If it would call an earlier stack cut too, stacks are printed
// in part here, as by "bt 5", and nothing is known.
enum last_stack last_stack_judge_root(const struct profile *profile, const index_vec *stack,
				      root_judge *judge);
