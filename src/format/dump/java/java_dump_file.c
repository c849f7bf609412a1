// The text of "jcmd PID Thread.dump_to_file", which alone has all virtual threads.
// Java 21 gives no state, time or "at":
//
//	#29 "checkout" virtual WAITING 2026-03-01T10:15:02.934454066Z
//	    at java.base/java.lang.VirtualThread.park(VirtualThread.java:738)
//	    - parking to wait for <java.util.concurrent.locks.ReentrantLock$NonfairSync@35f58475>
#include "format/dump/java/java_frames.h"
#include "format/dump/java/java_locks.h"
#include "format/dump/readers.h"

#define STATES "NEW RUNNABLE BLOCKED WAITING TIMED_WAITING TERMINATED"

struct thread_heading {
	struct span name, state;
	int64_t id;
	bool is_virtual;
};

static bool parse_thread(struct span line, struct thread_heading *heading_out)
{
	*heading_out = (struct thread_heading){0};
	if (!span_strip_prefix(&line, "#") ||
	    !span_to_i64(token_take_while(&line, char_is_digit), &heading_out->id) ||
	    !token_take(&line, "\"") || !span_contains(line, "\""))
		return false;
	heading_out->name = span_head(line, span_find_last_char(line, '"'));
	line = span_skip(line, heading_out->name.len + 1);
	heading_out->is_virtual = token_take(&line, "virtual");
	return !span_next_word(&line, &heading_out->state) ||
	       token_is_among(heading_out->state, STATES);
}

// Prose can look like the heading of any other thread: #12 "It hangs".
static bool is_heading(struct span line)
{
	struct thread_heading heading;
	return parse_thread(line, &heading) &&
	       (heading.is_virtual || span_is(heading.name, "main") ||
		span_is(heading.name, "Reference Handler"));
}

// Without "at", it takes "CLASS.METHOD(PLACE)" to tell a frame from a line of a log.
static bool looks_like_frame(struct span call)
{
	struct span start =
		span_head(call, MIN(span_find_char(call, ' '), span_find_char(call, '(')));
	return span_contains(start, ".") && span_ends_with(call, ")");
}

static void read_line(struct dump *dump, struct java_waits *waits, struct span line)
{
	struct thread_heading heading;
	if (parse_thread(line, &heading)) {
		java_frames_close_thread(dump);
		java_waits_open_thread(waits, dump,
				       &(struct java_heading){heading.name, heading.state,
							      .id = heading.id, .tid = heading.id});
	} else if (!line.len && dump->is_open && lines_at_open_end(&dump->lines)) {
		dump_drop_if_cut(dump, true); // In the indentation of the next frame.
	} else if (!line.len) {
		java_frames_close_thread(dump);
	} else if (line_is_fence(line)) {
		dump_drop_if_cut(dump, false);
		java_frames_close_thread(dump);
	} else if (span_strip_prefix(&line, "at ") || looks_like_frame(line)) {
		java_frames_read(dump, span_trim_left(line));
	} else if (java_frames_is_ellipsis(line) && !dump->skipped.doubtful.count) {
		dump_mark_incomplete(dump);
	} else if (java_frames_is_stump(dump, line) ||
		   (lines_at_open_end(&dump->lines) && line.data[0] == '#')) {
		dump_cut_off(dump);
	} else if (dump->is_open && lines_at_last(&dump->lines) &&
		   !span_contains(span_head(line, span_find_char(line, '(')), " ")) {
		dump_broken_frame(dump);
	} else if (line.data[0] == '-') {
		java_locks_read_line(waits, dump, line);
	} else {
		dump_foreign_line(dump);
	}
}

static struct error *read_text(struct span text, struct profile *profile, struct diag *diag)
{
	CLEANUP(dump_deinit) struct dump dump = dump_start(text, profile, "thread");
	dump.judge_root = java_frames_judge_root;
	CLEANUP(java_waits_deinit) struct java_waits waits = {0};
	while (lines_next(&dump.lines))
		read_line(&dump, &waits, span_trim(dump.lines.line));
	dump_drop_if_cut(&dump, false);
	java_frames_close_thread(&dump);
	java_waits_settle(&waits, &dump);
	return dump_finish(&dump, diag);
}

const struct reader java_dump_text_reader = {
	.name = "a Java dump file",
	.read = read_text,
	.heading = {{"\"main", "\"Reference Handler", "\" virtual"}, is_heading},
};
