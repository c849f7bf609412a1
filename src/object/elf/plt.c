// The part of symbol_table.h that names the stubs of the procedure linkage table. They have no
// symbols, but each jumps through a slot, and the slot's relocation says to what.
#include "base/cursor.h"
#include "base/hash.h"
#include "object/elf/symbol_table.h"

struct slots {
	struct number_map by_address;
	VEC(const char *) targets;
};

// A call to an indirect function of the same file gives only the address of its resolver.
static bool find_indirect_function(Elf_Data *entries, uint64_t resolver, GElf_Sym *entry_out)
{
	for (int i = 0; elfutils.gelf_getsym(entries, i, entry_out); i++)
		if (entry_out->st_value == resolver &&
		    GELF_ST_TYPE(entry_out->st_info) == STT_GNU_IFUNC)
			return true;
	return false;
}

static bool find_target(Elf_Data *entries, const GElf_Rela *relocation, GElf_Sym *entry_out)
{
	switch (GELF_R_TYPE(relocation->r_info)) {
	case R_X86_64_JUMP_SLOT:
	case R_X86_64_GLOB_DAT:
	case R_AARCH64_JUMP_SLOT:
		return elfutils.gelf_getsym(entries, (int)GELF_R_SYM(relocation->r_info),
					    entry_out);
	case R_X86_64_IRELATIVE:
	case R_AARCH64_IRELATIVE:
		return find_indirect_function(entries, (uint64_t)relocation->r_addend, entry_out);
	default:
		return false;
	}
}

static void read_slots(struct slots *slots, const struct elf_file *file, Elf_Data *relocations,
		       Elf_Scn *symbols)
{
	GElf_Shdr table;
	if (!elfutils.gelf_getshdr(symbols, &table))
		return;
	Elf_Data *entries = elfutils.elf_getdata(symbols, NULL);
	GElf_Rela relocation;
	for (int i = 0; elfutils.gelf_getrela(relocations, i, &relocation); i++) {
		GElf_Sym entry;
		if (!find_target(entries, &relocation, &entry))
			continue;
		number_map_intern(&slots->by_address, relocation.r_offset,
				  (uint32_t)slots->targets.len);
		vec_push(&slots->targets,
			 elfutils.elf_strptr(file->elf, table.sh_link, entry.st_name));
	}
}

// [endbr64] [bnd] jmp *SLOT(%rip)
static uint64_t x86_slot(struct span code, uint64_t address)
{
	struct span rest = code;
	span_strip_prefix(&rest, "\xf3\x0f\x1e\xfa");
	span_strip_prefix(&rest, "\xf2");
	if (!span_strip_prefix(&rest, "\xff\x25"))
		return 0;
	struct cursor cur = cursor_over(rest);
	int64_t distance = (int32_t)cursor_u32(&cur);
	return address + (code.len - cursor_left(&cur)) + (uint64_t)distance;
}

// adrp x16, PAGE; ldr x17, [x16, OFFSET]
static uint64_t arm64_slot(struct span code, uint64_t address)
{
	struct cursor cur = cursor_over(code);
	uint32_t adrp = cursor_u32(&cur), ldr = cursor_u32(&cur);
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	uint32_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	int64_t distance = (int64_t)(int32_t)(pages << 11) * 2;
	return (address & ~UINT64_C(0xfff)) + (uint64_t)distance +
	       (uint64_t)(ldr >> 10 & 0xfff) * 8;
}

static void add_stubs(symbol_vec *symbols, const struct elf_file *file, const GElf_Shdr *section,
		      const struct slots *slots, struct arena *names)
{
	bool is_x86 = file->header.e_machine == EM_X86_64;
	struct span code = span_head(elf_file_bytes_at(file, section->sh_addr), section->sh_size);
	size_t size = is_x86 && section->sh_entsize == 8 ? 8 : 16, step = is_x86 ? size : 4;
	for (size_t at = 0; at + size <= code.len; at += step) {
		uint64_t address = section->sh_addr + at;
		uint64_t slot = (is_x86 ? x86_slot : arm64_slot)(span_skip(code, at), address);
		uint32_t target = number_map_get(&slots->by_address, slot);
		if (target >= slots->targets.len || !slots->targets.items[target])
			continue;
		AUTO_FREE char *name = memory_printf("%s@plt", slots->targets.items[target]);
		vec_push(symbols, (struct symbol){.address = address,
						  .size = size,
						  .name = arena_copy(names, span_of(name)).data});
	}
}

void symbol_table_add_plt(symbol_vec *symbols, const struct elf_file *file, struct arena *names)
{
	if (file->header.e_machine != EM_X86_64 && file->header.e_machine != EM_AARCH64)
		return;
	struct slots slots = {0};
	GElf_Shdr section;
	for (Elf_Scn *at = NULL; (at = elf_file_next_section(file, at, &section));)
		if (section.sh_type == SHT_RELA && (section.sh_flags & SHF_ALLOC))
			read_slots(&slots, file, elfutils.elf_getdata(at, NULL),
				   elfutils.elf_getscn(file->elf, section.sh_link));
	for (Elf_Scn *at = NULL; (at = elf_file_next_section(file, at, &section));)
		if (span_starts_with(span_of(elf_file_section_name(file, &section)), ".plt"))
			add_stubs(symbols, file, &section, &slots, names);
	number_map_deinit(&slots.by_address);
	vec_deinit(&slots.targets);
}
