// collect/recorded.h: from a recording to the packed profiles that are stored: one for each
// process name in each unit or container. Processes that share those share a series.
#pragma once

#include "collect/scrape.h"

struct recording;

// Names the frames first. A process that used no time gets an empty profile, so that the store
// knows it to have been profiled. `binaries` may be NULL.
struct error *recorded_pack(const struct scrape_request *request, struct profile *profile,
			    const struct recording *recording, struct open_binaries *binaries,
			    struct diag *diag, packed_profile_vec *packed);
