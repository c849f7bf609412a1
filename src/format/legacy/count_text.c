// Go's goroutine, threadcreate and custom profiles with debug=1:
//
//	goroutine profile: total 7
//	5 @ 0x43a1c5 0x44b0e1
#include "format/legacy/drop_lists.h"
#include "format/legacy/legacy.h"
#include "format/legacy/sample_lines.h"
#include "format/legacy/values.h"

struct count {
	struct span name; // Of what is counted.
	int64_t missing;
};

// Custom profiles are named like "example.com/pool.conns".
static bool is_in_name(char c)
{
	return !char_is_space(c) && !strchr(":]>|=\"", c);
}

static bool parse_heading(struct span line, struct count *count_out)
{
	count_out->name = token_take_while(&line, is_in_name);
	return count_out->name.len && token_take(&line, "profile: total ") &&
	       span_to_i64(token_take_digits(&line), &count_out->missing) && !line.len;
}

static bool is_heading(struct span line)
{
	return parse_heading(line, &(struct count){0});
}

// Dumps of the same kind add up.
static bool goes_on(void *context, struct span heading)
{
	struct count *count = context, next = {0};
	parse_heading(heading, &next);
	return span_equal(count->name, next.name) &&
	       !__builtin_add_overflow(count->missing, next.missing, &count->missing);
}

static struct error *parse_sample(void *context, struct span numbers,
				  struct sample_numbers *sample_out)
{
	struct count *count = context;
	TRY(value_parse(span_trim(numbers), &sample_out->values[0]));
	if (sample_out->values[0] < 0)
		return error_new("the count is negative");
	count->missing -= MIN(count->missing, sample_out->values[0]);
	return NULL;
}

static struct error *read_count_text(struct span input, struct profile *profile, struct diag *diag)
{
	struct lines lines = {input};
	struct count count = {0};
	lines_seek(&lines, is_heading);
	parse_heading(lines.line, &count);
	profile->period = 1;
	profile->period_type = (struct value_type){profile_intern(profile, count.name),
						   profile_intern(profile, SPAN("count"))};
	vec_push(&profile->sample_types, profile->period_type);
	drop_list_apply(profile, DROP_SIGNAL_HANDLERS);
	struct sample_format format = {is_heading, parse_sample, goes_on, &count.missing, &count};
	return sample_lines_read(&lines, &format, profile, diag);
}

const struct reader count_text_reader = {
	.name = "a Go count profile",
	.read = read_count_text,
	.heading = {{" profile: total "}, is_heading},
};
