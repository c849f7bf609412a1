// unwind/registers.h: the registers of a thread, of which only some may be known.
#pragma once

#include "base/span.h"

// The DWARF numbers of x86-64.
enum {
	REGISTER_FIRST_ARGUMENT = 5,
	REGISTER_FP = 6,
	REGISTER_SP = 7,
	REGISTER_PC = 16,
	REGISTER_COUNT = 17,
};

// All zeros is nothing known.
struct registers {
	uint64_t values[REGISTER_COUNT];
	uint64_t known; // A bit for each.
};

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= UINT64_C(1) << number;
}

static inline bool registers_has(const struct registers *registers, uint64_t number)
{
	return number < REGISTER_COUNT && (registers->known >> number & 1);
}

// The registers that unwinding can use, as a perf event's sample_regs_user.
uint64_t registers_perf_mask(void);

// From a perf sample, whose `values` are 8 bytes for each bit of its event's sample_regs_user.
struct registers registers_from_perf(uint64_t mask, struct span values);
