// The maps of bpftrace that have stacks among their keys, here @cpu[kstack, ustack, comm]:
//
//	@cpu[
//	    schedule+85
//	    entry_SYSCALL_64_after_hwframe+68
//	,
//	    read+14
//	    main+40
//	, shop]: 3
#include "format/counted/counted.h"
#include "format/dump/kernel/kernel_entries.h"

enum { MOST_MAPS = 64 };

// Maps count different things, so each is a sample type.
struct maps {
	struct span names[MOST_MAPS];
	size_t count;
};

struct entry {
	size_t map;
	size_t first_depth; // Of the first stack, once a second has begun.
	bool starts_with_kernel, has_kernel;
};

static bool is_name_char(char c)
{
	return char_is_alphanumeric(c) || c == '_';
}

static bool take_map(struct span *line, struct span *name_out)
{
	if (!span_strip_prefix(line, "@"))
		return false;
	*name_out = token_take_while(line, is_name_char);
	return span_strip_prefix(line, "[");
}

static bool is_heading(struct span line)
{
	return take_map(&line, &(struct span){0}) && (!line.len || span_ends_with(line, ","));
}

static bool has_value(struct span text)
{
	return span_contains(text, "]:");
}

static size_t find_map(const struct maps *maps, struct span name)
{
	size_t i = 0;
	while (i < maps->count && !span_equal(maps->names[i], name))
		i++;
	return i;
}

static struct error *list_maps(struct span text, struct profile *profile, struct maps *maps)
{
	for (struct lines lines = {text}; lines_seek(&lines, is_heading);) {
		struct span name = {0};
		take_map(&lines.line, &name);
		if (find_map(maps, name) < maps->count)
			continue;
		if (maps->count == MOST_MAPS)
			return error_new("more than %d maps have stacks", MOST_MAPS);
		maps->names[maps->count++] = name;
		AUTO_FREE char *type = span_to_string(name.len ? name : SPAN("samples"));
		profile_add_sample_type(profile, type, "count");
		if (maps->count == 1)
			profile->default_sample_type = profile_intern(profile, span_of(type));
	}
	return NULL;
}

// "NAME+OFFSET", which ustack(perf) puts between an address and "(LIBRARY)".
static void read_frame(struct dump *dump, struct entry *entry, struct span line)
{
	struct span rest = line, library = SPAN("");
	size_t digits = token_take_while(&rest, char_is_hex).len;
	if (digits >= 4 && token_take_space(&rest)) {
		line = rest;
		size_t bracket = MIN(span_find(line, SPAN(" (/")), span_find(line, SPAN(" ([")));
		if (bracket != NOT_FOUND && span_strip_suffix(&line, ")")) {
			library = span_skip(line, bracket + 2);
			line.len = bracket;
		}
	}
	if (span_starts_with(library, "["))
		library = SPAN("");
	// Later versions add the source of a frame: NAME+OFFSET@FILE:LINE.
	line = span_head(line, span_find_char(line, '@'));
	counted_add_frame(dump, line, library);
	// Page faults and interrupts from user space have entries of their own.
	if (kernel_entries_include(line) || span_starts_with(line, "asm_exc_") ||
	    span_starts_with(line, "asm_sysvec_") || span_starts_with(line, "do_syscall_") ||
	    span_starts_with(line, "0xffff")) {
		entry->has_kernel = true;
		entry->starts_with_kernel |= !entry->first_depth;
	}
}

static void read_keys(struct dump *dump, struct span keys)
{
	for (struct span key; span_next_field(&keys, ',', &key);)
		dump_label(dump, "key", span_trim(key));
}

// The line is "KEYS]: VALUE".
static struct error *close_entry(struct dump *dump, struct entry entry, struct span line,
				 int64_t *last_values)
{
	size_t bracket = span_find_last_char(line, ']');
	struct span value = span_skip(line, bracket + 2);
	int64_t values[MOST_MAPS] = {0};
	if (!span_to_i64(span_trim(value), &values[entry.map]) ||
	    counted_is_cut(dump, values[entry.map], last_values[entry.map])) {
		dump_broken_frame(dump); // Or a histogram, which has no one number.
		dump_discard(dump);
		return NULL;
	}
	last_values[entry.map] = values[entry.map];
	read_keys(dump, span_head(line, bracket));
	if (entry.has_kernel && !entry.starts_with_kernel)
		counted_put_kernel_first(dump, entry.first_depth);
	return counted_close(dump, values);
}

static struct error *read_bpftrace(struct span text, struct profile *profile, struct diag *diag)
{
	struct maps maps = {0};
	TRY(list_maps(text, profile, &maps));
	CLEANUP(dump_deinit) struct dump dump = {text, .lines = {text}, .builder = {profile}};
	struct entry entry = {0};
	int64_t last_values[MOST_MAPS] = {0};
	while (lines_next(&dump.lines)) {
		struct span line = span_trim(dump.lines.line), rest = line, name;
		bool has_keys = span_starts_with(line, ",") || span_starts_with(line, "]");
		if (take_map(&rest, &name)) {
			dump.skipped.is_cut_off |= dump.is_open;
			dump_discard(&dump);
			entry = (struct entry){find_map(&maps, name)};
			if (entry.map < maps.count)
				dump_open(&dump, SPAN(""));
			line = rest;
			has_keys = true;
		}
		if (!dump.is_open || !line.len)
			continue;
		if (has_keys && span_contains(line, "]:")) {
			TRY(close_entry(&dump, entry, line, last_values));
		} else if (has_keys) {
			read_keys(&dump, line);
			entry.first_depth = entry.first_depth ? entry.first_depth : dump.stack.len;
		} else if (span_contains(line, "+") || !span_contains(line, " ") ||
			   span_contains(line, " 0x")) {
			read_frame(&dump, &entry, line);
		} else {
			dump_foreign_line(&dump);
		}
	}
	return counted_finish(&dump, diag);
}

const struct reader bpftrace_reader = {
	.name = "bpftrace output",
	.recognizes = has_value,
	.read = read_bpftrace,
	.heading = {{"@"}, is_heading},
};
