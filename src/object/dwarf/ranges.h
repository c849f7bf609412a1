// object/dwarf/ranges.h: the addresses that an entry of DWARF 2 to 5 covers.
//
// libdw knows those of a split unit only if it found the file itself, which it does for no package.
// It also follows the offset of a list unchecked.
#pragma once

#include "base/cursor.h"
#include "object/dwarf/entry.h"

struct range_sections {
	struct span addresses, pairs, lists; // .debug_addr, .debug_ranges and .debug_rnglists.
	bool is_big_endian;
	uint64_t code_start; // Below this lie only discarded functions.
};

// What the entries of one unit refer to. It borrows from the sections.
struct range_tables {
	const struct range_sections *sections;
	struct span addresses;
	struct span lists, indexed_lists; // From where offsets count, and where indexes do.
	uint64_t base;
	uint16_t version;
	uint8_t address_size, offset_size;
};

struct range_tables range_tables_of(const struct range_sections *sections, Dwarf_Die *unit);

// Turns the tables of a skeleton into those of its split unit, whose .debug_rnglists.dwo is
// `lists`.
void range_tables_split(struct range_tables *tables, Dwarf_Die *skeleton, struct span lists);

struct ranges {
	uint64_t start, end; // Set by ranges_next().

	const struct range_tables *tables;
	struct cursor list;
	uint64_t base;
	bool has_single; // `start` and `end` are the only range, and still to come.
};

struct ranges ranges_of(const struct range_tables *tables, Dwarf_Die *entry);

// Steps to the next range that holds code. A damaged list ends early.
bool ranges_next(struct ranges *ranges);
