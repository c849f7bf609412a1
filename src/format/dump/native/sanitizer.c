// A frame has no arguments, and ends in its source or its binary:
//
//	#0 0x5620052b11bb in take shop.c:12
//	#1 0x7fe0cf645249  (/lib/libc.so.6+0x27249)
#include "format/dump/native/sanitizer.h"

#include "format/dump/native/native_frames.h"
#include "format/dump/readers.h"

bool sanitizer_is_frame(struct span line)
{
	struct native_frame frame;
	if (!native_frames_take_number(&line, &frame.number))
		return false;
	size_t blank = span_find_last_char(line, ' ');
	if (blank == NOT_FOUND || span_contains(line, " at ") || span_contains(line, " from "))
		return false;
	struct span before = span_head(line, blank), last = span_skip(line, blank + 1);
	if (span_ends_with(last, ")"))
		return span_ends_with(before, "(BuildId:") ||
		       span_ends_with(line, "(<unknown module>)") ||
		       (span_starts_with(last, "(") && span_contains(last, "+0x") &&
			!span_contains(last, "="));
	if (!token_take_address(&before, &(uint64_t){0}) || !token_take(&before, "in "))
		return false;
	return span_starts_with(last, "/") || span_ends_with(last, ":?") ||
	       native_frames_parse_place(last, &frame);
}

static struct error *refuse(UNUSED struct span text, UNUSED struct profile *profile,
			    UNUSED struct diag *diag)
{
	return error_new("its stacks are neither threads nor samples, so stacktop does not count "
			 "them; for all threads, use gdb or eu-stack");
}

// A row of the table, so that a report is found in a log, and is named beside another dump.
const struct reader sanitizer_reader = {
	.name = "a sanitizer's report",
	.read = refuse,
	.heading = {{"#0 "}, sanitizer_is_frame},
};
