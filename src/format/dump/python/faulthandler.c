// Python's faulthandler, on a crash, a signal or a time-out:
//
//	Current thread 0x00007f3a5c1fe700 [worker] (most recent call first):
//	  File "/src/shop/app.py", line 12 in serve
#include "format/dump/dump.h"
#include "format/dump/python/python_frames.h"
#include "format/dump/readers.h"

struct thread {
	struct span name; // Since Python 3.14; before that, the id stands in.
	bool is_current;
};

static bool parse_thread(struct span line, struct thread *thread_out)
{
	if (!span_strip_suffix(&line, " (most recent call first):"))
		return false;
	*thread_out = (struct thread){.is_current = true};
	if (span_is(line, "Stack"))
		return true;
	thread_out->is_current = span_strip_prefix(&line, "Current thread ");
	if (!thread_out->is_current && !span_strip_prefix(&line, "Thread "))
		return false;
	thread_out->name = token_take_while(&line, char_is_alphanumeric);
	if (token_take(&line, "[") && span_strip_suffix(&line, "]"))
		thread_out->name = line;
	return true;
}

static bool is_heading(struct span line)
{
	return parse_thread(line, &(struct thread){0});
}

static void read_frame(struct dump *dump, struct span line)
{
	struct span file, number_text, name;
	if (!span_cut(line, "\", line ", &file, &line) ||
	    !span_cut(line, " in ", &number_text, &name)) {
		if (dump->is_open)
			dump_broken_frame(dump);
		return;
	}
	// An exception's traceback has a comma here, and runs the other way.
	if (span_ends_with(number_text, ",")) {
		dump_foreign_line(dump);
		return;
	}
	int64_t number;
	python_frames_add(dump, name, file, span_to_i64(number_text, &number) ? number : 0);
}

static bool is_remark(struct span line)
{
	return span_is(line, "Garbage-collecting") || span_is(line, "<no Python frame>");
}

static struct error *read_faulthandler(struct span text, struct profile *profile, struct diag *diag)
{
	CLEANUP(dump_deinit) struct dump dump = dump_start(text, profile, "thread");
	dump.judge_root = python_judge_root;
	struct span crash = SPAN("");
	while (lines_next(&dump.lines)) {
		struct span line = span_trim(dump.lines.line);
		struct thread thread;
		if (parse_thread(line, &thread)) {
			dump_open(&dump, thread.name);
			if (thread.is_current) {
				dump_label(&dump, "state", SPAN("current"));
				dump_label(&dump, "panic", crash);
				crash = SPAN("");
			}
			dump_expect_frames(&dump);
		} else if (!line.len) {
			dump_close(&dump);
		} else if (line_is_fence(line)) {
			dump_end(&dump);
		} else if (dump_breaks_off_in_heading(&dump, "Thread ") ||
			   dump_breaks_off_in_heading(&dump, "Current thread ")) {
			dump.skipped.is_cut_off = true;
		} else if (span_strip_prefix(&line, "File \"")) {
			read_frame(&dump, line);
		} else if (span_strip_prefix(&line, "Fatal Python error: ")) {
			crash = line;
		} else if (dump.is_open && span_equal(line, span_head(SPAN("File"), line.len))) {
			dump_broken_frame(&dump);
		} else if (span_is(line, "...")) { // It prints 100 frames at most.
			dump_mark_incomplete(&dump);
		} else if (!is_remark(line)) {
			dump_foreign_line(&dump);
		}
	}
	return dump_finish(&dump, diag);
}

const struct reader faulthandler_reader = {
	.name = "a faulthandler dump",
	.read = read_faulthandler,
	.heading = {{"(most recent call first):"}, is_heading},
};
