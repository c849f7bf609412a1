// report/text/gate.h: the verdict of -fail_above on a comparison.
#pragma once

#include "analysis/diff/comparison.h"
#include "report/report.h"

// What growth is a share of.
int64_t gate_base_total(const struct report *report, const struct comparison *result);

// A check in CI must not pass because it saw nothing.
struct error *gate_require_evidence(const struct report *report, const struct comparison *result);

// Raises the report's alarm, and says why, if the total or any function grew too much.
void gate_judge(struct report *report, struct node_table *nodes, const struct comparison *result);
