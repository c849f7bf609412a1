// format/text/separators.h: finds every occurrence of a byte in a text.
//
// Lines and names are short, and where they end cannot be predicted. So finding all the ends at
// once is several times as fast as a search for each.
#pragma once

#include "base/cpu.h"
#include "base/span.h"

enum { SEPARATORS_BLOCK_BYTES = 2048, SEPARATORS_SLACK = 2 };

// Writes the offsets of `separator` in a block of at most SEPARATORS_BLOCK_BYTES, and returns their
// number.
size_t separators_find(enum cpu_level level, struct span block, char separator,
		       uint16_t offsets_out[SEPARATORS_BLOCK_BYTES + SEPARATORS_SLACK]);

// Takes a text apart. Its fields stay in `rest` until they are asked for.
struct splitter {
	struct span rest;
	char separator;
	struct span block; // The part of the text that the offsets are in.
	size_t next, count;
	uint16_t offsets[SEPARATORS_BLOCK_BYTES + SEPARATORS_SLACK];
};

// It leaves the offsets as they are, since clearing them would take longer than a short text.
static inline void splitter_init(struct splitter *splitter, struct span text, char separator)
{
	splitter->rest = text;
	splitter->separator = separator;
	splitter->block = span_head(text, 0);
	splitter->next = splitter->count = 0;
}

// For splitter_next() alone. Returns false if no separator is left.
bool splitter_refill(struct splitter *splitter);

// Takes the text before the next separator off `rest`. What follows the last one stays there.
static inline bool splitter_next(struct splitter *splitter, struct span *field_out)
{
	// The processor does not fetch across pages by itself. Here the caller's work hides the
	// wait.
	enum { FETCH_AHEAD_BYTES = 8192 };
	if (UNLIKELY(splitter->next == splitter->count) && !splitter_refill(splitter))
		return false;
	const char *end = splitter->block.data + splitter->offsets[splitter->next++];
	prefetch_at(end, FETCH_AHEAD_BYTES);
	prefetch_at(end, FETCH_AHEAD_BYTES + CACHE_LINE_BYTES);
	*field_out = (struct span){splitter->rest.data, (size_t)(end - splitter->rest.data)};
	splitter->rest = (struct span){end + 1, splitter->rest.len - field_out->len - 1};
	return true;
}
