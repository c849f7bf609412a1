// sampler/look/live_look.h: one look at a running process. Threads that sleep are left alone, and
// each running one stands still while its own stack is read.
#pragma once

#include "base/diag.h"
#include "model/profile.h"
#include "sampler/settings.h"

// As sampler_record(). Of the settings it takes the pid, `native` and `kernel`.
struct error *look_at_process(const struct sampler_settings *settings, struct profile *profile,
			      struct diag *diag, struct recording *recording);
