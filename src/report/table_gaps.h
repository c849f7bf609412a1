// report/table_gaps.h: the functions that a pasted `top` table has no row for, since it was cut.
// Their values are unknown, and not 0.
#pragma once

#include "analysis/nodes.h"
#include "report/report.h"

// Warns of them. In a diff the result says by node which of them the report must leave out, and
// the caller frees it. It is NULL if nothing is to be left out.
bool *table_gaps_find(struct report *report, struct node_table *nodes);
