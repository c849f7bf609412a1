// format/perf/stacks.h: a sample's stack, from its call chain, from the processor's record of
// calls, or by unwinding its copy of the stack.
#pragma once

#include "base/diag.h"
#include "format/perf/machine.h"
#include "format/perf/sample.h"
#include "unwind/unwind.h"

// Start from {.machine = machine}, which stays the caller's.
struct perf_stacks {
	struct perf_machine *machine;
	index_vec stack; // The latest, the leaf first.
	unwind_frame_vec unwound;
	uint64_t count, stops[UNWIND_STOP_COUNT], foreign, deferred;
};

void perf_stacks_deinit(struct perf_stacks *stacks);

// Sets `stack`.
void perf_stacks_find(struct perf_stacks *stacks, const struct perf_sample *sample);

// Says how many stacks lack their outer frames, and why.
void perf_stacks_warn(const struct perf_stacks *stacks, struct diag *diag);
