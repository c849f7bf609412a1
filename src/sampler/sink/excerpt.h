// sampler/sink/excerpt.h: what a recording holds at one moment, on its way to being a finished
// profile.
#pragma once

#include "base/diag.h"
#include "sampler/recorder.h"

// It shares nothing with the recorder. All zeros is empty.
struct excerpt {
	struct profile *profile;
	outcome_vec outcomes;
	clock_cut_vec cuts;
	int64_t last;
	struct recording recording;
	string_vec
		warnings; // For what the stacks do not show: whoever gets the file must know too.
};

// For the sampling thread, which it keeps only as long as copying takes.
// `last` is as in the settings, whose own also holds.
void excerpt_take(struct excerpt *excerpt, struct recorder *recorder, int64_t last);

// Has the recorder forget what has just gone into the excerpt.
void excerpt_drain(const struct excerpt *excerpt, struct recorder *recorder);

// Fills an empty profile and an empty recording, warns, and leaves the excerpt empty.
void excerpt_finish(struct excerpt *excerpt, struct profile *profile, struct diag *diag,
		    struct recording *recording);
