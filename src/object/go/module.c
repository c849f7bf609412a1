#include "object/go/module.h"

#include "base/cursor.h"

static size_t pointer_size(const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

// Some linkers leave a pointer at 0 in the file, and give its value only in a relocation.
// Start from {.file = file}.
struct relocations {
	const struct elf_file *file;
	Elf_Scn *section;
	Elf_Data *entries;
	int next;
};

static bool next_relocation(struct relocations *all, GElf_Rela *relocation_out)
{
	while (!elfutils.gelf_getrela(all->entries, all->next++, relocation_out)) {
		GElf_Shdr header;
		all->section = elf_file_next_section(all->file, all->section, &header);
		if (!all->section)
			return false;
		all->entries = header.sh_type == SHT_RELA ? elfutils.elf_getdata(all->section, NULL)
							  : NULL;
		all->next = 0;
	}
	return true;
}

uint64_t go_module_pointer(const struct elf_file *file, uint64_t address)
{
	struct cursor cur = cursor_over(elf_file_bytes_at(file, address));
	uint64_t value = cursor_uint(&cur, pointer_size(file));
	struct relocations all = {.file = file};
	for (GElf_Rela relocation; !value && next_relocation(&all, &relocation);)
		if (relocation.r_offset == address)
			return (uint64_t)relocation.r_addend;
	return value;
}

uint64_t go_module_find(const struct elf_file *file, uint64_t table, uint64_t names)
{
	size_t size = pointer_size(file);
	vec_for_each (segment, &file->segments) {
		if (!(segment->p_flags & PF_W))
			continue;
		uint64_t start = segment->p_vaddr + -segment->p_vaddr % size;
		struct cursor cur = cursor_over(elf_file_bytes_at(file, start));
		for (uint64_t previous = 0, word; cursor_left(&cur); previous = word) {
			word = cursor_uint(&cur, size);
			if (previous == table && word == names)
				return start + cursor_offset(&cur) - 2 * size;
		}
	}
	struct relocations all = {.file = file};
	for (GElf_Rela relocation; next_relocation(&all, &relocation);)
		if ((uint64_t)relocation.r_addend == table &&
		    go_module_pointer(file, relocation.r_offset + size) == names)
			return relocation.r_offset;
	return 0;
}
