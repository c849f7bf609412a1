// object/go/types.h: the descriptions of types that a Go program keeps for reflection, stripped or
// not. For 64-bit programs of Go 1.19 and later. A type is the ELF address of its description.
#pragma once

#include "object/elf/elf_file.h"

struct go_field {
	uint64_t type, offset;
};

// Returns false if the type is no struct, or has no such field.
bool go_type_field(const struct elf_file *file, uint64_t type, const char *name,
		   struct go_field *field_out);

// In bytes. 0 if nothing is there.
uint64_t go_type_size(const struct elf_file *file, uint64_t type);

// What a pointer type points to, or 0.
uint64_t go_type_element(const struct elf_file *file, uint64_t type);
