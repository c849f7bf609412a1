// object/dwarf/lines.h: one unit's table of source lines, of DWARF 2 to 5.
//
// libdw would store and sort every row, which takes longer than all the rest of a look-up. Sorting
// also mixes the rows of functions that the linker discarded with those of real code.
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "object/queries.h"

struct line_sections {
	struct span lines, line_strings, strings; // .debug_line, .debug_line_str and .debug_str.
	bool is_big_endian;
	uint64_t code_start; // Below this lie only discarded functions.
};

struct line_file {
	const char *name;
	uint64_t folder;
	const char *path; // Put together on first use.
};

typedef VEC(struct line_file) line_file_vec;

// All zeros is a table without files or rows. It borrows from the sections.
struct line_table {
	const struct line_sections *sections;
	line_file_vec folders, files;
	struct span program, operand_counts;
	uint8_t offset_size, instruction_size, line_range, opcode_base;
	int8_t line_base;
};

struct line_position {
	uint32_t file, line, column;
	bool is_known;
};

// Reads the header. A damaged table has no rows. `unit_folder` is where the compiler ran, or NULL.
void line_table_init(struct line_table *table, const struct line_sections *sections,
		     uint64_t offset, const char *unit_folder);
void line_table_deinit(struct line_table *table);

// Fills in one zeroed position for each of the sorted queries.
void line_table_find(const struct line_table *table, const query_vec *queries,
		     struct line_position *positions);

// The path lives in the arena. It is "" for an unknown file.
const char *line_table_path(struct line_table *table, uint64_t file, struct arena *strings);
