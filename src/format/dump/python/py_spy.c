// py-spy dump, also with --native, --locals and --subprocesses:
//
//	Thread 812 (idle): "MainThread"
//	    wait (threading.py:320)
#include "format/dump/dump.h"
#include "format/dump/python/python_frames.h"
#include "format/dump/readers.h"

struct thread {
	struct span name, state;
};

static bool parse_thread(struct span line, struct thread *thread_out)
{
	if (!span_strip_prefix(&line, "Thread "))
		return false;
	thread_out->name = token_take_while(&line, char_is_alphanumeric);
	if (!thread_out->name.len || !token_take(&line, "(") ||
	    !span_cut(line, ")", &thread_out->state, &line) ||
	    !(span_starts_with(thread_out->state, "active") ||
	      span_starts_with(thread_out->state, "idle")))
		return false;
	if (span_strip_prefix(&line, ": \"") && span_strip_suffix(&line, "\"")) {
		thread_out->name = line;
		return true;
	}
	return !line.len;
}

static bool is_heading(struct span line)
{
	return parse_thread(line, &(struct thread){0});
}

static void add_frame(struct dump *dump, struct span name, struct span place, int64_t line_number)
{
	struct span base = path_base(place), rest = name;
	struct span extension = span_skip(base, span_find_last_char(base, '.') + 1);
	if (token_take_address(&rest, &(uint64_t){0}) && !rest.len) {
		dump->name.len = 0;
		buffer_printf(&dump->name, "[%.*s]",
			      SPAN_ARG(span_is(base, "?") ? SPAN("unknown") : base));
		dump_final_frame(dump, buffer_span(&dump->name), SPAN(""), 0);
	} else if (token_is_among(extension, "py pyc pyw pyx") || span_starts_with(place, "<") ||
		   (line_number && extension.len == base.len && !span_contains(name, "::"))) {
		python_frames_add(dump, name, place, line_number);
	} else {
		dump_frame(dump, name, place, line_number);
	}
}

// "NAME (FILE:LINE)" or "NAME (LIBRARY)". Only a native name has blanks.
static bool read_frame(struct dump *dump, struct span line)
{
	if (!span_strip_suffix(&line, ")"))
		return false;
	struct span name = line, place = SPAN("");
	for (struct span rest = line, before; span_cut(rest, " (", &before, &rest);) {
		name = span_head(line, line.len - rest.len - 2);
		place = rest;
	}
	int64_t number = 0;
	bool has_number = token_strip_line_number(&place, &number);
	struct span first_word = span_head(name, span_find_char(name, ' '));
	bool is_native = span_contains(name, "::") || span_starts_with(name, "operator ");
	if (!place.len || span_ends_with(first_word, ":") ||
	    (first_word.len < name.len && !is_native) || (!has_number && span_contains(place, " ")))
		return false;
	if (dump->is_open || has_number)
		add_frame(dump, name, place, number);
	return true;
}

static struct error *read_py_spy(struct span text, struct profile *profile, struct diag *diag)
{
	CLEANUP(dump_deinit) struct dump dump = dump_start(text, profile, "thread");
	dump.judge_root = python_judge_root;
	bool in_locals = false;
	while (lines_next(&dump.lines)) {
		struct span line = span_trim(dump.lines.line);
		struct thread thread;
		if (dump.is_open && dump_repeat_frame(&dump)) {
			in_locals = false;
			continue;
		}
		if (parse_thread(line, &thread)) {
			dump_open(&dump, thread.name);
			dump_label(&dump, "state", thread.state);
		} else if (!line.len || span_starts_with(line, "Process ")) {
			dump_close(&dump);
		} else if (line_is_fence(line)) {
			dump_end(&dump);
		} else if (dump_breaks_off_in_heading(&dump, "Thread ")) {
			dump.skipped.is_cut_off = true;
		} else if (span_is(line, "Arguments:") || span_is(line, "Locals:")) {
			in_locals = true;
		} else if (read_frame(&dump, line)) {
			in_locals = false;
		} else if (in_locals && span_contains(line, ": ")) {
			continue;
		} else if (dump.is_open && char_is_space(dump.lines.line.data[0]) &&
			   lines_at_last(&dump.lines)) {
			dump_cut_off(&dump);
		} else {
			dump_foreign_line(&dump);
		}
	}
	return dump_finish(&dump, diag);
}

const struct reader py_spy_reader = {
	.name = "a py-spy dump",
	.read = read_py_spy,
	.heading = {{" (idle", " (active"}, is_heading},
};
