// object/disasm/disassembly.h: machine code as text, from objdump.
#pragma once

#include "base/buffer.h"
#include "object/elf/symbol_table.h"

struct disassembly_request {
	const struct elf_file *file;
	const symbol_vec *symbols; // A finished table, to name the targets of calls and jumps.
	const symbol_vec *wanted;  // The functions to disassemble.
	const char *tools;	   // -tools: where to look for objdump before PATH.
	bool intel_syntax;
};

struct instruction {
	uint64_t address; // An ELF address.
	struct span text;
};

typedef VEC(struct instruction) instruction_vec;

// All zeros is empty.
struct disassembly {
	VEC(instruction_vec) functions; // In the order wanted. None is empty.
	struct arena texts;
};

void disassembly_deinit(struct disassembly *disassembly);

// The caller adds the file's path to an error.
struct error *disassemble(const struct disassembly_request *request, struct disassembly *result);
