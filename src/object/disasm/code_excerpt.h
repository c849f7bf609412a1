// object/disasm/code_excerpt.h: a small ELF file that holds only some functions of another.
#pragma once

#include "base/file.h"
#include "object/elf/symbol_table.h"

#define CODE_EXCERPT_SECTION ".text"

// Each function becomes a section at its own address, in the order given. There are no symbols.
struct error *code_excerpt_make(const struct elf_file *file, const symbol_vec *functions,
				struct blob *image_out);
