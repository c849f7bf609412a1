// analysis/waits/place.h: where a thread is, in the words of its own program.
#pragma once

#include "analysis/nodes.h"

// Nodes: the innermost two frames of the program's own, or NO_INDEX.
struct place {
	uint32_t frame, caller;
};

// `sample` may be NO_INDEX. What -blame has put below a wait does not count.
struct place place_of_sample(const struct node_table *nodes, uint32_t sample);

// Of the first holder in the chain.
struct place place_of_holder(const struct node_table *nodes, const struct holder_stack *stack);
