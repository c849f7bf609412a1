// unwind/arch.h: all that the unwinder knows of an instruction set. See x86_64.c.
#pragma once

#include "unwind/frame_rule.h"
#include "unwind/registers.h"

enum { WORD_SIZE = 8, LONGEST_CALL = 7 };

bool arch_runs(const struct elf_file *file);

// A bit for each register that a function must leave as it found it.
extern const uint64_t arch_preserved_registers;

extern const struct frame_rule arch_frame_pointer_rule;

// For a function that has put nothing on the stack.
extern const struct frame_rule arch_frameless_rule;

// For a frame of a known size, whose top word, if it has any, is the caller's frame pointer.
struct cfi_row arch_sized_row(int32_t frame_size);

// Some code around an address: `before` ends there, and `after` starts there. Either may be empty.
struct code_window {
	struct span before, after;
};

// For code without tables: the rule that its instructions call for in place of the frame pointer,
// or NULL. `was_interrupted` is false if the address is one to return to.
const struct frame_rule *arch_rule_from_code(struct code_window code, bool was_interrupted,
					     const struct registers *registers);

// Whether the code sets up a frame pointer.
bool arch_sets_frame_pointer(struct span code);

// The bytes that a function with a frame pointer reserves at its start; 0 if that is not plain.
uint64_t arch_reserved_bytes(struct span function);

enum branch_kind {
	BRANCH_NONE,
	BRANCH_DIRECT,
	BRANCH_THROUGH_SLOT, // The target is where the destination is stored.
	BRANCH_COMPUTED,
};

struct branch {
	enum branch_kind kind;
	uint64_t target;
};

// Instructions cannot be read backwards for certain. So one of these takes the end of `before`
// for a call that names its target, and the other for a call that computes it.
struct branch arch_call_before(struct span before, uint64_t return_address);
bool arch_is_computed_call_before(struct span before);

bool arch_is_system_call_before(struct span before);

// The jump that `code` starts with, if it is taken for the start of an instruction.
struct branch arch_jump_at(struct span code, uint64_t address);

// Likewise for the one jump of a PLT stub.
struct branch arch_stub_at(struct span code, uint64_t address);
