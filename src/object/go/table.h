// object/go/table.h: the table of functions, lines and frame sizes that every Go program carries,
// stripped or not (.gopclntab). It reads those of Go 1.2 and later. Addresses are ELF addresses.
#pragma once

#include "object/elf/elf_file.h"
#include "object/frames.h"

// It borrows from the file, and any number of threads may read it.
struct go_table;

// Returns NULL if the file has no table that we can read.
struct go_table *go_table_open(struct elf_file *file);

// Closing NULL does nothing.
void go_table_close(struct go_table *table);

enum go_function_flag {
	GO_FUNCTION_TOP_FRAME = 1, // Nothing called it: a stack ends here.
	GO_FUNCTION_WRITES_SP =
		2, // It switches stacks, so its frame size does not lead to a caller.
	GO_FUNCTION_ASSEMBLY = 4,
};

struct go_function {
	uint64_t entry, end;
	const char *name;
	uint8_t flags;	    // Of enum go_function_flag; always 0 before Go 1.17.
	struct span record; // For the calls below.
};

// Functions are numbered in order of address. These return false if there is no such function.
size_t go_table_count(const struct go_table *table);
bool go_table_function(const struct go_table *table, size_t index,
		       struct go_function *function_out);
bool go_table_find(const struct go_table *table, uint64_t pc, struct go_function *function_out);
bool go_table_find_named(const struct go_table *table, const char *name,
			 struct go_function *function_out);

// What a wrapper calls, if the compiler made it for a go or defer statement. Since Go 1.18.
bool go_table_find_wrapped(const struct go_table *table, const struct go_function *wrapper,
			   struct go_function *function_out);

// How far the stack pointer at `pc` lies below its value at the function's entry. On x86-64 the
// return address is at sp + delta.
bool go_table_sp_delta(const struct go_table *table, const struct go_function *function,
		       uint64_t pc, int32_t *delta_out);

// Adds the frames at `pc` to the list, as those of its address number `i`. Before Go 1.13 it
// adds none, since a line cannot be told from that of an inlined call.
void go_table_add_frames(const struct go_table *table, uint64_t pc, struct frame_list *list,
			 size_t i);
