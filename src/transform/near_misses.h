// transform/near_misses.h: what to try in place of a filter that matched nothing.
#pragma once

#include "base/diag.h"
#include "model/profile.h"

// "; did you mean NAME?" if the pattern nearly spells a function, or else "". The caller frees it.
char *near_miss_function(const struct profile *profile, const char *pattern);

// Warns if an option is set but has not matched. For a tag option it lists the labels.
void near_miss_warn(bool has_matched, const char *option, const char *value,
		    const struct profile *view, struct diag *diag);
