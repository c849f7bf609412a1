// web/site.h: what is served, and one visit to it.
#pragma once

#include "base/diag.h"
#include "driver/options.h"
#include "web/query.h"

// It does not change while the server runs.
struct site {
	const struct options *options;
	const struct profile *profile;
};

// The profile and the options that a URL asks for.
struct visit {
	const struct site *site;
	const struct query *query;
	struct options options;
	const struct profile *profile;
	struct diag diag; // Its warnings go to the page.
};

// Call visit_deinit() whether or not this fails.
struct error *visit_init(struct visit *visit, const struct site *site, const struct query *query);
void visit_deinit(struct visit *visit);

// The pattern of the function that a view is about. pprof: without `p` it is the focus.
const char *visit_subject(const struct visit *visit);
