// driver/render.h: from a loaded profile and options to a report, and on to where it should go.
#pragma once

#include "driver/options.h"
#include "report/registry.h"

struct render_request {
	const struct profile *profile; // Frozen; it is only read.
	const struct report_type *type;
	const char *pattern; // For a type that takes one.
	const struct options *options;
	bool is_interactive; // In the shell, output that is not for a terminal always goes to a
			     // file.
	struct diag *diag;
};

// Finds what faults it can in a request whose profile is still to be loaded.
struct error *render_check(const struct report_type *type, const char *pattern,
			   const struct options *options);

// Refuses an output that is a program, or one of the files that were loaded. `type` may be NULL.
struct error *render_check_output(const struct report_type *type, const struct options *options);

// Appends the report to `out`. `raises_alarm_out`, which may be NULL, is set by -fail_above.
struct error *render_to_buffer(const struct render_request *request, struct buffer *out,
			       bool *raises_alarm_out);

// Sends the report to options->output, to standard output, to a numbered file or to a viewer.
struct error *render_and_deliver(const struct render_request *request, bool *raises_alarm_out);

// The lines that describe a profile (file, type, time, total), as the shell shows them on entry.
struct error *render_summary(const struct profile *profile, const struct options *options,
			     struct buffer *out);
