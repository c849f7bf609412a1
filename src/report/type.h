// report/type.h: what a kind of report needs and imposes. report/registry.h lists them all.
#pragma once

#include "analysis/granularity.h"
#include "base/buffer.h"
#include "base/error.h"

struct report;

struct report_type {
	const char *name;
	const char *help; // One line.
	// It must fail, if at all, before it has written much: what was drained cannot be undone.
	struct error *(*write)(struct report *report, struct buffer *out);
	bool takes_pattern;
	bool needs_no_stacks; // So it works on a pasted table.
	bool uses_times;      // Else they need not be loaded, but for a time range.
	bool shows_no_sums;   // So it works on values whose sum would overflow.

	bool tells_sides_apart; // Of a -diff_base, by a label that -taghide must then leave.
	bool normalizes_itself; // It needs the counts as they were before -normalize.

	bool is_passed_on; // It is a file for others, so it quotes no input line and no URL path.
	bool keeps_holder_stacks; // It reads them, or what it makes can be blamed later.
	bool is_readable;	  // As a source.

	// What it imposes on the user's settings.
	int default_nodecount;
	bool is_untrimmed;
	enum granularity granularity;
	enum { INLINES_AS_SET, INLINES_ALWAYS, INLINES_NEVER } inlines;

	// Set for output that is not meant for a terminal, where it goes to profileNNN.EXTENSION.
	const char *extension;
	// Set for output that is opened in a program: the package that has it, and its name.
	// Without a name it is the user's browser.
	const char *viewer_package, *viewer;
};
