// tui/subject.h: the function that a view or a filter is about. It outlasts the scene it came from.
#pragma once

#include "analysis/nodes.h"

// Its texts end in a NUL.
struct subject {
	uint64_t key;
	struct span name;     // As its row has it.
	struct span function; // Or empty.
	const char *pattern;  // What selects it in a filter.
	int64_t line;	      // Or 0.
};

// The texts go to the arena.
struct subject subject_of_node(struct node_table *nodes, uint32_t index, struct arena *texts);

// The node with its key, or else those of its function. The caller releases the result.
index_vec subject_find_nodes(const struct subject *subject, const struct node_table *nodes);

// Adds a regex for exactly this text, which also stays whole in a label filter.
void subject_add_escaped(struct buffer *out, struct span text);
