#include "format/legacy/sample_lines.h"

#include "format/legacy/memory_map.h"
#include "format/legacy/values.h"

bool sample_lines_next(struct lines *lines)
{
	while (lines_next(lines)) {
		lines->line = span_trim(lines->line);
		if (lines->line.len && lines->line.data[0] != '#')
			return true;
	}
	return false;
}

bool sample_lines_take_attribute(struct lines *lines, struct span *name_out, struct span *value_out)
{
	struct lines ahead = *lines;
	if (!sample_lines_next(&ahead) || span_starts_with(ahead.line, "---") ||
	    !span_cut(ahead.line, "=", name_out, value_out))
		return false;
	*name_out = span_trim(*name_out);
	*value_out = span_trim(*value_out);
	*lines = ahead;
	return true;
}

struct error *sample_lines_parse_pair(struct span numbers, int64_t *first_out, int64_t *second_out)
{
	struct span first = token_take_digits(&numbers), second = token_take_digits(&numbers);
	if (!second.len || span_trim(numbers).len)
		return error_new("expected two numbers before the @");
	TRY(value_parse(first, first_out));
	return value_parse(second, second_out);
}

static struct error *read_sample(struct span line, sample_parser *parse, const void *context,
				 struct address_stacks *stacks)
{
	struct span numbers, addresses;
	if (!span_cut(line, "@", &numbers, &addresses))
		return error_new("expected a sample: numbers, an @, and addresses");
	struct sample_numbers sample = {0};
	TRY(parse(context, numbers, &sample));
	TRY(address_stacks_push_list(stacks, addresses));
	uint32_t labels =
		sample.has_object_size ? address_stacks_size_label(stacks, sample.object_size) : 0;
	address_stacks_add_sample(stacks, labels, sample.values);
	return NULL;
}

struct error *sample_lines_read(struct lines *lines, sample_parser *parse, const void *context,
				struct profile *profile)
{
	CLEANUP(address_stacks_deinit) struct address_stacks stacks = {profile, RETURNS_ALL};
	while (sample_lines_next(lines) && !span_starts_with(lines->line, "---") &&
	       !memory_map_is_heading(lines->line))
		TRY(lines_blame(lines, read_sample(lines->line, parse, context, &stacks)));
	memory_map_read_section(lines, profile);
	return NULL;
}
