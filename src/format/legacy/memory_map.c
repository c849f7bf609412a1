#include "format/legacy/memory_map.h"

#include "base/buffer.h"

// The fields of one line, as text.
struct entry {
	struct span start, limit, permissions, offset, file, build_id;
};

// A line "NAME=VALUE" lets later lines say "$NAME".
struct variable {
	struct span name, value;
};

typedef VEC(struct variable) variable_vec;

bool memory_map_is_heading(struct span line)
{
	return span_contains(line, "--- Memory map: ---") ||
	       span_contains(line, "MAPPED_LIBRARIES:");
}

static bool is_permission(char c)
{
	return c == '-' || c == 'r' || c == 'w' || c == 'x' || c == 'p';
}

static bool is_in_word(char c)
{
	return !char_is_space(c);
}

// Takes white space and a run of such bytes, or nothing.
static struct span take_field(struct span *rest, bool (*test)(char c))
{
	struct span after = *rest;
	struct span field = token_take_space(&after) ? token_take_while(&after, test) : SPAN("");
	if (field.len)
		*rest = after;
	return field;
}

static struct span take_address(struct span *rest)
{
	token_take_space(rest);
	if (rest->len > 2 && char_is_hex(rest->data[2]))
		span_strip_prefix(rest, "0x");
	return token_take_while(rest, char_is_hex);
}

static bool take_range(struct span *rest, struct entry *entry)
{
	entry->start = take_address(rest);
	span_strip_prefix(rest, "-");
	entry->limit = take_address(rest);
	span_strip_prefix(rest, ":");
	return entry->start.len && entry->limit.len;
}

static bool take_device_and_inode(struct span *rest)
{
	struct span after = *rest;
	if (!take_field(&after, char_is_hex).len || !span_strip_prefix(&after, ":") ||
	    !token_take_while(&after, char_is_hex).len || !take_field(&after, char_is_digit).len)
		return false;
	*rest = after;
	return true;
}

static bool parse_proc_fields(struct span rest, struct entry *entry)
{
	struct span offset = SPAN("");
	if (!take_device_and_inode(&rest)) {
		offset = take_field(&rest, char_is_hex);
		if (!take_device_and_inode(&rest))
			return false;
	}
	entry->offset = offset;
	entry->file = take_field(&rest, is_in_word); // pprof: a name ends at its first blank.
	return true;
}

static void parse_brief_fields(struct span rest, struct entry *entry)
{
	entry->file = take_field(&rest, is_in_word);
	struct span after = rest;
	if (token_take(&after, "(@")) {
		struct span offset = token_take_while(&after, char_is_hex);
		if (span_strip_prefix(&after, ")")) {
			entry->offset = offset;
			rest = after;
		}
	}
	entry->build_id = take_field(&rest, char_is_hex);
}

// Returns false if the line is no range.
static bool read_range(struct span line, struct profile *profile)
{
	struct entry entry = {0};
	if (!take_range(&line, &entry))
		return false;
	entry.permissions = take_field(&line, is_permission);
	if (entry.permissions.len && !span_contains(entry.permissions, "x"))
		return true;
	if (!parse_proc_fields(line, &entry))
		parse_brief_fields(line, &entry);

	struct mapping mapping = {0};
	if (!span_to_u64(entry.start, 16, &mapping.start) ||
	    !span_to_u64(entry.limit, 16, &mapping.limit) ||
	    (entry.offset.len && !span_to_u64(entry.offset, 16, &mapping.offset)))
		return false;
	mapping.file = profile_intern(profile, entry.file);
	mapping.build_id = profile_intern(profile, entry.build_id);
	profile_add_mapping(profile, mapping);
	return true;
}

// A map that went through glog has "... file.cc:123] " before each line.
static struct span without_glog_prefix(struct span line)
{
	struct span prefix, rest;
	if (!span_cut(line, "]", &prefix, &rest) || span_contains(prefix, "["))
		return line;
	size_t colon = span_find_last_char(prefix, ':');
	uint64_t number;
	bool is_prefix = colon != NOT_FOUND && colon > 0 &&
			 span_to_u64(span_skip(prefix, colon + 1), 10, &number) &&
			 token_take_space(&rest);
	return is_prefix ? rest : line;
}

// pprof: the earliest definition that fits wins, not the longest or the latest.
static const struct variable *find_variable(const variable_vec *variables, struct span text)
{
	vec_for_each (variable, variables)
		if (span_equal(span_head(text, variable->name.len), variable->name))
			return variable;
	return NULL;
}

static struct span expand(struct span line, const variable_vec *variables, struct buffer *out)
{
	enum {
		LONGEST_LINE = 64 * 1024
	}; // Definitions that use each other could grow without end.
	out->len = 0;
	struct span before;
	while (span_cut(line, "$", &before, &line)) {
		const struct variable *variable = find_variable(variables, line);
		buffer_add(out, before);
		buffer_add(out, variable ? variable->value : SPAN("$"));
		line = span_skip(line, variable ? variable->name.len : 0);
		if (out->len > LONGEST_LINE)
			return SPAN("");
	}
	buffer_add(out, before);
	return buffer_span(out);
}

static void read_ranges(struct span text, struct profile *profile)
{
	enum { MOST_VARIABLES = 256 };
	CLEANUP(vec_deinit) variable_vec variables = {0};
	CLEANUP(arena_deinit) struct arena definitions = {0};
	CLEANUP(buffer_deinit) struct buffer expanded = {0};
	for (struct span line, name, value; span_next_line(&text, &line);) {
		line = without_glog_prefix(line);
		if (span_contains(line, "$"))
			line = expand(line, &variables, &expanded);
		if (!read_range(line, profile) && variables.len < MOST_VARIABLES &&
		    span_cut(line, "=", &name, &value))
			vec_push(&variables, {arena_copy(&definitions, span_trim(name)),
					      arena_copy(&definitions, span_trim(value))});
	}
}

static bool agree_where_known(str_id a, str_id b)
{
	return !a || !b || a == b;
}

static bool continues(const struct mapping *first, const struct mapping *next)
{
	return first->limit == next->start && agree_where_known(first->file, next->file) &&
	       agree_where_known(first->build_id, next->build_id) &&
	       (!first->offset || !next->offset ||
		next->offset - first->offset == next->start - first->start);
}

static void join_split_ranges(struct profile *profile)
{
	size_t kept = 0;
	vec_for_each (next, &profile->mappings) {
		struct mapping *last = kept ? &profile->mappings.items[kept - 1] : NULL;
		if (!last || !continues(last, next)) {
			profile->mappings.items[kept++] = *next;
			continue;
		}
		last->limit = next->limit;
		last->file = last->file ? last->file : next->file;
		last->build_id = last->build_id ? last->build_id : next->build_id;
	}
	profile->mappings.len = kept;
}

static bool could_be_program(struct span file)
{
	span_strip_suffix(&file, "(deleted)");
	if (!file.len || file.data[0] == '[')
		return false;
	for (struct span before; span_cut(file, ".so", &before, &file);) {
		bool has_version = file.len > 1 && (file.data[0] == '.' || file.data[0] == '_') &&
				   char_is_digit(file.data[1]);
		if (!file.len || has_version)
			return false;
	}
	return true;
}

// Reports take the first mapping for the program.
static void put_program_first(struct profile *profile)
{
	enum { USUAL_PROGRAM_START = 0x400000 };
	struct mapping *first = profile->mappings.items;
	vec_for_each (mapping, &profile->mappings) {
		if (could_be_program(profile_text(profile, mapping->file))) {
			struct mapping program = *mapping;
			*mapping = *first;
			*first = program;
			break;
		}
	}
	// A program may move the start of its code to huge pages, which hides the file's name.
	if (profile->mappings.len > 1 && first->limit == first[1].start &&
	    span_starts_with(profile_text(profile, first->file), "/anon_hugepage"))
		memmove(first, first + 1, --profile->mappings.len * sizeof(*first));
	if (profile->mappings.len && first->start - first->offset == USUAL_PROGRAM_START) {
		first->start = USUAL_PROGRAM_START;
		first->offset = 0;
	}
}

static uint32_t find_mapping(struct profile *profile, uint64_t address)
{
	vec_for_each (mapping, &profile->mappings)
		if (address >= mapping->start && address < mapping->limit)
			return (uint32_t)(mapping - profile->mappings.items);

	// Some writers list only the later part of a file that is mapped in several.
	vec_for_each (mapping, &profile->mappings) {
		if (address >= mapping->start - mapping->offset && address < mapping->start) {
			mapping->start -= mapping->offset;
			mapping->offset = 0;
			return (uint32_t)(mapping - profile->mappings.items);
		}
	}
	return NO_INDEX;
}

static void assign_mappings(struct profile *profile)
{
	uint32_t catch_all = NO_INDEX;
	vec_for_each (location, &profile->locations) {
		if (!location->address)
			continue;
		location->mapping = find_mapping(profile, location->address);
		if (location->mapping != NO_INDEX)
			continue;
		if (catch_all == NO_INDEX)
			catch_all =
				profile_add_mapping(profile, (struct mapping){.limit = UINT64_MAX});
		location->mapping = catch_all;
	}
}

void memory_map_read(struct span text, struct profile *profile)
{
	read_ranges(text, profile);
	join_split_ranges(profile);
	put_program_first(profile);
	assign_mappings(profile);
	for (size_t i = 0; i < profile->mappings.len; i++)
		profile->mappings.items[i].id = i + 1;
}

void memory_map_read_section(struct lines *lines, struct profile *profile)
{
	while (!memory_map_is_heading(lines->line) && lines_next(lines))
		continue;
	memory_map_read(lines->rest, profile);
}
