// libdw's own look-up by address is slow, and blind without .debug_aranges. So the addresses are
// dealt out to the units, and each unit is walked once, only where it holds one of them.
#include "object/dwarf_frames.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <sys/stat.h>

#include "object/dwarf_lines.h"

enum { MAX_NESTING = 1000, MAX_REFERENCES = 16 };

struct dwarf_reader {
	Dwarf *dwarf, *shared;
	struct line_sections sections;
	struct span range_lists;
	char *folder;		   // Of the file, with links resolved.
	const char *missing_split; // The first .dwo file that was needed and not found.
};

static Dwarf *begin_dwarf(struct elf_file *file)
{
	// libdw would unpack all of these, and would open the file that the last one names
	// unchecked.
	static const char *const unused[] = {
		".debug_loc",	  ".debug_loclists", ".debug_macro", ".debug_macinfo",
		".debug_aranges", ".debug_pubnames", ".debug_types", ".gnu_debugaltlink",
	};
	static const char *const used[] = {
		".debug_info",	      ".debug_abbrev",	 ".debug_str",
		".debug_str_offsets", ".debug_addr",	 ".debug_line",
		".debug_line_str",    ".debug_rnglists", ".debug_ranges",
	};
	for (size_t i = 0; i < ARRAY_LEN(unused); i++)
		elf_file_hide_section(file, unused[i]);
	for (size_t i = 0; i < ARRAY_LEN(used); i++)
		elf_file_section(file, used[i]);
	return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

static uint64_t find_code_start(const struct elf_file *file)
{
	uint64_t start = UINT64_MAX;
	GElf_Shdr header;
	for (Elf_Scn *at = NULL; (at = elf_nextscn(file->elf, at));)
		if (gelf_getshdr(at, &header) && (header.sh_flags & SHF_EXECINSTR))
			start = MIN(start, header.sh_addr);
	return start;
}

struct dwarf_reader *dwarf_reader_open(struct elf_file *file, struct elf_file *shared)
{
	Dwarf *dwarf = elf_file_has_section(file, ".debug_info") ? begin_dwarf(file) : NULL;
	if (!dwarf)
		return NULL;
	struct dwarf_reader *reader = NEW(struct dwarf_reader);
	reader->dwarf = dwarf;
	reader->shared = shared ? begin_dwarf(shared) : NULL;
	if (reader->shared)
		dwarf_setalt(dwarf, reader->shared);
	reader->sections = (struct line_sections){
		.lines = elf_file_section(file, ".debug_line").bytes,
		.line_strings = elf_file_section(file, ".debug_line_str").bytes,
		.strings = elf_file_section(file, ".debug_str").bytes,
		.is_big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB,
		.code_start = find_code_start(file),
	};
	reader->range_lists = elf_file_section(file, ".debug_rnglists").bytes;
	reader->folder = elf_file_real_folder(file);
	return reader;
}

void dwarf_reader_close(struct dwarf_reader *reader)
{
	if (!reader)
		return;
	dwarf_end(reader->dwarf);
	dwarf_end(reader->shared);
	free(reader->folder);
	free(reader);
}

static const char *text_attribute(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr(entry, name, &attribute));
}

static bool number_attribute(Dwarf_Die *entry, unsigned name, Dwarf_Word *value_out)
{
	Dwarf_Attribute attribute;
	return dwarf_formudata(dwarf_attr(entry, name, &attribute), value_out) == 0;
}

// A list of ranges may be named by its place in a table of offsets. libdw follows the offset
// unchecked, and one of 64 bits can wrap around to anywhere.
static bool has_wild_range_list(const struct dwarf_reader *reader, Dwarf_Die *entry)
{
	Dwarf_Half version;
	uint8_t type, size;
	Dwarf_Attribute attribute;
	if (dwarf_cu_info(entry->cu, &version, &type, NULL, NULL, NULL, NULL, &size) != 0 ||
	    size != sizeof(uint64_t) || type == DW_UT_split_compile ||
	    !dwarf_attr(entry, DW_AT_ranges, &attribute) || attribute.form != DW_FORM_rnglistx)
		return false;
	Dwarf_Die unit;
	Dwarf_Word table, index;
	if (version < 5 || dwarf_formudata(&attribute, &index) != 0 ||
	    !number_attribute(dwarf_diecu(entry, &unit, NULL, NULL), DW_AT_rnglists_base, &table))
		return true;
	struct span lists = span_skip(reader->range_lists, table);
	struct cursor cur = cursor_over(span_skip(lists, index * size));
	uint64_t offset = cursor_u64(&cur);
	return cur.fault ||
	       (reader->sections.is_big_endian ? __builtin_bswap64(offset) : offset) >= lists.len;
}

// Start from {.entry = entry}.
struct ranges {
	Dwarf_Die *entry;
	ptrdiff_t next;
	Dwarf_Addr base, start, end;
};

static bool next_range(const struct dwarf_reader *reader, struct ranges *ranges)
{
	if (!ranges->next && has_wild_range_list(reader, ranges->entry))
		return false;
	do
		ranges->next = dwarf_ranges(ranges->entry, ranges->next, &ranges->base,
					    &ranges->start, &ranges->end);
	while (ranges->next > 0 && ranges->start < reader->sections.code_start);
	return ranges->next > 0;
}

// A function, or a call that was inlined, which holds an address.
struct scope {
	uint32_t parent; // NO_INDEX for a real function.
	const char *linkage_name, *name;
	uint32_t start_line;
	struct line_position call;

	bool has_origin; // Another entry has more attributes for this one.
	Dwarf_Die origin;
};

static uint32_t number_of(Dwarf_Attribute *attribute)
{
	Dwarf_Word value;
	return dwarf_formudata(attribute, &value) == 0 ? (uint32_t)value : 0;
}

// The first value of each attribute counts.
static int read_attribute(Dwarf_Attribute *attribute, void *context)
{
	struct scope *scope = context;
	switch (attribute->code) {
	case DW_AT_linkage_name:
	case DW_AT_MIPS_linkage_name:
		if (!scope->linkage_name)
			scope->linkage_name = dwarf_formstring(attribute);
		break;
	case DW_AT_name:
		if (!scope->name)
			scope->name = dwarf_formstring(attribute);
		break;
	case DW_AT_decl_line:
		if (!scope->start_line)
			scope->start_line = number_of(attribute);
		break;
	case DW_AT_call_file:
		scope->call.file = number_of(attribute);
		scope->call.is_known = true;
		break;
	case DW_AT_call_line:
		scope->call.line = number_of(attribute);
		break;
	case DW_AT_call_column:
		scope->call.column = number_of(attribute);
		break;
	case DW_AT_abstract_origin:
	case DW_AT_specification:
		scope->has_origin = dwarf_formref_die(attribute, &scope->origin) != NULL;
		break;
	default:
		break;
	}
	return DWARF_CB_OK;
}

static struct scope read_scope(Dwarf_Die *entry, uint32_t parent)
{
	struct scope scope = {.parent = parent, .has_origin = true, .origin = *entry};
	for (int i = 0; i < MAX_REFERENCES && scope.has_origin; i++) {
		Dwarf_Die current = scope.origin;
		scope.has_origin = false;
		dwarf_getattrs(&current, read_attribute, &scope, 0);
	}
	return scope;
}

// Where functions are sought. Each step costs several times the one before, and is rarely needed.
enum reach {
	REACH_NAMESPACES,
	REACH_FUNCTIONS, // gcc puts lambdas and local classes there.
	REACH_TYPES,
};

struct unit_walk {
	const struct dwarf_reader *reader;
	const query_vec *queries;
	uint32_t *innermost; // For each query, a scope or NO_INDEX.
	size_t unplaced;     // The queries that have none.
	size_t unplaced_fillers;
	enum reach reach;
	VEC(struct scope) scopes;
};

// Makes the entry the innermost scope of the queries in it. Returns NO_INDEX if there are none.
static uint32_t enter_scope(struct unit_walk *walk, Dwarf_Die *entry, uint32_t parent)
{
	uint32_t scope = (uint32_t)walk->scopes.len;
	bool holds_query = false;
	for (struct ranges ranges = {.entry = entry}; next_range(walk->reader, &ranges);) {
		for (size_t i = queries_from(walk->queries, ranges.start);
		     queries_has_below(walk->queries, i, ranges.end); i++) {
			bool is_placed = walk->innermost[i] != NO_INDEX;
			// Of functions that the linker folded into one, the first is kept.
			if (is_placed && parent == NO_INDEX)
				continue;
			walk->unplaced -= !is_placed;
			walk->unplaced_fillers -= !is_placed && walk->queries->items[i].is_filler;
			walk->innermost[i] = scope;
			holds_query = true;
		}
	}
	if (!holds_query)
		return NO_INDEX;
	vec_push(&walk->scopes, read_scope(entry, parent));
	return scope;
}

static bool may_hold_functions(int tag, enum reach reach, bool is_in_function)
{
	switch (tag) {
	case DW_TAG_namespace:
	case DW_TAG_module:
		return true;
	case DW_TAG_subprogram:
	case DW_TAG_lexical_block:
		return reach >= REACH_FUNCTIONS;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return reach >= (is_in_function ? REACH_FUNCTIONS : REACH_TYPES);
	default:
		return false;
	}
}

// Fillers are worth the first walk only, in which clang's thunks are found.
static bool is_done(const struct unit_walk *walk)
{
	return walk->unplaced == (walk->reach == REACH_NAMESPACES ? 0 : walk->unplaced_fillers);
}

struct place {
	uint32_t scope; // Or NO_INDEX.
	int depth;
	bool is_in_function;
};

static void walk_children(struct unit_walk *walk, Dwarf_Die *parent, struct place place)
{
	Dwarf_Die entry;
	if (place.depth > MAX_NESTING || dwarf_child(parent, &entry) != 0)
		return;
	do {
		int tag = dwarf_tag(&entry);
		struct place inner = {NO_INDEX, place.depth + 1,
				      place.is_in_function || tag == DW_TAG_subprogram};
		if (tag == DW_TAG_subprogram)
			inner.scope = enter_scope(walk, &entry, NO_INDEX);
		else if (tag == DW_TAG_inlined_subroutine && place.scope != NO_INDEX)
			inner.scope = enter_scope(walk, &entry, place.scope);
		else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
			 tag == DW_TAG_catch_block)
			inner.scope = place.scope;
		if (inner.scope != NO_INDEX ||
		    may_hold_functions(tag, walk->reach, place.is_in_function))
			walk_children(walk, &entry, inner);
	} while ((place.scope != NO_INDEX || !is_done(walk)) &&
		 dwarf_siblingof(&entry, &entry) == 0);
}

static bool is_special_file(const char *folder, const char *subfolder, const char *name)
{
	AUTO_FREE char *path = name[0] == '/' ? memory_string(name)
			       : subfolder[0] == '/'
				       ? memory_printf("%s/%s", subfolder, name)
				       : memory_printf("%s/%s/%s", folder, subfolder, name);
	struct stat status;
	return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

// With split DWARF, a unit's entries are in a .dwo file. libdw opens that without looking at what
// it is, beside the program or where the compiler ran.
static Dwarf_Die find_root(struct dwarf_reader *reader, Dwarf_Die *unit)
{
	const char *name = text_attribute(unit, DW_AT_dwo_name);
	if (!name)
		name = text_attribute(unit, DW_AT_GNU_dwo_name);
	if (!name)
		return *unit;
	const char *unit_folder = text_attribute(unit, DW_AT_comp_dir);
	bool is_safe = !is_special_file(reader->folder, "", name) &&
		       !(unit_folder && is_special_file(reader->folder, unit_folder, name));
	Dwarf_Die split;
	if (is_safe && dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 &&
	    split.addr)
		return split;
	if (!reader->missing_split)
		reader->missing_split = name;
	return *unit;
}

static void add_chain(const struct unit_walk *walk, size_t query, struct line_table *lines,
		      struct line_position position, struct frame_list *list)
{
	static const struct scope unknown = {.parent = NO_INDEX};
	uint32_t index = walk->innermost[query];
	if (index == NO_INDEX && !position.is_known)
		return;
	do {
		const struct scope *scope =
			index < walk->scopes.len ? &walk->scopes.items[index] : &unknown;
		const char *name = scope->linkage_name ? scope->linkage_name : scope->name;
		struct source_frame frame = {
			.function = name ? name : "",
			.file = position.is_known
					? line_table_path(lines, position.file, &list->strings)
					: "",
			.line = position.line,
			.column = position.column,
			.start_line = scope->start_line,
		};
		frame_list_add(list, walk->queries->items[query].number, frame);
		position = scope->call;
		index = scope->parent;
	} while (index != NO_INDEX);
}

static void read_unit(struct dwarf_reader *reader, Dwarf_Die *unit, const query_vec *queries,
		      struct frame_list *list)
{
	AUTO_FREE uint32_t *innermost = memory_no_indexes(queries->len);
	struct unit_walk walk = {.reader = reader,
				 .queries = queries,
				 .innermost = innermost,
				 .unplaced = queries->len};
	vec_for_each (query, queries)
		walk.unplaced_fillers += query->is_filler;
	Dwarf_Die root = find_root(reader, unit);
	for (; walk.reach <= REACH_TYPES && !is_done(&walk); walk.reach++)
		walk_children(&walk, &root, (struct place){.scope = NO_INDEX});

	CLEANUP(line_table_deinit) struct line_table lines = {0};
	Dwarf_Word offset;
	if (number_attribute(unit, DW_AT_stmt_list, &offset))
		line_table_init(&lines, &reader->sections, offset,
				text_attribute(unit, DW_AT_comp_dir));
	AUTO_FREE struct line_position *positions = NEW_ARRAY(struct line_position, queries->len);
	line_table_find(&lines, queries, positions);

	for (size_t i = 0; i < queries->len; i++)
		add_chain(&walk, i, &lines, positions[i], list);
	vec_deinit(&walk.scopes);
}

void dwarf_reader_add_frames(struct dwarf_reader *reader, const query_vec *queries,
			     struct frame_list *list)
{
	AUTO_FREE bool *is_taken = NEW_ARRAY(bool, queries->len);
	CLEANUP(vec_deinit) query_vec own = {0};
	Dwarf_CU *cu = NULL;
	Dwarf_Die unit;
	uint8_t type;
	for (size_t left = queries->len;
	     left && dwarf_get_units(reader->dwarf, cu, &cu, NULL, &type, &unit, NULL) == 0;) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		own.len = 0;
		for (struct ranges ranges = {.entry = &unit}; next_range(reader, &ranges);) {
			for (size_t i = queries_from(queries, ranges.start);
			     queries_has_below(queries, i, ranges.end); i++) {
				if (!is_taken[i])
					vec_push(&own, queries->items[i]);
				is_taken[i] = true;
			}
		}
		left -= own.len;
		queries_sort(&own);
		if (own.len)
			read_unit(reader, &unit, &own, list);
	}
}

const char *dwarf_reader_missing_split(const struct dwarf_reader *reader)
{
	return reader->missing_split;
}
