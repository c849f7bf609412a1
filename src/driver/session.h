// driver/session.h: the profile that a front end explores, and what the filters leave of it.
#pragma once

#include "driver/latest.h"
#include "driver/options.h"
#include "report/report.h"

// Any number of threads may start reports in it at once.
struct session {
	const struct options *options; // Those of the command line.
	struct profile *profile;       // NULL if it changes, as a store's or a live one does.
	struct latest loaded;	       // Then the latest such profile.
	struct latest filtered;
};

// The options must outlive the session.
void session_init(struct session *session, const struct options *options);
void session_deinit(struct session *session);

// Loads the one profile, and fails if the options do not fit it.
struct error *session_load(struct session *session, const text_list *sources, struct diag *diag);

// A profile under some options: what one request or one screen shows.
struct viewpoint {
	struct options options;
	const struct profile *profile;
	struct diag diag;
	struct lease *loaded; // Of the profile, unless that is the session's own.
	struct lease *filtered;
};

void viewpoint_deinit(struct viewpoint *at);

// As report_init(), but the filters are applied only once for viewpoints that have the same ones.
// The report must be all zeros before, and must not outlive the viewpoint.
struct error *session_start_report(struct session *session, struct viewpoint *at,
				   const struct report_type *type, const char *pattern,
				   struct report *report);
