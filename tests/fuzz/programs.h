// The fuzz targets for what is read from programs and libraries.
#pragma once

#include "base/span.h"

// An ELF file: its symbols, frames and unwinding rules at addresses all over its code.
void fuzz_elf_file(struct span input);

// A program with split DWARF, the text "<package>", and its .dwp file.
void fuzz_dwarf_package(struct span input);

// An ELF file, of which only Go's table of functions is read.
void fuzz_go_table(struct span input);

// A .debug_line section, which also serves as the sections of strings.
void fuzz_dwarf_lines(struct span input);

// A symbol's name.
void fuzz_demangler(struct span input);
