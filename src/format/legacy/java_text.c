// The heap and contention profiles of Google's Java agent:
//
//	--- heapz 1 ---
//	format = java
//	resolution = bytes
//	AMOUNT COUNT @ 0x01 0x02
//
//	0x01 com.example.Main.run (Main.java:12)
#include "format/legacy/drop_lists.h"
#include "format/legacy/java_names.h"
#include "format/legacy/legacy.h"
#include "format/legacy/sample_lines.h"
#include "format/legacy/values.h"
#include "model/labels.h"

enum { HEAP_SAMPLING_RATE = 512 * 1024 };

static bool next_filled_line(struct lines *lines)
{
	while (lines_next(lines)) {
		lines->line = span_trim(lines->line);
		if (lines->line.len && lines->line.data[0] != '#')
			return true;
	}
	return false;
}

static bool take_attribute(struct lines *lines, struct span *name_out, struct span *value_out)
{
	struct lines ahead = *lines;
	if (!next_filled_line(&ahead) || span_starts_with(ahead.line, "---") ||
	    !span_cut(ahead.line, "=", name_out, value_out))
		return false;
	*name_out = span_trim(*name_out);
	*value_out = span_trim(*value_out);
	*lines = ahead;
	return true;
}

static bool is_heading(struct span line)
{
	return span_is(line, "--- heapz 1 ---") || span_is(line, "--- contentionz 1 ---");
}

static bool find_header(struct lines *lines, bool *is_heap_out)
{
	bool found = lines_seek(lines, is_heading);
	*is_heap_out = span_contains(lines->line, "heapz");
	return found;
}

static struct error *set_attribute(struct profile *profile, bool is_heap, struct span name,
				   struct span value)
{
	if (span_is(name, "format"))
		return span_is(value, "java") ? NULL : error_new("the format is not \"java\"");
	if (span_is(name, "resolution")) {
		profile->sample_types.items[1].unit = profile_intern(profile, value);
		return NULL;
	}
	if (!is_heap && span_is(name, "sampling period")) {
		profile->period_type = profile_value_type(profile, "contentions", "count");
		return value_parse(value, &profile->period);
	}
	if (!is_heap && span_is(name, "ms since reset")) {
		TRY(value_parse(value, &profile->duration_nanos));
		return value_multiply(&profile->duration_nanos, 1000000);
	}
	return error_new("unknown attribute");
}

static struct error *read_sample(struct span line, bool is_heap, struct address_stacks *stacks)
{
	struct span numbers, addresses;
	span_cut(line, "@", &numbers, &addresses);
	int64_t values[2], *count = &values[0], *amount = &values[1];
	TRY(sample_lines_parse_pair(numbers, amount, count));
	TRY(address_stacks_push_list(stacks, addresses));

	uint32_t labels = 0;
	if (is_heap) {
		if (*count == 0)
			return error_new("the sample has no objects");
		struct label size = address_stacks_size_label(stacks, *amount / *count);
		labels = labels_intern(stacks->profile, &size, 1);
		TRY(value_unsample_heap(count, amount, HEAP_SAMPLING_RATE));
	} else if (stacks->profile->period) {
		TRY(value_multiply(count, stacks->profile->period));
		TRY(value_multiply(amount, stacks->profile->period));
	}
	address_stacks_add_sample(stacks, labels, values);
	return NULL;
}

static bool recognizes_java_text(struct span input)
{
	struct lines lines = {input};
	bool is_heap;
	if (!find_header(&lines, &is_heap))
		return false;
	// C++ contention profiles have the same first line, but neither of these.
	for (struct span name, value; take_attribute(&lines, &name, &value);)
		if (span_is(name, "format") || span_is(name, "resolution"))
			return true;
	return is_heap;
}

static struct error *read_java_text(struct span input, struct profile *profile,
				    UNUSED struct diag *diag)
{
	struct lines lines = {input};
	bool is_heap;
	find_header(&lines, &is_heap);
	profile_add_sample_type(profile, is_heap ? "inuse_objects" : "contentions", "count");
	profile_add_sample_type(profile, is_heap ? "inuse_space" : "delay", "");
	drop_list_apply(profile, is_heap ? DROP_ALLOCATORS : DROP_UNLOCKING);
	for (struct span name, value; take_attribute(&lines, &name, &value);)
		TRY(lines_blame(&lines, set_attribute(profile, is_heap, name, value)));
	if (!profile->sample_types.items[1].unit)
		return lines_blame(&lines, error_new("the header gives no resolution"));

	CLEANUP(address_stacks_deinit) struct address_stacks stacks = {profile, RETURNS_NONE};
	struct span names = lines.rest;
	while (next_filled_line(&lines) && span_contains(lines.line, "@") &&
	       !span_starts_with(lines.line, "0x")) {
		TRY(lines_blame(&lines, read_sample(lines.line, is_heap, &stacks)));
		names = lines.rest;
	}
	if (lines.line.len && !span_starts_with(lines.line, "0x") &&
	    !span_starts_with(lines.line, "---"))
		return lines_blame(&lines, error_new("expected a sample or the name of a frame"));
	java_names_read(names, &stacks);
	return NULL;
}

const struct reader java_text_reader = {
	.name = "a Java profile",
	.recognizes = recognizes_java_text,
	.read = read_java_text,
	.heading = {{"z 1 ---"}, is_heading},
};
