// wait/symbols.h: what the symbols of a process's files say about a wait. All zeros is empty.
#pragma once

#include "object/elf/symbol_table.h"
#include "runtime/stack_reader.h"

struct file_symbols {
	bool has_read_functions, has_read_variables;
	bool has_pthreads;
	symbol_vec other_waits; // Its functions that wait on a futex that is no pthread's.
	symbol_vec variables;
	struct elf_file *debug; // Names are borrowed from it.
};

struct wait_symbols {
	struct number_map by_file;
	VEC(struct file_symbols) files;
};

void wait_symbols_deinit(struct wait_symbols *symbols);

// Whether the stack ends in the C library's own code for threads.
bool wait_symbols_is_in_libc(struct wait_symbols *symbols, const struct code_map *code,
			     const struct stack *stack);

// Appends the name of the variable at an address, as in "shards+0x40". False if there is none.
bool wait_symbols_add_variable(struct wait_symbols *symbols, const struct code_map *code,
			       uint64_t address, struct buffer *out);
