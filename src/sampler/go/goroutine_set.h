// sampler/go/goroutine_set.h: what a recording knows of the goroutines of one process.
#pragma once

#include "sampler/go/goroutine_labels.h"
#include "sampler/tick_clock.h"

struct goroutine_slot {
	struct moment seen; // Its time up to here is accounted for.
	uint64_t stamp;
	int64_t changed_at;
	struct stack_ref stack; // None while the slot is free, or its goroutine is on a thread.
	bool is_active;
};

// All zeros is empty.
struct goroutine_set {
	VEC(struct goroutine_slot) slots;
	index_vec active;		// The slots that have changed lately.
	size_t next_active, next_quiet; // Whose turn it is.
	struct goroutine_labels labels;
};

static inline void goroutine_set_deinit(struct goroutine_set *set)
{
	vec_deinit(&set->slots);
	vec_deinit(&set->active);
	goroutine_labels_deinit(&set->labels);
}
