// driver/live.h: a recording that goes on, and each second gives a profile of its last seconds.
#pragma once

#include "driver/options.h"

struct live;

// Whether the sources are one recording, with no base.
bool live_is_wanted(const text_list *sources, const struct options *options);

// Waits for the first profile. Profiles are frozen, and the caller's. The name and the options must
// outlive the result. Ctrl-Z is blocked meanwhile: it could stop us while we hold a target's
// thread.
struct error *live_start(const char *name, const struct options *options, struct diag *diag,
			 struct live **live_out, struct profile **first_out);

// The latest profile, or NULL if there is no new one.
struct profile *live_take(struct live *live);

// Once this is true, live_take() has the last profile, and live_take_error() why it ended, if
// that was a failure.
bool live_has_ended(struct live *live);
struct error *live_take_error(struct live *live);

// Ends the recording. Destroying NULL does nothing.
void live_destroy(struct live *live);
