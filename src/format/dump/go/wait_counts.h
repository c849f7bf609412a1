// format/dump/go/wait_counts.h: counts the goroutines of a sample by how long they have waited.
//
// Each wait makes a sample and a label set of its own, so a large dump has tens of thousands.
// Looking those up for each goroutine would take as long as all the parsing, in cache misses.
#pragma once

#include "model/profile.h"

struct wait_count {
	uint32_t sample, minutes;
	int64_t count;
};

// All zeros is empty.
struct wait_counts {
	VEC(struct wait_count) counts;
	struct number_map index_by_pair;
	u64_vec pending; // Pairs of sample and minutes. In a batch, their cache misses overlap.
};

void wait_counts_deinit(struct wait_counts *waits);

// `sample` has the goroutine's stack and other labels, and does not count it.
void wait_counts_add(struct wait_counts *waits, uint32_t sample, uint32_t minutes);

// Adds the samples with their label `wait`. Others may be left with a count of 0.
void wait_counts_finish(struct wait_counts *waits, struct profile *profile);
