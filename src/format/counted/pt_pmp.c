// Percona's pt-pmp and the "poor man's profiler": gdb's threads, one line for each distinct stack.
//
//	     31 pthread_cond_wait,await_order(till.c:12),start_thread(libc.so.6),clone(libc.so.6)
#include "format/counted/counted.h"
#include "format/dump/native/native_frames.h"

static bool parse_stack(struct span line, int64_t *count_out, struct span *frames_out)
{
	if (!counted_parse_count(token_take_digits(&line), count_out) || !token_take_space(&line) ||
	    !line.len || char_is_digit(line.data[0]))
		return false;
	*frames_out = line;
	return !span_contains(line, " ");
}

// The arguments of a template may hold commas.
static bool next_frame(struct span *rest, struct native_frame *frame_out)
{
	if (!rest->len)
		return false;
	size_t len = 0;
	for (size_t depth = 0; len < rest->len && (depth || rest->data[len] != ','); len++) {
		struct span before = span_head(*rest, len);
		if (rest->data[len] == '<' && !span_ends_with(before, "operator") &&
		    !span_ends_with(before, "operator<"))
			depth++;
		else if (rest->data[len] == '>' && depth)
			depth--;
	}
	struct span name = span_head(*rest, len), place = name;
	*rest = span_skip(*rest, len + 1);
	*frame_out = (struct native_frame){0};
	size_t bracket = span_find_last_char(name, '(');
	if (bracket != NOT_FOUND && bracket + 2 < name.len && span_strip_suffix(&place, ")")) {
		place = span_skip(place, bracket + 1);
		if (!native_frames_parse_place(place, frame_out))
			frame_out->library = place;
		name.len = bracket;
	}
	if (span_strip_suffix(&name, "::??"))
		frame_out->library = name;
	else
		frame_out->name = name;
	return true;
}

// Other texts have a number before a list too, but not one that ends where threads start.
static bool is_heading(struct span line)
{
	struct span frames;
	struct native_frame root = {0};
	if (!parse_stack(line, &(int64_t){0}, &frames) || !span_contains(frames, ","))
		return false;
	while (next_frame(&frames, &root))
		continue;
	return span_is(root.name, "main") ||
	       native_frames_judge_root(root.name, root.file) == LAST_STACK_WHOLE;
}

// With --lines no stack has its root. Then all lines must be stacks, but for the date above them.
static bool recognizes(struct span text)
{
	enum { LINES_TO_TRY = 1000 };
	size_t deep = 0, others = 0;
	for (struct lines lines = {text}; lines.number < LINES_TO_TRY && lines_next(&lines);) {
		struct span line = span_trim(lines.line), frames;
		if (is_heading(line))
			return true;
		if (parse_stack(line, &(int64_t){0}, &frames))
			deep += span_contains(frames, ",");
		else
			others += line.len && lines.number > 1;
	}
	return deep > 1 && !others;
}

static struct error *read_pt_pmp(struct span text, struct profile *profile, struct diag *diag)
{
	CLEANUP(dump_deinit) struct dump dump = dump_start(text, profile, "thread");
	while (lines_next(&dump.lines)) {
		struct span line = span_trim(dump.lines.line), frames;
		int64_t count;
		if (!parse_stack(line, &count, &frames)) {
			if (line.len && char_is_digit(line.data[0]) && span_contains(line, ","))
				skipped_lines_skip(&dump.skipped, line);
			continue;
		}
		dump_open(&dump, SPAN(""));
		for (struct native_frame frame; next_frame(&frames, &frame);)
			native_frames_add(&dump, frame);
		TRY(counted_close(&dump, &count));
	}
	return counted_finish(&dump, diag);
}

const struct reader pt_pmp_reader = {
	.name = "pt-pmp output",
	.recognizes = recognizes,
	.read = read_pt_pmp,
	.heading = {{"clone", ",main", "start"}, is_heading},
};
