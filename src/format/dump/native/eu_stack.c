// eu-stack of elfutils. The library comes with -m, the line below a frame with -s:
//
//	TID 812:
//	#0  0x00007f3a5d0e6df2 pause - /lib/libc.so.6
//	    ../sysdeps/unix/sysv/linux/pause.c:29:10
//
// systemd-coredump unwinds with the same library, and coredumpctl prints:
//
//	Stack trace of thread 812:
//	#0  0x00007f3a5d0e6df2 pause (libc.so.6 + 0xd3df2)
#include "format/dump/native/native_frames.h"
#include "format/dump/readers.h"

#define CORE_HEADING "Stack trace of thread "

enum { MOST_CORE_FRAMES = 64 }; // systemd prints no more of a thread.

static bool parse_thread(struct span line, struct span *id_out)
{
	if (!span_strip_prefix(&line, "TID ") && !span_strip_prefix(&line, CORE_HEADING))
		return false;
	*id_out = token_take_digits(&line);
	return id_out->len && span_is(line, ":");
}

static bool parse_frame(struct span line, struct native_frame *frame_out)
{
	*frame_out = (struct native_frame){0};
	if (!native_frames_take_number(&line, &frame_out->number) ||
	    !span_strip_prefix(&line, "0x"))
		return false;
	size_t digits = token_take_while(&line, char_is_hex).len;
	// With -a, a return address is marked so.
	if (span_starts_with(line, " - 1 ") || span_is(line, " - 1"))
		line = span_skip(line, strlen(" - 1"));
	span_cut(line, " - ", &frame_out->name, &frame_out->library);
	frame_out->name = span_trim(frame_out->name);
	return (digits == 16 || (digits == 8 && line.len)) &&
	       !span_starts_with(frame_out->name, "in ");
}

// Parts "NAME (LIBRARY + 0xOFFSET)". Older versions print no offset.
static bool take_core_library(struct native_frame *frame, bool is_core)
{
	struct span library = frame->name, name = SPAN(""), before, offset;
	if (!span_strip_suffix(&library, ")"))
		return false;
	for (struct span rest = library; span_cut(rest, " (", &before, &rest);) {
		if (span_starts_with(rest, "deleted)"))
			break;
		name = span_head(frame->name, (size_t)(rest.data - frame->name.data) - 2);
		library = rest;
	}
	if (!name.len || (!span_cut(library, " + 0x", &library, &offset) && !is_core))
		return false;
	span_strip_suffix(&library, " (deleted)");
	frame->name = span_is(name, "n/a") ? SPAN("") : name;
	frame->library = span_is(library, "n/a") ? SPAN("") : library;
	return true;
}

static bool is_heading(struct span line)
{
	struct native_frame frame;
	return parse_frame(line, &frame) && frame.number == 0;
}

static bool is_stump(const struct dump *dump, struct span line)
{
	return dump_breaks_off_in(dump, span_skip(line, span_find(line, SPAN("0x")))) ||
	       (lines_at_last(&dump->lines) && span_contains(line, "(") &&
		!span_contains(line, ")"));
}

// -b puts a line "[BUILD_ID]@ADDRESS" first.
static void take_details(struct lines *lines, struct native_frame *frame)
{
	for (struct lines ahead = *lines; lines_next(&ahead); lines->rest = ahead.rest) {
		struct span line = span_trim(ahead.line);
		bool is_build_id = span_starts_with(line, "[") && span_contains(line, "]@0x");
		bool is_indented = line.len && char_is_space(ahead.line.data[0]);
		if (!is_build_id &&
		    (frame->file.len || (!is_indented && span_contains(line, " ")) ||
		     span_starts_with(line, "#") || !native_frames_parse_place(line, frame)))
			return;
	}
}

static struct error *read_eu_stack(struct span text, struct profile *profile, struct diag *diag)
{
	CLEANUP(native_dump_deinit)
	struct native_dump native = {dump_start(text, profile, "thread")};
	struct dump *dump = &native.dump;
	bool is_core = false;
	while (lines_next(&dump->lines)) {
		struct span line = span_trim(dump->lines.line), id;
		struct native_frame frame;
		if (parse_thread(line, &id)) {
			is_core = span_starts_with(line, CORE_HEADING);
			native_dump_open_thread(&native, id, native_frames_judge_root);
		} else if (parse_frame(line, &frame) && !is_stump(dump, line) &&
			   (take_core_library(&frame, is_core) || !is_core)) {
			if (is_core && frame.number + 1 == MOST_CORE_FRAMES)
				dump->judge_root = NULL;
			if (!is_core)
				take_details(&dump->lines, &frame);
			native_dump_add(&native, frame);
		} else if (dump->is_open && span_starts_with(line, "#") &&
			   !dump->skipped.doubtful.count &&
			   (lines_at_open_end(&dump->lines) || span_contains(line, " 0x"))) {
			dump_broken_frame(dump);
		} else if (native_dump_breaks_off_in_detail(&native)) {
			dump_cut_off(dump);
		} else if (line.len) {
			native_dump_other_line(&native, is_core ? CORE_HEADING : "TID ");
		}
	}
	return native_dump_finish(&native, diag);
}

const struct reader eu_stack_reader = {
	.name = "eu-stack output",
	.read = read_eu_stack,
	.heading = {{"#0 ", "# 0 "}, is_heading},
};
