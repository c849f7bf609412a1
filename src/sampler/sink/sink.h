// sampler/sink/sink.h: where all the time of a recording goes.
#pragma once

#include "model/interval_log.h"
#include "sampler/process_set.h"

typedef VEC(uint8_t) outcome_vec;

struct sink {
	struct stack_table stacks; // Its profile is the sink's own.
	struct interval_log log;
	outcome_vec outcomes; // By sample, as far as any has had weight.
	int64_t samples;
};

void sink_init(struct sink *sink, enum sampler_mode mode, int64_t period);
void sink_deinit(struct sink *sink);

static inline struct profile *sink_profile(const struct sink *sink)
{
	return sink->stacks.builder.profile;
}

// The one way in for weight: `thread` spent it in `stack`. The thread is NULL for CPU time that
// only the count of a whole process shows. A thread's weights can come out of order.
void sink_add(struct sink *sink, const struct thread *thread, struct stack_ref stack,
	      struct weight weight);

// Forgets all weight so far. What still comes for the time before `now` counts as after it.
void sink_drain(struct sink *sink, int64_t now);
