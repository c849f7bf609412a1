// sampler/short_lived.h: samples the CPU time of threads and processes that are too brief for
// ticks.
//
// While threads keep ending, those that may start others get events which newborns inherit. Such
// an event's clock starts at the birth, so the period must be short beside a life, and only closing
// the event frees a thread of it. So all events are replaced a few times a second, in rounds. A
// thread is `young` in the round of its birth, and after that is sampled like any other.
#pragma once

#include "sampler/recorder.h"

// So that memory does not grow with time, the young threads after these share their labels.
enum { MAX_LABELLED_BIRTHS = 10000 };

struct round_counts {
	size_t ended_before; // Threads that had ended when it began.
	int64_t births;
	int64_t catches; // Samples of young threads.
	int64_t sampled; // The nanoseconds of all samples, their parents' included.
};

// All zeros has had no round.
struct short_lived {
	bool is_refused;
	int64_t period;		   // Of the events of this round; 0 if there is none.
	int64_t renewal, rest_end; // When this round is over, and before when none may begin.
	int64_t in_a_row;
	struct round_counts current; // Since the last renewal.
	int64_t births;
	int64_t uncounted; // Nanoseconds that have not yet made up a sample.
};

// Takes in what the events have reported. It adds to the process set.
void short_lived_collect(struct short_lived *rounds, struct recorder *recorder);

// Starts or ends a round if that is due. Call it just after a tick.
void short_lived_renew(struct short_lived *rounds, struct recorder *recorder);

void short_lived_end_round(struct short_lived *rounds, struct recorder *recorder);
