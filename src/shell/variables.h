// shell/variables.h: the options that last from one command to the next.
#pragma once

#include "base/file.h"
#include "driver/options.h"

struct variables {
	const struct profile *profile;
	struct options options;
	string_vec values; // The strings that `options` borrows.
};

void variables_deinit(struct variables *variables);

// Copies the value. After an error the option is as it was.
struct error *variables_set(struct variables *variables, const struct option *option,
			    const char *value);

// A line for each, sorted by name.
void variables_list(const struct variables *variables, struct buffer *out);
