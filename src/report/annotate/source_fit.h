// report/annotate/source_fit.h: whether a file can be the source of a function. Profiles hold no
// checksums, so this catches only what is plainly wrong.
#pragma once

#include "report/annotate/source_search.h"

struct source_claim {
	struct span function;
	int64_t start_line; // 0 if unknown.
	int64_t first_line; // The first that has samples.
	int64_t last_line;  // The last that has samples.
};

// False if the lines are not where the profile has them, as after an edit.
bool source_has_lines(const struct source_file *file, const struct source_claim *claim);

// False if the function's own name is nowhere in the file.
bool source_has_name(const struct source_file *file, const struct source_claim *claim);
