// format/dump/native/repeats.h: "bt" shows a thread without a heading, and "thread apply all bt"
// shows it again. This counts it once.
#pragma once

#include "model/profile.h"

// The samples that were counted while the program stood still. All zeros is empty.
struct repeats {
	index_vec headed, bare;
	bool has_uncounted;
};

void repeats_deinit(struct repeats *repeats);

static inline void repeats_note(struct repeats *repeats, uint32_t sample, bool has_heading)
{
	vec_push(has_heading ? &repeats->headed : &repeats->bare, sample);
}

// The program runs on. Takes back each bare stack that is a headed one, or its start as of "bt 5".
void repeats_settle(struct repeats *repeats, struct profile *profile);

// Settles, and removes the samples that are left without a count.
void repeats_finish(struct repeats *repeats, struct profile *profile);
