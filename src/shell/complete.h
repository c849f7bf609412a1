// shell/complete.h: what the Tab key offers: commands, options, their values, and function names.
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

struct completions {
	size_t word_len;	   // How many bytes before the cursor are being completed.
	VEC(struct span) names;	   // Sorted and distinct. They borrow from tables and the profile.
	struct buffer replacement; // To stand in place of the word; empty if that adds nothing.
};

void completions_deinit(struct completions *completions);

// `line` is the text before the cursor.
struct completions completions_find(const struct profile *profile, struct span line);
