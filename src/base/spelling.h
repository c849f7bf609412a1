// base/spelling.h: finds the word that a mistyped one most likely stands for.
#pragma once

#include "base/span.h"

// Set `typed`, and offer each candidate. Of equally near ones the first wins.
struct spelling {
	struct span typed;
	bool completes; // A candidate that starts with `typed`, or starts it, is near too.

	struct span nearest; // Borrowed from the candidate; empty while none is near.
	size_t distance;
};

// Case does not count, nor does - for _. Returns whether the candidate is now the nearest.
bool spelling_offer(struct spelling *spelling, struct span candidate);
