#include "format/dump/java_frames.h"

void java_frames_open_thread(struct dump *dump, struct span name)
{
	dump_open(dump, name.len ? name : SPAN("(unnamed)"));
}

// Only the name is sure to be there.
bool java_frames_add(struct dump *dump, struct span call)
{
	struct span name, place, remark;
	if (!span_cut(call, "(", &name, &place) || !span_cut(place, ")", &place, &remark) ||
	    !name.len)
		return false;
	place = span_skip(place, span_find_last_char(place, '/') + 1);
	int64_t number = 0;
	token_strip_line_number(&place, &number);
	dump_frame(dump, name, span_contains(place, ".") ? place : SPAN(""), number);
	return true;
}

void java_frames_read(struct dump *dump, struct span call)
{
	// Prose has blanks, but so may a method of Kotlin or Groovy.
	bool has_blank = span_contains(span_head(call, span_find_char(call, '(')), " ");
	bool may_be_frame =
		!has_blank || span_contains(call, ".kt:") || span_contains(call, ".groovy:");
	if (may_be_frame && java_frames_add(dump, call))
		return;
	if (dump->is_open && !has_blank)
		dump_broken_frame(dump);
	else
		dump_foreign_line(dump);
}

bool java_frames_is_stump(const struct dump *dump, struct span line)
{
	if (!dump->is_open || !lines_at_open_end(&dump->lines))
		return false;
	return span_is(line, "a") || span_is(line, "at") ||
	       (span_starts_with(line, "-") && !span_ends_with(line, ")") &&
		!span_contains(line, "@"));
}

enum last_stack java_frames_judge_root(struct span name, UNUSED struct span file)
{
	struct span method = span_skip(name, span_find_last_char(name, '.') + 1);
	return token_is_among(method, "run enter main <clinit> premain agentmain shutdown")
		       ? LAST_STACK_UNKNOWN
		       : LAST_STACK_CUT;
}
