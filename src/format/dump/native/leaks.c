// LeakSanitizer's report, alone or from AddressSanitizer, as a profile of the heap that is left:
//
//	Direct leak of 200 byte(s) in 5 object(s) allocated from:
//	    #0 0x7f43a9cb89cf in malloc (/srv/shop+0xb89cf) (BuildId: 5f3c)
//	    #1 0x561df6af0196 in new_cart /srv/shop.c:3:10
#include "format/dump/native/native_frames.h"
#include "format/dump/readers.h"

enum { OBJECTS, BYTES, VALUES };

struct leak {
	struct span kind;
	int64_t values[VALUES];
};

static bool parse_leak(struct span line, struct leak *leak_out)
{
	leak_out->kind = span_starts_with(line, "Direct") ? SPAN("direct") : SPAN("indirect");
	return (span_strip_prefix(&line, "Direct leak of ") ||
		span_strip_prefix(&line, "Indirect leak of ")) &&
	       span_to_i64(token_take_digits(&line), &leak_out->values[BYTES]) &&
	       token_take(&line, "byte(s) in") &&
	       span_to_i64(token_take_digits(&line), &leak_out->values[OBJECTS]) &&
	       leak_out->values[OBJECTS] && token_take(&line, "object(s)");
}

static bool is_heading(struct span line)
{
	return parse_leak(line, &(struct leak){0});
}

static bool parse_frame(struct span line, struct native_frame *frame_out)
{
	*frame_out = (struct native_frame){0};
	if (!native_frames_take_number(&line, &frame_out->number) ||
	    !token_take_address(&line, &(uint64_t){0}))
		return false;
	line = span_trim_right(span_head(line, span_find(line, SPAN("(BuildId: "))));
	bool has_name = token_take(&line, "in ");
	size_t bracket = span_find_last_char(line, '('), blank = span_find_last_char(line, ' ');
	struct span binary = span_skip(line, bracket), last = span_skip(line, blank);
	if (span_is(binary, "(<unknown module>)")) {
		line.len = bracket;
	} else if (span_ends_with(binary, ")") && span_contains(binary, "+0x")) {
		frame_out->library =
			span_skip(span_head(binary, span_find_last_char(binary, '+')), 1);
		line.len = bracket;
	} else if (span_contains(line, " /")) { // The path may hold blanks.
		span_cut(line, " /", &line, &last);
		frame_out->file = (struct span){last.data - 1, last.len + 1};
	} else if (blank != NOT_FOUND && !span_ends_with(last, ")") && !span_is(last, " const")) {
		frame_out->file = span_trim(last);
		line.len = blank;
	}
	native_frames_parse_place(frame_out->file, frame_out);
	frame_out->name = has_name ? span_trim(line) : SPAN("");
	return true;
}

static struct error *close_leak(struct dump *dump, const struct leak *leak)
{
	// Its bytes are known, even if the text ends before its frames.
	if (dump->is_open && !dump->stack.len)
		dump_mark_incomplete(dump);
	return dump_close_with(dump, leak->values);
}

static struct error *read_leaks(struct span text, struct profile *profile, struct diag *diag)
{
	profile_add_sample_type(profile, "inuse_objects", "count");
	profile_add_sample_type(profile, "inuse_space", "bytes");
	CLEANUP(dump_deinit) struct dump dump = {text, .lines = {text}, .builder = {profile}};
	struct leak leak = {0}, next;
	bool summary_is_due = false;
	while (lines_next(&dump.lines)) {
		struct span line = span_trim(dump.lines.line);
		struct native_frame frame;
		if (parse_leak(line, &next)) {
			TRY(close_leak(&dump, &leak));
			leak = next;
			dump_open(&dump, SPAN(""));
			dump_label(&dump, "leak", leak.kind);
		} else if (parse_frame(line, &frame)) {
			if (frame.number < dump.stack.len) // Of another report.
				TRY(close_leak(&dump, &leak));
			if (!summary_is_due || !lines_at_open_end(&dump.lines))
				native_frames_add(&dump, frame);
		} else if (span_contains(line, "Sanitizer: ")) {
			TRY(close_leak(&dump, &leak));
			summary_is_due = span_contains(line, "detected memory leaks");
		} else if (line.len) {
			dump_foreign_line(&dump);
		} else if (dump.stack.len) {
			TRY(close_leak(&dump, &leak));
		}
	}
	dump.skipped.is_cut_off = summary_is_due;
	if (summary_is_due)
		dump_mark_incomplete(&dump);
	TRY(close_leak(&dump, &leak));
	native_frames_mark_printed(profile);
	return dump_finish(&dump, diag);
}

const struct reader leaks_reader = {
	.name = "a leak report",
	.read = read_leaks,
	.heading = {{"irect leak of "}, is_heading},
};
