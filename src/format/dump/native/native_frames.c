#include "format/dump/native/native_frames.h"

#include "base/path.h"

bool native_frames_take_number(struct span *rest, uint64_t *number_out)
{
	return (span_strip_prefix(rest, "# ") || span_strip_prefix(rest, "#")) &&
	       span_take_u64(rest, 10, number_out) && *number_out < UINT32_MAX &&
	       token_take_space(rest);
}

bool native_frames_parse_place(struct span place, struct native_frame *frame)
{
	if (!token_strip_line_number(&place, &frame->line_number))
		return false;
	token_strip_line_number(&place, &frame->line_number);
	frame->file = place;
	return true;
}

static bool is_underscore(char c)
{
	return c == '_';
}

enum last_stack native_frames_judge_root(struct span name, struct span file)
{
	span_strip_prefix(&name, "__GI_");
	token_take_while(&name, is_underscore);
	if (token_is_among(name, "clone clone3 start thread_start"))
		return LAST_STACK_WHOLE;
	bool may_be_entry = span_starts_with(name, "[") || span_starts_with(name, "runtime.") ||
			    span_contains(name, "context") || span_ends_with(file, ".S");
	return may_be_entry ? LAST_STACK_UNKNOWN : LAST_STACK_CUT;
}

void native_frames_mark_printed(struct profile *profile)
{
	vec_for_each (function, &profile->functions)
		function->is_printed = true;
}

void native_frames_add(struct dump *dump, struct native_frame frame)
{
	CLEANUP(buffer_deinit) struct buffer stand_in = {0};
	struct span name =
		span_head(frame.name, span_find_char(frame.name, '@')); // Less a version.
	if (!name.len || span_is(name, "??")) {
		buffer_add_char(&stand_in, '[');
		buffer_add(&stand_in,
			   frame.library.len ? path_base(frame.library) : SPAN("unknown"));
		buffer_add_char(&stand_in, ']');
		name = buffer_span(&stand_in);
	}
	dump_frame(dump, name, frame.file, frame.line_number);
}

void native_frames_finish(struct profile *profile, size_t missing_frames, struct diag *diag)
{
	native_frames_mark_printed(profile);
	if (missing_frames)
		diag_warn(diag, "the numbers of the frames have gaps; frames missing: %zu",
			  missing_frames);
}

static void close_thread(struct native_dump *native)
{
	struct dump *dump = &native->dump;
	// gdb shows the current frame when it opens a core file, and then again in the backtrace.
	if (dump->stack.len <= (native->has_heading ? 0 : 1))
		dump_discard(dump);
	if (dump->is_open)
		repeats_note(&native->repeats, dump_sample(dump), native->has_heading);
	dump_close(dump);
}

void native_dump_next_moment(struct native_dump *native)
{
	native->moment_has_passed = true;
	dump_foreign_line(&native->dump);
}

void native_dump_open_thread(struct native_dump *native, struct span name, root_judge *judge)
{
	close_thread(native);
	if (native->moment_has_passed)
		repeats_settle(&native->repeats, native->dump.builder.profile);
	native->moment_has_passed = false;
	dump_open(&native->dump, name);
	native->dump.judge_root = judge;
	native->has_heading = name.len > 0;
	native->next_number = 0;
	native->threads_are_due = false;
	if (native->has_heading)
		dump_expect_frames(&native->dump);
}

void native_dump_add(struct native_dump *native, struct native_frame frame)
{
	struct dump *dump = &native->dump;
	if (!dump->is_open || (frame.number == 0 && dump->stack.len))
		native_dump_open_thread(native, SPAN(""), NULL);
	if (frame.number < native->next_number) { // The answer to a "frame" or "up" command.
		skipped_lines_skip(&dump->skipped, dump->lines.line);
		return;
	}
	native->missing_frames += frame.number - native->next_number;
	native->next_number = frame.number + 1;
	native_frames_add(dump, frame);
}

bool native_dump_breaks_off_in_detail(const struct native_dump *native)
{
	struct span line = native->dump.lines.line;
	return !native->dump.skipped.doubtful.count && token_take_space(&line) &&
	       !span_starts_with(line, "`") &&
	       dump_breaks_off_in(&native->dump, span_trim_right(line));
}

// At the end of the text or of its code block.
static void end_threads(struct native_dump *native)
{
	struct dump *dump = &native->dump;
	dump_drop_if_cut(dump,
			 native->threads_are_due && dump->is_open && !dump->skipped.doubtful.count);
	// A single frame without a heading counts if it is all there is.
	if (dump->builder.profile->samples.len || dump->stack.len != 1)
		close_thread(native);
}

void native_dump_other_line(struct native_dump *native, const char *heading_word)
{
	struct dump *dump = &native->dump;
	if (line_is_fence(span_trim(dump->lines.line)))
		end_threads(native);
	else if (dump_breaks_off_in_heading(dump, heading_word))
		dump->skipped.is_cut_off = true;
	else
		dump_foreign_line(dump);
}

struct error *native_dump_finish(struct native_dump *native, struct diag *diag)
{
	end_threads(native);
	TRY(dump_finish(&native->dump, diag));
	repeats_finish(&native->repeats, native->dump.builder.profile);
	native_frames_finish(native->dump.builder.profile, native->missing_frames, diag);
	return NULL;
}
