#include "format/legacy/sample_lines.h"

#include <inttypes.h>

#include "format/legacy/memory_map.h"
#include "format/legacy/values.h"
#include "format/text/go_labels.h"
#include "format/text/skipped_lines.h"
#include "model/builder.h"

struct error *sample_lines_parse_pair(struct span numbers, int64_t *first_out, int64_t *second_out)
{
	struct span first = token_take_digits(&numbers), second = token_take_digits(&numbers);
	if (!second.len || span_trim(numbers).len)
		return error_new("expected two numbers before the @");
	TRY(value_parse(first, first_out));
	return value_parse(second, second_out);
}

struct body {
	struct lines *lines;
	const struct sample_format *format;
	struct address_stacks stacks;
	struct builder builder; // Of the locations that have names.
	struct skipped_lines skipped;

	// The sample being read.
	bool is_open;
	struct sample_numbers numbers;
	struct span addresses;
	size_t line_number;
	label_vec labels;
};

static void body_deinit(struct body *body)
{
	address_stacks_deinit(&body->stacks);
	builder_deinit(&body->builder);
	vec_deinit(&body->labels);
}

static void forget_sample(struct body *body)
{
	body->is_open = false;
	body->stacks.stack.len = body->labels.len = 0;
}

static void cut_off(struct body *body)
{
	body->skipped.is_cut_off = true;
	forget_sample(body);
}

static struct error *close_sample(struct body *body)
{
	if (!body->is_open)
		return NULL;
	if (!body->stacks.stack.len)
		TRY(lines_blame(&(struct lines){.number = body->line_number},
				address_stacks_push_list(&body->stacks, body->addresses)));
	if (body->numbers.has_object_size)
		vec_push(&body->labels,
			 address_stacks_size_label(&body->stacks, body->numbers.object_size));
	uint32_t labels = labels_intern(body->stacks.profile, body->labels.items, body->labels.len);
	address_stacks_add_sample(&body->stacks, labels, body->numbers.values);
	forget_sample(body);
	return NULL;
}

static bool has_names(const struct body *body)
{
	return body->stacks.profile->functions.len > 0;
}

// From its first line on, Go prints one for each address but that of runtime.goexit, the last.
static bool lacks_named_frames(const struct body *body)
{
	const index_vec *stack = &body->stacks.stack;
	const struct location *locations = body->stacks.profile->locations.items;
	size_t matched = 0, unnamed = 0;
	uint64_t address;
	for (struct span rest = body->addresses; token_take_address(&rest, &address) && address;) {
		// A return address lies one byte after the call.
		if (matched == stack->len)
			unnamed++;
		else if (address - locations[stack->items[matched]].address <= 1)
			matched++;
	}
	return unnamed > 1;
}

// At the end of the text or of its code block.
static struct error *close_last_sample(struct body *body)
{
	if (body->is_open && has_names(body) && lacks_named_frames(body))
		cut_off(body);
	return close_sample(body);
}

static struct error *open_sample(struct body *body, struct span numbers, struct span addresses)
{
	TRY(close_sample(body));
	skipped_lines_stack_goes_on(&body->skipped);
	if (has_names(body) && lines_at_open_end(body->lines)) {
		cut_off(body);
		return NULL;
	}
	body->is_open = true;
	body->numbers = (struct sample_numbers){0};
	body->addresses = addresses;
	body->line_number = body->lines->number;
	return lines_blame(body->lines,
			   body->format->parse(body->format->context, numbers, &body->numbers));
}

// "NAME+OFFSET FILE:LINE", or nothing for an address that Go could not name.
static bool push_named_frame(struct body *body, uint64_t address, struct span text)
{
	struct profile *profile = body->stacks.profile;
	struct location location = {.address = address, .mapping = NO_INDEX};
	struct line line = {0};
	struct span name, file;
	if (text.len) {
		if (!span_cut(text, "+0x", &name, &file) ||
		    !token_take_while(&file, char_is_hex).len ||
		    !token_strip_line_number(&file, &line.number))
			return false;
		struct function function = {.name = profile_intern(profile, span_trim(name)),
					    .file = profile_intern(profile, span_trim(file))};
		function.system_name = function.name;
		line.function = builder_function(&body->builder, function);
	} else if (address && lines_at_last(body->lines)) {
		return false;
	}
	vec_push(&body->stacks.stack,
		 builder_location(&body->builder, location, &line, text.len > 0));
	return true;
}

static void read_comment(struct body *body, struct span comment)
{
	uint64_t address;
	if (token_take_address(&comment, &address)) {
		if (body->is_open && push_named_frame(body, address, comment))
			skipped_lines_stack_goes_on(&body->skipped);
		else if (lines_at_last(body->lines))
			cut_off(body);
		else
			skipped_lines_skip(&body->skipped, body->lines->line);
	} else if (body->is_open && lines_at_open_end(body->lines) && has_names(body)) {
		cut_off(body);
	} else if (body->is_open && token_take(&comment, "labels:")) {
		go_labels_parse(comment, body->stacks.profile, &body->labels);
	}
}

static bool is_among_numbers(char c)
{
	return char_is_digit(c) || c == ' ' || c == '\t' || c == ':' || c == '[' || c == ']' ||
	       c == '-';
}

static struct error *read_line(struct body *body, struct span line)
{
	struct span rest = line, numbers = token_take_while(&rest, is_among_numbers);
	bool is_start_of_sample =
		(!rest.len || span_is(rest, "@ 0")) && line.len && char_is_digit(line.data[0]);
	if (numbers.len && span_strip_prefix(&rest, "@") &&
	    (!rest.len || span_starts_with(span_trim_left(rest), "0x")))
		return open_sample(body, numbers, rest);
	if (span_strip_prefix(&line, "#")) {
		read_comment(body, line);
	} else if (line_is_fence(line)) {
		return close_last_sample(body);
	} else if (!line.len) {
		return body->stacks.stack.len ? close_sample(body) : NULL;
	} else if (is_start_of_sample && lines_at_open_end(body->lines) &&
		   !body->skipped.doubtful.count) {
		TRY(close_sample(body));
		cut_off(body);
	} else if ((is_start_of_sample && span_contains(line, "[")) ||
		   span_contains(line, "@ 0x")) {
		TRY(close_sample(body));
		skipped_lines_skip(&body->skipped, line);
	} else {
		skipped_lines_doubt(&body->skipped, line);
	}
	return NULL;
}

static struct error *read_samples(struct body *body, struct diag *diag)
{
	const struct sample_format *format = body->format;
	while (lines_next(body->lines)) {
		struct span line = span_trim(body->lines->line);
		bool is_data = line.len && (line.data[0] == '#' || char_is_digit(line.data[0]));
		if (!is_data && format->is_heading(line)) {
			TRY(close_sample(body));
			skipped_lines_stack_ends(&body->skipped);
			if (format->goes_on && format->goes_on(format->context, line))
				continue;
			diag_warn(diag, "line %zu starts another profile, which is left out",
				  body->lines->number);
			break;
		}
		if (!is_data && (memory_map_is_heading(line) ||
				 (span_starts_with(line, "---") && !has_names(body))))
			break;
		TRY(read_line(body, line));
	}
	// Only a sample that the text ends in can have been cut.
	return body->lines->line.len ? close_sample(body) : close_last_sample(body);
}

struct error *sample_lines_read(struct lines *lines, const struct sample_format *format,
				struct profile *profile, struct diag *diag)
{
	CLEANUP(body_deinit)
	struct body body = {lines, format, .stacks = {profile, RETURNS_ALL}, .builder = {profile}};
	TRY(read_samples(&body, diag));
	skipped_lines_report(&body.skipped, diag);
	if (format->missing && *format->missing > 0 && !body.skipped.is_cut_off)
		diag_warn(diag,
			  "the profile is incomplete: its samples count %" PRId64
			  " less than its first line",
			  *format->missing);

	memory_map_read_section(lines, profile);
	if (has_names(&body)) {
		// Go has left out the allocator's frames already, and no symbols need to be sought.
		profile->drop_frames = profile->keep_frames = 0;
		vec_for_each (mapping, &profile->mappings)
			mapping->has_functions = mapping->has_filenames =
				mapping->has_line_numbers = true;
	}
	return NULL;
}
