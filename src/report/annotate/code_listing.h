// report/annotate/code_listing.h: the instructions of the functions that a report's pattern
// matches, with their values. This is the data of -disasm, -weblist and the web interface's
// disassembly view.
#pragma once

#include "report/annotate/code_search.h"

// What is unknown is empty or 0.
struct code_place {
	struct span function, file;
	uint32_t line;
};

struct code_instruction {
	uint64_t address; // In the binary, as objdump and gdb have it.
	struct span text;
	struct tally tally;
	// The innermost inlined call first, the real function last.
	const struct code_place *places;
	size_t place_count;
};

// One symbol of one binary.
struct code_routine {
	struct span function, binary;
	struct tally tally; // As in -top: a sample that passes several instructions counts once.
	VEC(struct code_instruction) instructions; // In order.
};

// Everything in it lasts while it does.
struct code_listing {
	VEC(struct code_routine) routines; // By name.
	size_t left_out;		   // Routines beyond `max_routines`.
	struct arena storage;
};

// The pattern may also be an address, in the process or in the binary. It is an error if nothing
// can be listed; a binary that is of no use beside others is a warning.
// Call code_listing_deinit() whether or not this fails.
struct error *code_listing_init(struct code_listing *listing, struct report *report,
				struct code_choice choice);
void code_listing_deinit(struct code_listing *listing);
