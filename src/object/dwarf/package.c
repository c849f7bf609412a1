// The index is laid out in section 7.3.5 of DWARF 5. GNU's earlier one differs in nothing read
// here.
#include "object/dwarf/package.h"

#include <dwarf.h>

enum { COLUMN_COUNT_AT = 4, UNIT_COUNT_AT = 8, SLOT_COUNT_AT = 12, SLOTS_AT = 16 };

static const char *const section_names[DWARF_PACKAGE_SECTION_KINDS] = {
	[DW_SECT_INFO] = ".debug_info.dwo",
	[DW_SECT_ABBREV] = ".debug_abbrev.dwo",
	[DW_SECT_STR_OFFSETS] = ".debug_str_offsets.dwo",
	[DW_SECT_RNGLISTS] = ".debug_rnglists.dwo",
};

bool dwarf_package_init(struct dwarf_package *package, struct elf_file *file)
{
	*package = (struct dwarf_package){file, elf_file_section(file, ".debug_cu_index").bytes};
	for (size_t kind = 0; kind < ARRAY_LEN(section_names); kind++)
		if (section_names[kind])
			package->sections[kind] = elf_file_section(file, section_names[kind]).bytes;
	return package->index.len > 0;
}

// 0 if it lies outside.
static uint64_t number_at(const struct dwarf_package *package, uint64_t offset, size_t size)
{
	struct cursor cur = cursor_over(span_skip(package->index, offset));
	return elf_read_number(&cur, size, elf_file_is_big_endian(package->file));
}

// The slots are a hash table of ids, and then the row of each. Rows count from 1; 0 is none.
static uint64_t find_row(const struct dwarf_package *package, uint64_t slots, uint64_t unit_id)
{
	uint64_t step = unit_id >> 32 | 1;
	for (uint64_t tries = 0; tries < MIN(slots, package->index.len); tries++) {
		uint64_t slot = (unit_id + tries * step) & (slots - 1);
		uint64_t row = number_at(package, SLOTS_AT + 8 * slots + 4 * slot, 4);
		if (!row || number_at(package, SLOTS_AT + 8 * slot, 8) == unit_id)
			return row;
	}
	return 0;
}

bool dwarf_package_select(const struct dwarf_package *package, uint64_t unit_id)
{
	uint64_t columns = number_at(package, COLUMN_COUNT_AT, 4);
	uint64_t units = number_at(package, UNIT_COUNT_AT, 4);
	uint64_t slots = number_at(package, SLOT_COUNT_AT, 4);
	uint64_t row = find_row(package, slots, unit_id);
	if (!row || row > units || columns > DWARF_PACKAGE_SECTION_KINDS)
		return false;
	// A row of kinds follows the slots. Then come a row of offsets for each unit, and of sizes.
	for (uint64_t column = 0; column < columns; column++) {
		uint64_t kind_at = SLOTS_AT + 12 * slots + 4 * column;
		uint64_t kind = number_at(package, kind_at, 4);
		if (kind >= ARRAY_LEN(section_names) || !section_names[kind])
			continue;
		uint64_t offset = number_at(package, kind_at + 4 * columns * row, 4);
		uint64_t size = number_at(package, kind_at + 4 * columns * (units + row), 4);
		elf_file_narrow_section(
			package->file, section_names[kind],
			span_head(span_skip(package->sections[kind], offset), size));
	}
	return true;
}
