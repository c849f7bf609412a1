// runtime/v8/builtins.h: V8's precompiled code, which holds the interpreter and the standard
// library. It is one block of the file, without unwind tables. An isolate may run a copy of it.
#pragma once

#include "base/hash.h"
#include "object/elf/symbol_table.h"
#include "runtime/heap.h"

// Addresses are ELF addresses.
struct v8_builtins {
	uint64_t start, limit;
	symbol_vec shown; // Those that a programmer would know. Empty if the file is stripped.
	struct number_map page_by_hash;
};

void v8_builtins_init(struct v8_builtins *builtins, struct elf_file *file);
void v8_builtins_deinit(struct v8_builtins *builtins);

static inline bool v8_builtins_hold(const struct v8_builtins *builtins, uint64_t address)
{
	return address >= builtins->start && address < builtins->limit;
}

// If the process has a copy at `address`, the ELF address of the original; else 0.
uint64_t v8_builtins_find_original(const struct v8_builtins *builtins, struct heap *heap,
				   uint64_t address);
