// format/losses.h: what a reader of text could not use, gathered for one warning of each kind.
#pragma once

#include "base/diag.h"

struct skipped_lines {
	size_t count;
	struct span first; // Borrowed from the input.
};

// All zeros is no loss.
struct losses {
	struct skipped_lines skipped;
	struct skipped_lines
		doubtful; // Since the last frame. They may be the text after the stack.
	bool is_cut_off;
};

// A line that belongs to a stack, or stands inside one, but cannot be used.
void losses_skip(struct losses *losses, struct span line);

// A foreign line after a frame. It only counts if the stack goes on.
void losses_doubt(struct losses *losses, struct span line);

static inline void losses_stack_goes_on(struct losses *losses)
{
	if (LIKELY(!losses->doubtful.count))
		return;
	if (!losses->skipped.count)
		losses->skipped.first = losses->doubtful.first;
	losses->skipped.count += losses->doubtful.count;
	losses->doubtful.count = 0;
}

static inline void losses_stack_ends(struct losses *losses)
{
	losses->doubtful.count = 0;
}

void losses_report(const struct losses *losses, struct diag *diag);
