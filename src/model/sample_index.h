// model/sample_index.h: which of a profile's sample types the user means.
#pragma once

#include "base/error.h"
#include "model/profile.h"

// `choice` is a number, the name of a type, or "" for the profile's default.
struct error *sample_index_find(const struct profile *profile, const char *choice,
				size_t *index_out);
