// transform/merge/merge.h: adds profiles up. Equal things become one, and are numbered by first
// use.
#pragma once

#include "transform/merge/translation.h"

// The sample types that an input came with, and its default among them or 0.
struct type_choice {
	uint64_t names; // Their hash, in order; 0 before the first input.
	str_id preferred;
};

struct merger {
	struct sum_index sum; // An input that shares its strings merges faster.
	struct number_map comments;
	// The default sample type depends on the types left at the end, and on these alone: the
	// first input's, and the next that differs.
	struct type_choice choices[2];
	size_t input_count;
	bool has_timeless_input;
	// Set this if inputs are only destroyed afterwards. Their stacks' memory then goes back to
	// the system as the sum grows.
	bool uses_up_inputs;
};

void merger_init(struct merger *merger);
void merger_deinit(struct merger *merger);

// The input stays the caller's, but its sample types are cut down and converted to fit the sum.
// The sum has times only if every input has.
// After an error the merger can only be destroyed.
struct error *merger_add(struct merger *merger, struct profile *input);

// Adds the sum of `later`, with the same result as if its inputs were added one by one.
// Nothing more can be added to `later`.
struct error *merger_absorb(struct merger *merger, struct merger *later);

// Hands over the sum, without the samples that came to zero and whatever only they used.
struct profile *merger_finish(struct merger *merger);
