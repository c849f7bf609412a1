// object/disassembly.h: machine code as text, from objdump. Any number of threads may call at once.
#pragma once

#include "base/buffer.h"
#include "object/symbol_table.h"

struct disassembly_request {
	const struct elf_file *file;
	const symbol_vec *symbols; // A finished table, to name the targets of calls and jumps.
	uint64_t address, size;	   // Of one function, by ELF address.
	const char *tools;	   // -tools: where to look for objdump before PATH.
	bool intel_syntax;
};

// All zeros is empty.
struct disassembly {
	VEC(struct instruction {
		uint64_t address;
		struct span text;
	})
	instructions; // In order of address.
	struct arena texts;
};

void disassembly_deinit(struct disassembly *disassembly);

// A result without instructions is an error.
struct error *disassemble(const struct disassembly_request *request, struct disassembly *result);
