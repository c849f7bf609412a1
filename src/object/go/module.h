// object/go/module.h: the record through which Go's runtime finds its own tables (moduledata).
// It has no symbol in a stripped program, but it begins with the address of .gopclntab.
#pragma once

#include "object/elf/elf_file.h"

// Returns the record's address, or 0. `names` is the address of the table's function names.
uint64_t go_module_find(const struct elf_file *file, uint64_t table, uint64_t names);

// The pointer at an ELF address, as the loader would leave it if it did not move the file.
uint64_t go_module_pointer(const struct elf_file *file, uint64_t address);
