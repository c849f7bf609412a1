// analysis/waits/holders.h: the holders of a wait graph, and what they were doing.
#pragma once

#include "analysis/waits/wait_graph.h"
#include "analysis/waits/wait_table.h"

// `is_in_cycle` is by wait; those are left out.
void holders_add(struct wait_graph *graph, const struct wait_table *table,
		 const struct node_table *nodes, const bool *is_in_cycle);
