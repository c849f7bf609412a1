// object/dwarf/split.h: with -gsplit-dwarf, a program holds only the skeleton of each unit. This
// finds the entries: in a .dwo file, or in a package of those.
#pragma once

#include "base/file.h"
#include "object/dwarf/entry.h"
#include "object/dwarf/package.h"

// Start from {.debug = ..., .package_paths = ...}. Both must outlive it.
struct split_files {
	const struct elf_file *debug; // The file with the skeletons.
	const string_vec *package_paths;
	VEC(struct dwarf_package) packages;
	bool has_opened_packages;
};

void split_files_deinit(struct split_files *files);

// All zeros is none.
struct split_unit {
	Dwarf_Die root;
	struct span range_lists;
	Dwarf *dwarf;
	struct elf_file *own_file; // NULL in a package.
};

// The name of the unit's .dwo file, or NULL if it is no skeleton. Borrowed.
const char *split_unit_name(Dwarf_Die *unit);

// Fills an empty unit, or returns false. Only one may be open at a time.
bool split_unit_open(struct split_files *files, Dwarf_Die *skeleton, struct split_unit *unit);
void split_unit_close(struct split_unit *unit);
