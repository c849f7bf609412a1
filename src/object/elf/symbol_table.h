// object/elf/symbol_table.h: functions by address. All zeros is an empty table.
#pragma once

#include "base/arena.h"
#include "object/elf/elf_file.h"

struct symbol {
	uint64_t address, size;
	const char *name;   // Mangled. Borrowed from whatever it was read from.
	uint64_t rank;	    // Of several names for one address, the one of highest rank is kept.
	bool size_is_limit; // The true size is unknown: it ends at the next symbol, if not before.
};

typedef VEC(struct symbol) symbol_vec;

// Adds the functions of .symtab and .dynsym, at their ELF addresses. Names are borrowed from the
// file, or from the arena where a version such as "@@GLIBC_2.34" had to be cut off.
void symbol_table_add_elf(symbol_vec *symbols, const struct elf_file *file, struct arena *names);

// Adds "NAME@plt" for each stub that leads to another library. The names go into the arena.
void symbol_table_add_plt(symbol_vec *symbols, const struct elf_file *file, struct arena *names);

// Adds the functions and variables whose names start with the prefix.
void symbol_table_add_named(symbol_vec *symbols, const struct elf_file *file, const char *prefix);

// The ELF address of a function or variable that the file defines, or 0.
uint64_t symbol_table_look_up(const struct elf_file *file, const char *name);

// Sorts by address and keeps one symbol for each.
void symbol_table_finish(symbol_vec *symbols);

// The symbol of a finished table that holds the address, or NULL.
const struct symbol *symbol_table_find(const symbol_vec *symbols, uint64_t address);
