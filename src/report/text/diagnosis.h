// report/text/diagnosis.h: the wait graph in words: deadlocks, then the holders of locks.
#pragma once

#include "analysis/waits/wait_graph.h"
#include "report/report.h"

// Each paragraph comes after an empty line. An empty graph adds nothing.
void diagnosis_add(struct buffer *out, struct report *report, const struct node_table *nodes,
		   const struct wait_graph *graph);

// Whether a line of that text says where a thread is, and the nodes that such lines name, in order.
bool diagnosis_is_place(struct span line);
index_vec diagnosis_places(const struct wait_graph *graph);
