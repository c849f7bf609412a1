// object/dwarf/package.h: a .dwp file, in which the .dwo files of a program are joined.
#pragma once

#include "object/elf/elf_file.h"

enum { DWARF_PACKAGE_SECTION_KINDS = 9 };

// It borrows from the file.
struct dwarf_package {
	struct elf_file *file;
	struct span index;
	struct span sections[DWARF_PACKAGE_SECTION_KINDS]; // Whole, by their number in the index.
};

// False if the file is no package.
bool dwarf_package_init(struct dwarf_package *package, struct elf_file *file);

// Narrows the file's sections to those of one unit, so that it reads as that unit's .dwo file
// until the next call. False if the package does not list the unit.
bool dwarf_package_select(const struct dwarf_package *package, uint64_t unit_id);
