// sampler/go/goroutine_labels.h: the labels of a goroutine on the wall clock.
//
// A server starts goroutines and makes channels without end, and each new label costs a sample. So
// only the first few goroutines of a start function get their ids, and only the first few locks
// that are waited for in one stack.
#pragma once

#include "sampler/sink/stack_table.h"

// Lets the first few members of each group in, for good. All zeros is empty.
struct quota {
	struct number_map admitted, group_indexes;
	index_vec counts;
};

// For one process. All zeros is empty.
struct goroutine_labels {
	struct quota ids, locks;
};

void goroutine_labels_deinit(struct goroutine_labels *known);

// If the stack is a goroutine's, puts that in the place of the thread, under the name of its start
// function.
void goroutine_labels_apply(struct goroutine_labels *known, struct profile *profile,
			    struct stack *stack, struct sample_labels *labels);
