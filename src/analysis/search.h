// analysis/search.h: what a search finds in the page and in the terminal.
#pragma once

#include "analysis/measure.h"
#include "analysis/nodes.h"
#include "base/error.h"

struct search {
	bool *nodes;   // By node, whether it matches.
	bool *samples; // By sample, whether it has a frame that does.
};

// The first of these that finds anything counts. ui/data/search.js has the same rules.
// 1. The function whose whole name the text is, as a report prints it.
// 2. What -focus finds: the text is a regex for functions, source files and binaries.
// 3. The same in any case, or else as plain text, such as "(*T).Put".
// Call search_deinit() whether or not this fails.
struct error *search_find(struct search *search, struct node_table *nodes, const char *typed);

// A search that has found just these nodes.
void search_take_nodes(struct search *search, const struct node_table *nodes,
		       const index_vec *found);

void search_deinit(struct search *search);

// Unmarks the nodes that are in no sample with a value.
void search_keep_sampled(struct search *search, const struct node_table *nodes,
			 struct measure measure);
