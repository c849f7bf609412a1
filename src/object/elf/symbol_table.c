#include "object/elf/symbol_table.h"

// Of aliases, the best is the one that a programmer would write: free, not __GI___libc_free,
// nor cfree, which is retired: kept only for old programs. Among equals it is the last, as for
// llvm-symbolizer.
static uint64_t rank_of(const GElf_Sym *entry, const char *name, bool is_retired, size_t position)
{
	size_t underscores = name[0] == '_' && name[1] == 'Z' ? 0 : strspn(name, "_");
	bool is_exported = GELF_ST_BIND(entry->st_info) != STB_LOCAL;
	uint64_t merit =
		(entry->st_size ? 8U : 0U) + (is_exported ? 4U : 0U) + 3 - MIN(underscores, 3);
	return merit << 33 | (uint64_t)!is_retired << 32 | position;
}

static bool may_be_function(const GElf_Sym *entry)
{
	int type = GELF_ST_TYPE(entry->st_info);
	return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
	       entry->st_shndx != SHN_UNDEF && entry->st_shndx < SHN_LORESERVE;
}

static void add_entry(symbol_vec *symbols, const struct elf_file *file, const GElf_Sym *entry,
		      const char *name, bool is_retired)
{
	GElf_Shdr section;
	// Assemblers mark places inside functions with names such as "$x", ".L3" and "..@3.loop".
	if (!name || !name[0] || name[0] == '$' || strncmp(name, ".L", 2) == 0 ||
	    strncmp(name, "..", 2) == 0 ||
	    !elfutils.gelf_getshdr(elfutils.elf_getscn(file->elf, entry->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return;
	// On 32-bit Arm the lowest bit selects the instruction set.
	uint64_t address = entry->st_value & ~(uint64_t)(file->header.e_machine == EM_ARM ? 1 : 0);
	uint64_t place = address - section.sh_addr;
	if (place >= section.sh_size)
		return;
	vec_push(symbols, (struct symbol){
				  .address = address,
				  .size = entry->st_size ? entry->st_size : section.sh_size - place,
				  .name = name,
				  .rank = rank_of(entry, name, is_retired, symbols->len),
				  .size_is_limit = entry->st_size == 0,
			  });
}

static const char *without_version(const char *name, struct arena *names)
{
	const char *version = name ? strchr(name, '@') : NULL;
	return version ? arena_copy(names, (struct span){name, (size_t)(version - name)}).data
		       : name;
}

// The table of versions that goes with a table of symbols, or NULL.
static Elf_Data *find_versions(const struct elf_file *file, Elf_Scn *table)
{
	GElf_Shdr header;
	for (Elf_Scn *at = NULL; (at = elf_file_next_section(file, at, &header));)
		if (header.sh_type == SHT_GNU_versym &&
		    header.sh_link == elfutils.elf_ndxscn(table))
			return elfutils.elf_getdata(at, NULL);
	return NULL;
}

// A full table spells the current version of a symbol NAME@@VERSION, and others with one @.
static bool has_retired_version(const char *name, Elf_Data *versions, int index)
{
	enum { VERSION_HIDDEN = 0x8000 };
	GElf_Versym version;
	if (elfutils.gelf_getversym(versions, index, &version))
		return version & VERSION_HIDDEN;
	const char *mark = name ? strchr(name, '@') : NULL;
	return mark && mark[1] != '@';
}

void symbol_table_add_elf(symbol_vec *symbols, const struct elf_file *file, struct arena *names)
{
	GElf_Shdr table;
	for (Elf_Scn *at = NULL; (at = elf_file_next_section(file, at, &table));) {
		if (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM)
			continue;
		Elf_Data *entries = elfutils.elf_getdata(at, NULL),
			 *versions = find_versions(file, at);
		GElf_Sym entry;
		for (int i = 0; elfutils.gelf_getsym(entries, i, &entry); i++) {
			if (!may_be_function(&entry))
				continue;
			const char *name =
				elfutils.elf_strptr(file->elf, table.sh_link, entry.st_name);
			add_entry(symbols, file, &entry, without_version(name, names),
				  has_retired_version(name, versions, i));
		}
	}
}

// Most files lack the name, which a search of their strings shows far sooner than one of symbols.
static bool may_have_name(const struct elf_file *file, const GElf_Shdr *table, const char *name)
{
	Elf_Data *strings =
		elfutils.elf_getdata(elfutils.elf_getscn(file->elf, table->sh_link), NULL);
	return strings && strings->d_buf &&
	       memmem(strings->d_buf, strings->d_size, name, strlen(name) + 1);
}

void symbol_table_add_named(symbol_vec *symbols, const struct elf_file *file, const char *prefix)
{
	GElf_Shdr table;
	for (Elf_Scn *at = NULL; (at = elf_file_next_section(file, at, &table));) {
		if (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM)
			continue;
		Elf_Data *entries = elfutils.elf_getdata(at, NULL);
		GElf_Sym entry;
		for (int i = 0; elfutils.gelf_getsym(entries, i, &entry); i++) {
			const char *name =
				elfutils.elf_strptr(file->elf, table.sh_link, entry.st_name);
			if (entry.st_shndx != SHN_UNDEF && name &&
			    strncmp(name, prefix, strlen(prefix)) == 0)
				vec_push(symbols, {entry.st_value, entry.st_size, name,
						   .size_is_limit = entry.st_size == 0});
		}
	}
}

uint64_t symbol_table_look_up(const struct elf_file *file, const char *name)
{
	GElf_Shdr table;
	for (Elf_Scn *at = NULL; (at = elf_file_next_section(file, at, &table));) {
		if ((table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) ||
		    !may_have_name(file, &table, name))
			continue;
		Elf_Data *entries = elfutils.elf_getdata(at, NULL);
		GElf_Sym entry;
		for (int i = 0; elfutils.gelf_getsym(entries, i, &entry); i++) {
			const char *found =
				elfutils.elf_strptr(file->elf, table.sh_link, entry.st_name);
			if (entry.st_shndx != SHN_UNDEF && found && strcmp(found, name) == 0)
				return entry.st_value;
		}
	}
	return 0;
}

// The best of each address comes first.
static int compare_symbols(const void *left, const void *right, UNUSED void *context)
{
	const struct symbol *a = left, *b = right;
	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	return a->rank != b->rank ? COMPARE(b->rank, a->rank) : strcmp(a->name, b->name);
}

void symbol_table_finish(symbol_vec *symbols)
{
	vec_sort(symbols, compare_symbols, NULL);
	size_t kept = 0;
	vec_for_each (symbol, symbols) {
		struct symbol *last = kept ? &symbols->items[kept - 1] : NULL;
		uint64_t distance = last ? symbol->address - last->address : 0;
		if (last && distance == 0)
			continue;
		if (last && distance < last->size) {
			if (last->size_is_limit)
				last->size = distance;
			else if (symbol->size_is_limit)
				continue; // A label inside a function.
		}
		symbols->items[kept++] = *symbol;
	}
	symbols->len = kept;
}

const struct symbol *symbol_table_find(const symbol_vec *symbols, uint64_t address)
{
	enum { MAX_NESTED = 4 }; // Assembly may define functions inside another.
	size_t low = 0, high = symbols->len;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (symbols->items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t back = 1; back <= MIN(low, MAX_NESTED); back++) {
		const struct symbol *symbol = &symbols->items[low - back];
		if (address - symbol->address < symbol->size)
			return symbol;
	}
	return NULL;
}
