// driver/load.h: from the sources on a command line to the one frozen profile that reports show.
#pragma once

#include "driver/options.h"

// Loads and merges the sources, takes the base away, finds symbols and applies drop_frames.
// What was fetched or recorded is also saved. The caller owns the result, which remembers the
// warnings.
struct error *load_profile(const text_list *sources, const struct options *options,
			   struct diag *diag, struct profile **profile_out);

struct open_binaries;

// The last steps of that, for a profile that came another way. `binaries` may be NULL.
struct error *load_finish(struct profile *profile, const struct options *options,
			  struct open_binaries *binaries, struct diag *diag);

// Whether anything would be fetched or recorded.
bool load_takes_time(const text_list *sources, const struct options *options);
