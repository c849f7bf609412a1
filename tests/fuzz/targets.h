// What is fuzzed: the rows of the table in targets.c, then each row of the reader table.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// Appends the name of a target, such as "goroutine-dump". Returns false after the last.
bool fuzz_target_name(size_t target, struct buffer *out);

void fuzz_target_run(size_t target, struct span input);

// For the targets, to which a refusal is no fault. Destroys the error.
static inline bool succeeded(struct error *err)
{
	error_destroy(err);
	return !err;
}
