// unwind/module.h: the unwind tables of one program or library, behind a cache of rules.
// Addresses are ELF addresses, so processes can share a module. One thread at a time.
#pragma once

#include "object/cfi.h"

struct unwind_module;

// Takes the file over. One for another architecture has no tables.
struct unwind_module *unwind_module_create(struct elf_file *file);

// Destroying NULL does nothing.
void unwind_module_destroy(struct unwind_module *module);

const struct elf_file *unwind_module_file(const struct unwind_module *module);

enum frame_kind {
	FRAME_TABLE,
	FRAME_NO_TABLE,	    // The row assumes a frame pointer.
	FRAME_STACK_SWITCH, // The last on one of Go's stacks. The row may lead on to another.
	FRAME_INJECTED,	    // Go made it look as if the interrupted code had called it.
};

struct frame_rule {
	struct cfi_row row;
	enum frame_kind kind;
};

// Borrowed from the module, which may be NULL. There is a rule for every address.
const struct frame_rule *unwind_module_rule(struct unwind_module *module, uint64_t address);

struct code_range {
	uint64_t start, limit;
};

// The function around an address. Returns false if it has neither a table nor a symbol.
bool unwind_module_function(struct unwind_module *module, uint64_t address,
			    struct code_range *function_out);
