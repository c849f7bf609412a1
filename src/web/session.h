// web/session.h: what is served, and one visit to it.
#pragma once

#include "report/report.h"
#include "web/history.h"
#include "web/latest.h"

// Any number of threads may visit it at once.
struct session {
	const struct options *options;
	struct profile *profile; // NULL for a store, where each visit chooses its own.
	struct store_history history;
	struct latest loaded, filtered;
};

// The options and the sources must outlive the session.
void session_init(struct session *session, const struct options *options);
struct error *session_load(struct session *session, const text_list *sources, struct diag *diag);
void session_deinit(struct session *session);

// The profile and the options that a URL asks for.
struct visit {
	struct session *session;
	const struct query *query;
	struct options options;
	const struct profile *profile;
	struct diag diag; // Its warnings go to the page.
	struct lease *loaded, *filtered;
};

// Call visit_deinit() whether or not this fails.
struct error *visit_init(struct visit *visit, struct session *session, const struct query *query);
void visit_deinit(struct visit *visit);

// The pattern of the function that a view is about. pprof: without `p` it is the focus.
const char *visit_subject(const struct visit *visit);

// As report_init(), but the filters are applied only once for visits that have the same ones.
// The report must be all zeros before, and must not outlive the visit.
struct error *visit_start_report(struct visit *visit, const struct report_type *type,
				 struct report *report);
