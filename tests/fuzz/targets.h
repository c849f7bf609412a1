// What is fuzzed: each row of the reader table, and "any", which is all that a source goes through.
#pragma once

#include "format/reader.h"

// Appends the name of a target, such as "goroutine-dump". Returns false after the last.
bool fuzz_target_name(size_t target, struct buffer *out);

// Aborts if the input yields a profile that does not hold together.
void fuzz_target_run(size_t target, struct span input);
