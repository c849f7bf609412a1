// libdw's own look-up by address is slow, and blind without .debug_aranges. So the addresses are
// dealt out to the units, and each unit is walked once, only where it holds one of them.
#include "object/dwarf/frames.h"

#include "object/dwarf/lines.h"
#include "object/dwarf/ranges.h"
#include "object/dwarf/split.h"

enum { MAX_NESTING = 1000, MAX_REFERENCES = 16 };

struct dwarf_reader {
	Dwarf *dwarf, *shared;
	struct line_sections line_sections;
	struct range_sections range_sections;
	struct split_files split_files;
	const char *missing_split; // The first .dwo file that was needed and not found.
	bool has_bad_unit;
};

static uint64_t find_code_start(const struct elf_file *file)
{
	uint64_t start = UINT64_MAX;
	GElf_Shdr header;
	for (Elf_Scn *at = NULL; (at = elfutils.elf_nextscn(file->elf, at));)
		if (elfutils.gelf_getshdr(at, &header) && (header.sh_flags & SHF_EXECINSTR))
			start = MIN(start, header.sh_addr);
	return start;
}

struct dwarf_reader *dwarf_reader_open(struct elf_file *file, struct elf_file *shared,
				       const string_vec *package_paths)
{
	Dwarf *dwarf =
		elf_file_has_section(file, ".debug_info") ? dwarf_entries_open(file, "") : NULL;
	if (!dwarf)
		return NULL;
	struct dwarf_reader *reader = NEW(struct dwarf_reader);
	reader->dwarf = dwarf;
	reader->shared = shared ? dwarf_entries_open(shared, "") : NULL;
	if (reader->shared)
		elfutils.dwarf_setalt(dwarf, reader->shared);
	reader->line_sections = (struct line_sections){
		.lines = elf_file_section(file, ".debug_line").bytes,
		.line_strings = elf_file_section(file, ".debug_line_str").bytes,
		.strings = elf_file_section(file, ".debug_str").bytes,
		.is_big_endian = elf_file_is_big_endian(file),
		.code_start = find_code_start(file),
	};
	reader->range_sections = (struct range_sections){
		.addresses = elf_file_section(file, ".debug_addr").bytes,
		.pairs = elf_file_section(file, ".debug_ranges").bytes,
		.lists = elf_file_section(file, ".debug_rnglists").bytes,
		.is_big_endian = elf_file_is_big_endian(file),
		.code_start = reader->line_sections.code_start,
	};
	reader->split_files = (struct split_files){.debug = file, .package_paths = package_paths};
	return reader;
}

void dwarf_reader_close(struct dwarf_reader *reader)
{
	if (!reader)
		return;
	elfutils.dwarf_end(reader->dwarf);
	elfutils.dwarf_end(reader->shared);
	split_files_deinit(&reader->split_files);
	free(reader);
}

// A function, or a call that was inlined, which holds an address.
struct scope {
	uint32_t parent;		 // NO_INDEX for a real function.
	const char *name, *linkage_name; // In the end, the first is the better of the two.
	uint32_t start_line;
	struct line_position call;

	bool has_origin; // Another entry has more attributes for this one.
	Dwarf_Die origin;
};

// libdw would seek the shared entries of DWARF 5 in the program's own file.
static bool follow_reference(Dwarf_Attribute *reference, Dwarf_Die *entry_out)
{
	if (reference->form != DW_FORM_ref_sup4 && reference->form != DW_FORM_ref_sup8)
		return elfutils.dwarf_formref_die(reference, entry_out) != NULL;
	uint64_t offset;
	return dwarf_attribute_number(reference, &offset) &&
	       elfutils.dwarf_offdie(
		       elfutils.dwarf_getalt(elfutils.dwarf_cu_getdwarf(reference->cu)), offset,
		       entry_out);
}

static uint32_t number_of(Dwarf_Attribute *attribute)
{
	Dwarf_Word value;
	return elfutils.dwarf_formudata(attribute, &value) == 0 ? (uint32_t)value : 0;
}

// The first value of each attribute counts.
static int read_attribute(Dwarf_Attribute *attribute, void *context)
{
	struct scope *scope = context;
	switch (attribute->code) {
	case DW_AT_linkage_name:
	case DW_AT_MIPS_linkage_name:
		if (!scope->linkage_name)
			scope->linkage_name = elfutils.dwarf_formstring(attribute);
		break;
	case DW_AT_name:
		if (!scope->name)
			scope->name = elfutils.dwarf_formstring(attribute);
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
		scope->has_origin = follow_reference(attribute, &scope->origin);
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
		elfutils.dwarf_getattrs(&current, read_attribute, &scope, 0);
	}
	if (scope.linkage_name)
		scope.name = scope.linkage_name;
	return scope;
}

// Where functions are sought. Each step costs several times the one before, and is rarely needed.
enum reach {
	REACH_NAMESPACES,
	REACH_FUNCTIONS, // gcc puts lambdas and local classes there.
	REACH_TYPES,
};

struct unit_walk {
	struct range_tables tables;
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
	for (struct ranges ranges = ranges_of(&walk->tables, entry); ranges_next(&ranges);) {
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
	if (place.depth > MAX_NESTING || elfutils.dwarf_child(parent, &entry) != 0)
		return;
	do {
		int tag = elfutils.dwarf_tag(&entry);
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
		 elfutils.dwarf_siblingof(&entry, &entry) == 0);
}

static void walk_unit(struct unit_walk *walk, Dwarf_Die *root)
{
	for (; walk->reach <= REACH_TYPES && !is_done(walk); walk->reach++)
		walk_children(walk, root, (struct place){.scope = NO_INDEX});
}

static void find_scopes(struct dwarf_reader *reader, struct unit_walk *walk, Dwarf_Die *unit,
			struct arena *strings)
{
	const char *split_name = split_unit_name(unit);
	CLEANUP(split_unit_close) struct split_unit split = {0};
	if (!split_name || !split_unit_open(&reader->split_files, unit, &split)) {
		if (!reader->missing_split)
			reader->missing_split = split_name;
		walk_unit(walk, unit);
		return;
	}
	range_tables_split(&walk->tables, unit, split.range_lists);
	walk_unit(walk, &split.root);
	// The names must outlast the split unit.
	vec_for_each (scope, &walk->scopes)
		scope->name = arena_copy(strings, span_of(scope->name)).data;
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
		struct source_frame frame = {
			.function = scope->name ? scope->name : "",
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

static void read_unit(struct dwarf_reader *reader, Dwarf_Die *unit,
		      const struct range_tables *tables, const query_vec *queries,
		      struct frame_list *list)
{
	AUTO_FREE uint32_t *innermost = memory_no_indexes(queries->len);
	struct unit_walk walk = {.tables = *tables,
				 .queries = queries,
				 .innermost = innermost,
				 .unplaced = queries->len};
	vec_for_each (query, queries)
		walk.unplaced_fillers += query->is_filler;
	find_scopes(reader, &walk, unit, &list->strings);

	CLEANUP(line_table_deinit) struct line_table lines = {0};
	uint64_t offset;
	if (dwarf_entry_number(unit, DW_AT_stmt_list, &offset))
		line_table_init(&lines, &reader->line_sections, offset,
				dwarf_entry_text(unit, DW_AT_comp_dir));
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
	for (size_t left = queries->len; left;) {
		int status =
			elfutils.dwarf_get_units(reader->dwarf, cu, &cu, NULL, &type, &unit, NULL);
		// libdw gives no type for a version that it does not know.
		reader->has_bad_unit |= status < 0 || (status == 0 && type == 0);
		if (status != 0)
			break;
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		own.len = 0;
		struct range_tables tables = range_tables_of(&reader->range_sections, &unit);
		for (struct ranges ranges = ranges_of(&tables, &unit); ranges_next(&ranges);) {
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
			read_unit(reader, &unit, &tables, &own, list);
	}
}

const char *dwarf_reader_missing_split(const struct dwarf_reader *reader)
{
	return reader->missing_split;
}

bool dwarf_reader_has_bad_unit(const struct dwarf_reader *reader)
{
	return reader->has_bad_unit;
}
