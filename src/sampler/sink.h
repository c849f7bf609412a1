// sampler/sink.h: where all the time of a recording goes.
#pragma once

#include "base/diag.h"
#include "sampler/process_set.h"

struct sink {
	struct stack_table stacks;
	int64_t samples, nanos_by_outcome[STACK_OUTCOME_COUNT];
};

void sink_init(struct sink *sink, struct profile *profile, enum sampler_mode mode, int64_t period);
void sink_deinit(struct sink *sink);

// The one way in for weight: `thread` spent it in `stack`. The thread is NULL for CPU time that
// only the count of a whole process shows. A thread's weights can come out of order.
void sink_add(struct sink *sink, const struct thread *thread, struct stack_ref stack,
	      struct weight weight);

// Completes the profile and the recording, and warns about incomplete stacks.
void sink_finish(struct sink *sink, struct recording *recording, struct diag *diag);
