// unwind/module.h: the unwind tables of one program or library, behind a cache of rules.
// Addresses are ELF addresses, so processes can share a module. One thread at a time.
#pragma once

#include "object/dwarf/cfi.h"

struct unwind_module;

// Takes over the file, and its separate debug file, which may be NULL. A file for another
// architecture has no tables.
struct unwind_module *unwind_module_create(struct elf_file *file, struct elf_file *debug);

// Destroying NULL does nothing.
void unwind_module_destroy(struct unwind_module *module);

const struct elf_file *unwind_module_file(const struct unwind_module *module);

enum frame_kind {
	FRAME_TABLE,
	FRAME_NO_TABLE,	    // The row assumes a frame pointer.
	FRAME_STACK_SWITCH, // The last on one of Go's stacks. The row may lead on to another.
	FRAME_INJECTED,	    // Go made it look as if the interrupted code had called it.
	FRAME_CGO_CALL,	    // Go has called C from here. The row holds on the stack that it left.
};

// Where a FRAME_CGO_CALL keeps its way back, as offsets from its stack pointer. A goroutine's stack
// can move, so its place there is kept as a depth below the top.
struct cgo_slots {
	bool has_goroutine; // Else the stack is the thread's own, and `place` holds an address.
	uint8_t goroutine, place;
	uint8_t stack_top; // An offset in the goroutine.
};

struct frame_rule {
	struct cfi_row row;
	enum frame_kind kind;
	struct cgo_slots cgo;
};

// Borrowed from the module, which may be NULL. There is a rule for every address.
const struct frame_rule *unwind_module_rule(struct unwind_module *module, uint64_t address);

struct code_range {
	uint64_t start, limit;
};

// The function around an address. Returns false if it has neither a table nor a symbol.
bool unwind_module_function(struct unwind_module *module, uint64_t address,
			    struct code_range *function_out);
