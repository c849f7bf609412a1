#include "format/dump/go/go_heading.h"

#include "format/text/lines.h"

static void parse_status(struct span status, struct go_heading *heading)
{
	heading->state = SPAN("");
	heading->labels = span_skip(status, span_find_char(status, '{'));
	heading->minutes = 0;
	if (heading->labels.len) {
		status = span_trim_right(span_head(status, status.len - heading->labels.len));
		if (span_strip_suffix(&status, "labels:") || span_strip_suffix(&status, "]"))
			status = span_trim_right(status);
	}
	span_next_field(&status, ',', &heading->state);
	for (struct span remark; span_next_field(&status, ',', &remark);) {
		uint64_t minutes;
		if (span_to_u64(token_take_digits(&remark), 10, &minutes) &&
		    token_take(&remark, "minute") && minutes <= UINT32_MAX)
			heading->minutes = (uint32_t)minutes;
	}
}

bool go_heading_parse(struct span line, struct go_heading *heading_out)
{
	if (!span_strip_prefix(&line, "goroutine ") || !token_take_digits(&line).len ||
	    !(span_strip_suffix(&line, "]:") || span_ends_with(line, "}:")))
		return false;
	if (token_take(&line, "gp="))
		line = span_skip(line, span_find_char(line, '['));
	if (!token_take(&line, "["))
		return false;
	parse_status(line, heading_out);
	return true;
}

struct span go_heading_creator(struct span creator)
{
	struct span name = creator;
	while (name.len && char_is_digit(name.data[name.len - 1]))
		name.len--;
	return span_strip_suffix(&name, " in goroutine ") ? name : creator;
}
