#include "format/legacy/java_names.h"

#include "base/path.h"
#include "format/legacy/memory_map.h"
#include "model/builder.h"

struct frame {
	struct span name, file;
	int64_t line;
};

// What the table says of one location.
struct naming {
	str_id name, file;
	int64_t line;
};

// "NAME (FILE:LINE)", "NAME (LIBRARY)", or a state of the virtual machine such as "GC".
static struct frame parse_frame(struct span text)
{
	size_t open = span_ends_with(text, ")") ? text.len - 1 : 0;
	while (open > 0 && !(text.data[open] == '(' && char_is_space(text.data[open - 1])))
		open--;
	if (open == 0)
		return (struct frame){span_contains(text, "generated stub/JIT") ? SPAN("STUB")
										: text};

	struct span name = span_head(text, open - 1);
	struct span place = span_skip(span_head(text, text.len - 1), open + 1);
	size_t colon = span_find_last_char(place, ':');
	int64_t line;
	if (colon != NOT_FOUND && colon > 0 && span_to_i64(span_skip(place, colon + 1), &line))
		return (struct frame){name, span_head(place, colon), MAX(line, 0)};
	return (struct frame){name, path_base(place)};
}

static void read_namings(struct span table, struct address_stacks *stacks, struct naming *namings)
{
	// pprof: a name keeps the file of its first mention.
	CLEANUP(number_map_deinit) struct number_map file_by_name = {0};
	for (struct span line; span_next_line(&table, &line);) {
		uint64_t key;
		line = span_trim(line);
		if (!span_strip_prefix(&line, "0x") || !span_take_u64(&line, 16, &key) ||
		    !token_take_space(&line))
			continue;
		uint32_t location = number_map_get(&stacks->location_by_address, key);
		if (location == NO_INDEX)
			continue;
		struct frame frame = parse_frame(line);
		str_id name = profile_intern(stacks->profile, frame.name);
		str_id file = profile_intern(stacks->profile, frame.file);
		namings[location] = (struct naming){
			name, number_map_intern(&file_by_name, name, file), frame.line};
	}
}

void java_names_read(struct span table, struct address_stacks *stacks)
{
	struct profile *profile = stacks->profile;
	AUTO_FREE struct naming *namings = NEW_ARRAY(struct naming, profile->locations.len);
	read_namings(table, stacks, namings);

	CLEANUP(builder_deinit) struct builder builder = {.profile = profile};
	for (uint32_t i = 0; i < profile->locations.len; i++) {
		struct naming naming = namings[i];
		if (!naming.name)
			continue;
		struct function function = {
			.name = naming.name, .system_name = naming.name, .file = naming.file};
		struct line line = {builder_function(&builder, function), naming.line};
		profile_set_lines(profile, i, &line, 1);
		profile->locations.items[i].address = 0;
	}
	// pprof: keys without a name get the nameless mapping before they are cleared.
	memory_map_read(SPAN(""), profile);
	vec_for_each (location, &profile->locations)
		location->address = 0;
}
