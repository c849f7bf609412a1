// web/visit.h: what is served, and one visit to it.
#pragma once

#include "driver/session.h"
#include "web/history.h"

// Any number of threads may visit it at once.
struct web_session {
	struct session shared; // For a store it has no profile: each visit chooses its own.
	struct store_history history;
	struct latest trees[2]; // By whether it is inverted: one view can show both.
	struct fleet *fleet;	// Only under stacktop serve. Borrowed.
};

// The options and the sources must outlive the session.
void web_session_init(struct web_session *session, const struct options *options);
struct error *web_session_load(struct web_session *session, const text_list *sources,
			       struct diag *diag);
void web_session_deinit(struct web_session *session);

// The profile and the options that a URL asks for.
struct visit {
	struct web_session *session;
	const struct query *query;
	struct viewpoint at; // Its warnings go to the page.
};

// Call visit_deinit() whether or not this fails.
struct error *visit_init(struct visit *visit, struct web_session *session,
			 const struct query *query);
void visit_deinit(struct visit *visit);

// The pattern of the function that a view is about. pprof: without `p` it is the focus.
const char *visit_subject(const struct visit *visit);

// As session_start_report().
struct error *visit_start_report(struct visit *visit, const struct report_type *type,
				 struct report *report);
