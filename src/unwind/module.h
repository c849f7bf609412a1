// unwind/module.h: the unwind tables of one program or library, behind a cache of rules.
// Addresses are ELF addresses, so processes can share a module. One thread at a time.
#pragma once

#include "unwind/frame_rule.h"

struct code_range {
	uint64_t start, limit;
};

// A runtime's own tables, which are asked before the file's call frame information.
struct unwind_tables {
	void *data; // NULL if there are none.
	bool (*find_rule)(void *data, const struct elf_file *file, uint64_t address,
			  struct frame_rule *rule_out);
	bool (*find_function)(void *data, uint64_t address, struct code_range *function_out);
	void (*close)(void *data);
};

// The runtimes that a file holds. All zeros is none.
struct unwind_runtimes {
	uint32_t rows; // A bit for each row of their table.
	struct unwind_tables tables;
};

struct unwind_module;

// Takes over the file, its separate debug file, which may be NULL, and the runtime's tables.
// A file for another architecture has no tables.
struct unwind_module *unwind_module_create(struct elf_file *file, struct elf_file *debug,
					   struct unwind_runtimes runtimes);

// Destroying NULL does nothing.
void unwind_module_destroy(struct unwind_module *module);

struct elf_file *unwind_module_file(const struct unwind_module *module);
const struct unwind_runtimes *unwind_module_runtimes(const struct unwind_module *module);

// Borrowed from the module, which may be NULL. There is a rule for every address.
const struct frame_rule *unwind_module_rule(struct unwind_module *module, uint64_t address);

// The function around an address. Returns false if it has neither a table nor a symbol.
bool unwind_module_function(struct unwind_module *module, uint64_t address,
			    struct code_range *function_out);
