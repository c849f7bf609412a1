// web/history.h: the web interface on a store, where the URL chooses the profiles.
//
// The parameter `store` is a selector without a range; `range` and `baserange` are FROM..UNTIL.
// Each replaces what the command line gave, and a `baserange` of "none" removes the base.
#pragma once

#include "base/diag.h"
#include "codec/json_writer.h"
#include "driver/options.h"
#include "store/times.h"
#include "web/query.h"

struct timeline {
	const char *source; // Borrowed, like the next.
	const char *base;   // A -diff_base that differs from the source only in its range, or NULL.
};

// Whether the sources are one query of a store.
bool timeline_is_wanted(const text_list *sources);

// It checks the selectors and the store, but loads nothing.
struct error *timeline_init(struct timeline *timeline, const char *source,
			    const struct options *options);

struct error *timeline_load(const struct timeline *timeline, const struct query *query,
			    const struct options *given, struct diag *diag,
			    struct profile **profile_out);

// What can be chosen, what is chosen, and its totals over the range in the parameter `window`.
struct error *timeline_write(const struct timeline *timeline, const struct query *query,
			     const struct options *options, struct json_writer *json);
