// format/paste/prefix.h: what loggers and mail programs put before each line.
// No prefix is known in advance: one line's serves as the pattern for the others.
#pragma once

#include "base/span.h"

struct prefix_match {
	size_t len;    // Of the line's prefix, with one blank after it.
	bool is_whole; // Otherwise the line has only the pattern's first words, or none.
};

// Numbers may differ from the pattern's, and so may names before a number or a closing bracket.
struct prefix_match prefix_match(struct span pattern, struct span line);

// A hash of the words that say who wrote a line, as opposed to when.
uint64_t prefix_writer(struct span prefix);

// Whether the word holds something like "10:15:02".
bool prefix_has_time_of_day(struct span word);
