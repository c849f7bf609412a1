// format/perf/tally.h: sums perf's samples into a profile, whether they come as text or as records.
//
// The sample types are "samples", which counts all, and one for each event, which sums its periods.
// Events and process names turn up along the way, so types and labels are only made at the end.
#pragma once

#include "base/diag.h"
#include "format/perf/ticks.h"
#include "format/sample_queue.h"

#define PERF_NO_ID (-1)

// What a sample's labels are made from.
struct perf_origin {
	str_id thread, process; // 0 if unknown.
	int32_t pid, tid;	// Or PERF_NO_ID.
	uint32_t event;
};

struct perf_event {
	str_id name; // As perf prints it, with modifiers. It may be set until the end.
	bool has_period, has_samples;
};

struct perf_tally {
	struct builder builder;
	struct sample_queue queue;
	VEC(struct perf_event) events; // The first that has samples is the default.
	VEC(struct perf_origin) origins;
	struct hash_index origin_index;
	perf_tick_vec ticks; // Unless the profile ignores times.
	uint64_t first_time, last_time;
};

// The profile stays the caller's. It is not valid before perf_tally_finish().
struct perf_tally perf_tally_start(struct profile *profile);
void perf_tally_deinit(struct perf_tally *tally);

// The stack has its leaf first. `time` is in nanoseconds, or 0.
struct error *perf_tally_add(struct perf_tally *tally, struct perf_origin origin,
			     const index_vec *stack, uint64_t period, uint64_t time);

struct error *perf_tally_finish(struct perf_tally *tally, struct diag *diag);
