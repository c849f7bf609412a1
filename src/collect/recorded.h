// collect/recorded.h: from a recording to the packed profiles that are stored: one for each
// process name in each unit or container. Processes that share those share a series.
#pragma once

#include "collect/packed_profile.h"
#include "collect/targets.h"
#include "symbolize/symbolize.h"

struct recording;

// Names the frames first. A process that used no time gets an empty profile, so that the store
// knows it to have been profiled.
struct error *recorded_pack(const struct target *target, struct profile *profile,
			    const struct recording *recording,
			    const struct symbolize_settings *symbols, struct diag *diag,
			    packed_profile_vec *packed);
