// Go's goroutine, threadcreate and custom profiles with debug=1:
//
//	goroutine profile: total 7
//	5 @ 0x43a1c5 0x44b0e1
#include "format/legacy/drop_lists.h"
#include "format/legacy/legacy.h"
#include "format/legacy/sample_lines.h"
#include "format/legacy/values.h"

static bool find_header(struct lines *lines, struct span *name_out)
{
	if (!sample_lines_next(lines))
		return false;
	struct span rest = lines->line;
	return span_next_word(&rest, name_out) && token_take(&rest, "profile: total") &&
	       token_take_digits(&rest).len && !rest.len;
}

static struct error *parse_sample(UNUSED const void *context, struct span numbers,
				  struct sample_numbers *sample_out)
{
	return value_parse(span_trim(numbers), &sample_out->values[0]);
}

static bool recognizes_count_text(struct span input)
{
	struct span name;
	return find_header(&(struct lines){input}, &name);
}

static struct error *read_count_text(struct span input, struct profile *profile,
				     UNUSED struct diag *diag)
{
	struct lines lines = {input};
	struct span name = {0};
	find_header(&lines, &name);
	profile->period = 1;
	profile->period_type = (struct value_type){profile_intern(profile, name),
						   profile_intern(profile, SPAN("count"))};
	vec_push(&profile->sample_types, profile->period_type);
	drop_list_apply(profile, DROP_SIGNAL_HANDLERS);
	return sample_lines_read(&lines, parse_sample, NULL, profile);
}

const struct reader count_text_reader = {"a Go count profile", recognizes_count_text,
					 read_count_text};
