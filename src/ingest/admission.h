// ingest/admission.h: what a pushed profile must be before it is stored, and under which labels.
#pragma once

#include "ingest/push.h"

// Drops the labels that start with __, after taking `profile` and `instance` from them if those are
// missing. The last resort for `instance` is `sender`, which must outlive the labels.
void admission_settle_labels(struct arrival *arrival, struct span sender);

// Refuses what would harm the store or the queries of others. `stored_bytes` is a running sum for
// the whole push.
struct error *admission_check(struct push *push, const struct arrival *arrival,
			      uint64_t *stored_bytes);
