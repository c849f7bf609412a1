// ingest/stack_text.h: pushed stacks as text, a line each.
//
// The reader of folded files looks for stacks in whatever people paste, and skips the rest. What a
// program sends is either right or refused.
#pragma once

#include "base/error.h"
#include "model/profile.h"

// Each line is "main;work 12", or without `has_counts` just "main;work". The profile has one sample
// type, and each count is multiplied by `factor`.
struct error *stack_text_read(struct span text, bool has_counts, int64_t factor,
			      struct profile *profile);
