// analysis/waits/cycles.h: the cycles of waits that are deadlocks.
//
// A profile adds up many moments, so A may have waited for B at one, and B for A at another. But
// if k waits lie in a stretch of length T, they coincide for at least their sum less (k - 1) T.
// That must be one look in a dump. In a recording it must be half of the last second, or half of
// all where there are no times.
#pragma once

#include "analysis/waits/wait_table.h"

// Waits, in runs that each end with NO_INDEX. The caller releases the result.
index_vec cycles_find(const struct wait_table *table);
