// format/text/skipped_lines.h: what a reader of text could not use, gathered for one warning of
// each kind.
#pragma once

#include "base/diag.h"

struct line_count {
	size_t count;
	struct span first; // Borrowed from the input.
};

// All zeros is no loss.
struct skipped_lines {
	struct line_count certain;
	struct line_count doubtful; // Since the last frame: perhaps the text after the stack.
	bool is_cut_off;
};

// A line that belongs to a stack, or stands inside one, but cannot be used.
void skipped_lines_skip(struct skipped_lines *skipped, struct span line);

// A foreign line after a frame. It only counts if the stack goes on.
void skipped_lines_doubt(struct skipped_lines *skipped, struct span line);

static inline void skipped_lines_stack_goes_on(struct skipped_lines *skipped)
{
	if (LIKELY(!skipped->doubtful.count))
		return;
	if (!skipped->certain.count)
		skipped->certain.first = skipped->doubtful.first;
	skipped->certain.count += skipped->doubtful.count;
	skipped->doubtful.count = 0;
}

static inline void skipped_lines_stack_ends(struct skipped_lines *skipped)
{
	skipped->doubtful.count = 0;
}

void skipped_lines_report(const struct skipped_lines *skipped, struct diag *diag);
