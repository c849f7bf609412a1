// analysis/stacks/nameless_runs.h: a stripped program's frames all look alike, so a run of them
// tells no more than one, and scatters the named functions that it calls over many depths.
#pragma once

#include "analysis/nodes.h"

// Leaves one frame of each run of nameless frames that are the same node. `view` is the table's
// profile. Returns whether there was any.
bool nameless_runs_fold(struct profile *view, const struct node_table *nodes);
