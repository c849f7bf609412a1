// The stacks that pytest-timeout prints between two banners. The leaf comes last:
//
//	~~~~~~~~~~~~~~~~~ Stack of MainThread (140675261720256) ~~~~~~~~~~~~~~~~~
//	  File "/src/shop/test_till.py", line 7, in test_pay
//	    till.pay()
#include "format/dump/python/python_frames.h"
#include "format/dump/readers.h"

// Python sums up a recursion in one line. Beyond this depth it is not spelled out again.
enum { MOST_FRAMES = 10000 };

static bool is_tilde(char c)
{
	return c == '~';
}

static bool parse_thread(struct span line, struct span *name_out)
{
	token_take_while(&line, is_tilde);
	if (!token_take(&line, "Stack of "))
		return false;
	size_t bracket = span_find_last_char(line, '(');
	*name_out = span_trim(span_head(line, bracket));
	line = span_skip(line, bracket);
	return span_strip_prefix(&line, "(") && token_take_digits(&line).len &&
	       span_starts_with(line, ")");
}

static bool is_heading(struct span line)
{
	return parse_thread(line, &(struct span){0});
}

static void close_thread(struct dump *dump)
{
	dump_reverse_frames(dump, 0, dump->stack.len);
	if (dump->is_open && !dump->stack.len) {
		dump->frameless++;
		dump_discard(dump);
	}
	dump_close(dump);
}

// Any other line is taken for source, of which a frame may have several.
static void read_frame(struct dump *dump, struct span line)
{
	struct span file, name;
	int64_t number;
	if (!span_strip_prefix(&line, "File \""))
		return;
	if (!span_cut(line, "\", line ", &file, &line) ||
	    !span_to_i64(token_take_digits(&line), &number) ||
	    !span_cut(line, ", in ", &(struct span){0}, &name))
		dump_broken_frame(dump);
	else
		python_frames_add(dump, name, file, number);
}

static void repeat_last_frame(struct dump *dump, struct span times_text)
{
	uint64_t times = 0;
	span_take_u64(&times_text, 10, &times);
	for (; times && dump->stack.len && dump->stack.len < MOST_FRAMES; times--)
		vec_push(&dump->stack, vec_last(&dump->stack));
}

static bool ends_stack(struct span line)
{
	return line_is_fence(line) || span_starts_with(line, "+++") ||
	       span_starts_with(line, "Traceback (most recent");
}

static struct error *read_stacks(struct span text, struct profile *profile, struct diag *diag)
{
	CLEANUP(dump_deinit) struct dump dump = dump_start(text, profile, "thread");
	bool banner_is_due = false;
	while (lines_next(&dump.lines)) {
		struct span line = span_trim(dump.lines.line), name;
		if (parse_thread(line, &name)) {
			close_thread(&dump);
			dump_open(&dump, name);
		} else if (ends_stack(line)) {
			if (span_contains(line, "+ Timeout +"))
				banner_is_due = !banner_is_due && !dump.is_open;
			close_thread(&dump);
		} else if (span_strip_prefix(&line, "[Previous line repeated ")) {
			repeat_last_frame(&dump, line);
		} else if (dump.is_open) {
			read_frame(&dump, line);
		}
	}
	// A cut takes the leaf, without which the stack would blame a caller.
	if (banner_is_due && dump.is_open && profile->samples.len)
		dump_cut_off(&dump);
	dump.skipped.is_cut_off |= banner_is_due && dump.is_open;
	close_thread(&dump);
	return dump_finish(&dump, diag);
}

const struct reader pytest_timeout_reader = {
	.name = "pytest-timeout output",
	.read = read_stacks,
	.heading = {{"Stack of "}, is_heading},
};
