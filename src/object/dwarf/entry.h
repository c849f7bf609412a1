// object/dwarf/entry.h: opens DWARF with libdw, and reads attributes of its entries.
#pragma once

#include <dwarf.h>

#include "object/elf/elf_file.h"

// Prepares the sections that names and lines need. `suffix` ends their names: ".dwo" or "".
// Returns NULL if there is no DWARF that can be read. The caller passes the result to dwarf_end().
Dwarf *dwarf_entries_open(struct elf_file *file, const char *suffix);

// NULL if the entry lacks the attribute.
const char *dwarf_entry_text(Dwarf_Die *entry, unsigned name);

// A constant, an index or an offset, as it is written: libdw would resolve an offset, and knows
// neither the program of a split unit nor the shared file of DWARF 5. False if there is none.
bool dwarf_attribute_number(const Dwarf_Attribute *attribute, uint64_t *value_out);
bool dwarf_entry_number(Dwarf_Die *entry, unsigned name, uint64_t *value_out);
