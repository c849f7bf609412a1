// report/annotate/code_search.h: from a report's pattern to symbols in binaries, and their samples.
#pragma once

#include "object/binary.h"
#include "report/annotate/listing.h"

struct code_choice {
	enum listing_match match;
	// Functions into which a match was inlined are listed too. If not set, they are listed only
	// when nothing else matches.
	bool with_inlined;
	size_t max_routines; // The heaviest are kept; 0 means all.
};

struct code_binary {
	str_id file, build_id;
	struct binary *binary; // NULL if it is of no use.
	struct error *problem; // Why a match in it cannot be listed, or NULL.
	bool has_match;
};

struct code_symbol {
	struct binary *binary;
	const struct symbol *symbol;
	struct tally tally;
	VEC(struct code_hit {
		uint64_t address; // In the binary.
		struct tally tally;
	})
	hits;
};

struct code_search {
	VEC(struct code_binary) binaries;
	VEC(struct code_symbol) symbols; // Each has samples. The heaviest comes first.
	struct debuginfod servers;
};

// Do not move it once it is made.
void code_search_init(struct code_search *search, struct report *report, struct code_choice choice);
void code_search_deinit(struct code_search *search);
