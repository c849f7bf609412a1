// report/text/diagnosis.h: the wait graph in words: deadlocks, then the holders of locks.
#pragma once

#include "analysis/waits/wait_graph.h"
#include "report/report.h"

// Each paragraph comes after an empty line. An empty graph adds nothing.
void diagnosis_add(struct buffer *out, struct report *report, const struct node_table *nodes,
		   const struct wait_graph *graph);
