// sampler/sink/handover.h: takes profiles out of a recording while it goes on.
//
// Put a handover in the sampler's settings, and call handover_take() from any thread but the one
// that samples. That one only copies its arrays, between two ticks; the rest is the taker's work.
// A taker's thread should block SIGTSTP, or Ctrl-Z can come while a target's thread is held.
#pragma once

#include "base/diag.h"
#include "model/profile.h"
#include "sampler/settings.h"

struct handover_request {
	int64_t last; // Only so many nanoseconds at the end; 0 means all that the recorder holds.
	// The recorder then forgets what it holds, so that successive profiles, with the one that
	// sampler_record() gives at the end, add up to the whole.
	bool drains;
};

// One serves one recording. Destroy it once sampler_record() and every taker have returned.
struct handover *handover_create(void);
void handover_destroy(struct handover *handover);

static inline void handover_destroyp(struct handover **handover)
{
	handover_destroy(*handover);
}

// Fills an empty profile and an empty recording as sampler_record() does: with addresses, to be
// symbolized before recording_deinit(). It waits for the next tick, also if the recording has yet
// to begin. Returns false, and fills nothing, once it has ended.
bool handover_take(struct handover *handover, struct handover_request request,
		   struct profile *profile, struct diag *diag, struct recording *recording);

// For the sampler, which serves only when that is wanted. All but serve() take NULL.
struct recorder;
const struct handover_request *handover_wanted(const struct handover *handover); // Or NULL.
void handover_serve(struct handover *handover, struct recorder *recorder);
void handover_close(struct handover *handover);
