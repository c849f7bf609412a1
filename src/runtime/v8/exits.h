// runtime/v8/exits.h: optimized code ends in a row of exits, each taken when one of its guesses
// turns out wrong. The position of each is on record. They are all that tells where Maglev's code
// is in the script, and where a call was made whose return address has been changed to an exit.
#pragma once

#include "runtime/v8/positions.h"

enum { V8_EXIT_SIZE = 4 };

struct v8_position v8_exit_position(struct span relocations, uint64_t exit);

// Of Maglev's code.
struct v8_exit_sources {
	struct span code; // Up to the first exit.
	uint64_t exits_size;
	struct span safepoints; // From the count of entries on.
	size_t header_size;	// What is left of it there.
};

// The number of the exit that belongs to the call or check nearest to the offset, or UINT64_MAX.
uint64_t v8_exit_near(const struct v8_exit_sources *sources, uint64_t offset);
