#include "object/dwarf/entry.h"

Dwarf *dwarf_entries_open(struct elf_file *file, const char *suffix)
{
	// libdw would unpack all of these, and would open the file that the last two name
	// unchecked.
	static const char *const unused[] = {
		".debug_loc",	  ".debug_loclists",   ".debug_macro",
		".debug_macinfo", ".debug_aranges",    ".debug_pubnames",
		".debug_types",	  ".gnu_debugaltlink", ".debug_sup",
	};
	static const char *const used[] = {
		".debug_info",	      ".debug_abbrev",	 ".debug_str",
		".debug_str_offsets", ".debug_addr",	 ".debug_line",
		".debug_line_str",    ".debug_rnglists", ".debug_ranges",
	};
	for (size_t i = 0; i < ARRAY_LEN(unused); i++) {
		AUTO_FREE char *name = memory_printf("%s%s", unused[i], suffix);
		elf_file_hide_section(file, name);
	}
	for (size_t i = 0; i < ARRAY_LEN(used); i++) {
		AUTO_FREE char *name = memory_printf("%s%s", used[i], suffix);
		elf_file_section(file, name);
	}
	return elfutils.dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

const char *dwarf_entry_text(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;
	return elfutils.dwarf_formstring(elfutils.dwarf_attr(entry, name, &attribute));
}

bool dwarf_attribute_number(const Dwarf_Attribute *attribute, uint64_t *value_out)
{
	Dwarf_Attribute constant = {
		.form = attribute->form, .valp = attribute->valp, .cu = attribute->cu};
	uint8_t size = 0;
	if (attribute->form == DW_FORM_sec_offset)
		elfutils.dwarf_cu_info(attribute->cu, NULL, NULL, NULL, NULL, NULL, NULL, &size);
	if (size == 4 || attribute->form == DW_FORM_ref_sup4)
		constant.form = DW_FORM_data4;
	else if (size == 8 || attribute->form == DW_FORM_ref_sup8)
		constant.form = DW_FORM_data8;
	return elfutils.dwarf_formudata(&constant, value_out) == 0;
}

bool dwarf_entry_number(Dwarf_Die *entry, unsigned name, uint64_t *value_out)
{
	Dwarf_Attribute attribute;
	return elfutils.dwarf_attr(entry, name, &attribute) &&
	       dwarf_attribute_number(&attribute, value_out);
}
