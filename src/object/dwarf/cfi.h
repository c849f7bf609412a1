// object/dwarf/cfi.h: call frame information, from .eh_frame and .debug_frame: for each
// instruction, how to find the registers of the caller. Addresses are ELF addresses. One thread at
// a time.
#pragma once

#include "base/arena.h"
#include "object/elf/elf_file.h"

// The canonical frame address, which is the caller's stack pointer, as the base of a rule.
#define CFI_CFA UINT8_MAX

// How to get one value. Registers go by their DWARF numbers.
struct cfi_rule {
	uint8_t target;	 // The caller's register that this gives.
	uint8_t base;	 // A register or CFI_CFA, to which the offset is added.
	bool is_address; // The result is not the value, but where it is stored.
	int32_t offset;
	const void *expression; // If set, it stands in place of base and offset.
	size_t expression_len;
};

struct cfi_row {
	struct cfi_rule cfa;
	const struct cfi_rule *rules; // For the registers that have changed.
	uint8_t rule_count;
	uint8_t return_register;
	bool is_outermost;    // Nothing called this function.
	bool is_signal_frame; // The caller was interrupted, and made no call.
};

struct cfi_table;

// .debug_frame comes from `debug`, which may be `file` itself, and reading it hides the other DWARF
// sections there. Both must outlive the table.
struct cfi_table *cfi_table_open(struct elf_file *file, struct elf_file *debug);

// Closing NULL does nothing.
void cfi_table_close(struct cfi_table *table);

// Looks at the registers below `register_count`. The row borrows from the arena and the table.
bool cfi_table_find_row(struct cfi_table *table, uint64_t address, uint8_t register_count,
			struct arena *arena, struct cfi_row *row_out);

// The last function with an entry in .eh_frame that starts at or before the address. Its limit is
// the start of the next. Returns false if there is none, or if the file has no index of them.
bool cfi_table_find_function(const struct cfi_table *table, uint64_t address, uint64_t *start_out,
			     uint64_t *limit_out);

// What an expression may look at. The functions return false for what is not known.
struct cfi_machine {
	bool (*get_register)(void *context, uint64_t number, uint64_t *value_out); // Or CFI_CFA.
	bool (*load)(void *context, uint64_t address, uint64_t *value_out);
	void *context;
};

// Computes a rule's expression. Returns false if it is damaged, or needs what is not known.
bool cfi_evaluate(const struct cfi_rule *rule, const struct cfi_machine *machine,
		  uint64_t *result_out);
