// collect/scrape.h: from a target to the packed profile that is stored.
#pragma once

#include "base/file.h"
#include "collect/delta.h"
#include "collect/packed_profile.h"
#include "collect/targets.h"
#include "source/source.h"
#include "symbolize/settings.h"

// The strings are borrowed; NULL or "" means unset.
struct scrape_settings {
	struct source_settings source; // Its seconds are only for targets that last.
	const char *symbolize, *symbolize_skip;
	bool skips_gc;
};

// The files of a folder, or else the target's source itself.
struct error *scrape_list_sources(const struct target *target, string_vec *sources);

struct scrape_request {
	const struct scrape_settings *settings;
	const struct target *target;
	const char *source;
	struct baseline *baseline; // NULL takes counters as they are.
};

// These borrow from their arguments.
struct source_settings scrape_source_settings(const struct scrape_request *request);
struct symbolize_settings scrape_symbolize_settings(const struct scrape_settings *settings);

// Loads and symbolizes. It adds one profile to `packed`, or none if all there was is a baseline.
// For a recording it adds one for each series.
// Several threads may call at once. Errors and warnings name the source.
struct error *scrape(const struct scrape_request *request, struct diag *diag,
		     packed_profile_vec *packed);
