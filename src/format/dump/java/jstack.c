// Java's thread dumps in text, whoever wrote them: a heading, perhaps details, and then frames with
// lines about locks among them. From jstack:
//
//	"main" #1 prio=5 os_prio=0 tid=0x00007f3a54017ef0 nid=0x32c waiting on condition
//	   java.lang.Thread.State: TIMED_WAITING (sleeping)
//		at java.lang.Thread.sleep(java.base@17/Native Method)
//		- locked <0x00000000ffd02f40> (a java.lang.Object)
#include "format/dump/dump.h"
#include "format/dump/java/java_deadlocks.h"
#include "format/dump/java/java_frames.h"
#include "format/dump/java/java_locks.h"
#include "format/dump/readers.h"

// HotSpot's dump runs from a title to a line about JNI. Other writers have the title alone.
enum progress { OUTSIDE, AFTER_TITLE, IN_HOTSPOT_DUMP, IN_DEADLOCK_REPORT };

enum { HADOOP_DEPTH = 20 }; // It prints no more frames, and does not say so.

struct jstack {
	struct dump dump;
	enum progress progress;
	size_t carrier_depth; // So many of the open thread's frames came before a virtual thread's.
	bool has_virtual_threads, is_jhsdb, is_hadoop;
	bool takes_any_heading; // The text has none of the sure ones.
	bool is_in_exception;	// Between its name and its frames.
	bool is_sure;		// That the open thread is one, though it has no frames yet.
	size_t unread_threads;	// They had lines below their heading, but no frames.
	struct java_waits waits;
	struct java_deadlocks deadlocks;
	struct buffer joined;
};

static void jstack_deinit(struct jstack *jstack)
{
	dump_deinit(&jstack->dump);
	java_waits_deinit(&jstack->waits);
	java_deadlocks_deinit(&jstack->deadlocks);
	buffer_deinit(&jstack->joined);
}

static bool is_heading(struct span line)
{
	return java_heading_parse(line, &(struct java_heading){0});
}

// A virtual thread is printed after its carrier, but is called by it.
static void put_carrier_last(index_vec *stack, size_t carrier_depth)
{
	vec_reserve(stack, carrier_depth);
	memcpy(stack->items + stack->len, stack->items, carrier_depth * sizeof(*stack->items));
	memmove(stack->items, stack->items + carrier_depth, stack->len * sizeof(*stack->items));
}

static void close_thread(struct jstack *jstack)
{
	struct dump *dump = &jstack->dump;
	java_frames_mark_depth_limit(dump);
	if (jstack->is_hadoop && dump->stack.len == HADOOP_DEPTH && java_frames_has_odd_root(dump))
		dump_mark_incomplete(dump);
	if (!dump->stack.len && (!jstack->is_sure || jstack->progress == IN_DEADLOCK_REPORT))
		dump_discard(dump);
	else if (!dump->stack.len)
		jstack->unread_threads += dump->is_open && dump->skipped.doubtful.count;
	else if (jstack->progress == IN_DEADLOCK_REPORT)
		java_deadlocks_mark(&jstack->deadlocks, &jstack->waits, dump);
	else if (jstack->carrier_depth)
		put_carrier_last(&dump->stack, jstack->carrier_depth);
	jstack->carrier_depth = 0;
	java_frames_close_thread(dump);
}

static void read_heading(struct jstack *jstack, const struct java_heading *heading, bool is_sure)
{
	struct dump *dump = &jstack->dump;
	close_thread(jstack);
	java_waits_open_thread(&jstack->waits, dump, heading);
	java_locks_read_heading(&jstack->waits, dump, heading->details);
	jstack->is_sure = is_sure;
	jstack->is_in_exception = false;
	jstack->has_virtual_threads |=
		token_is_among(heading->name, "VirtualThread-unparker VirtualThread-unblocker");
	bool is_hotspot = span_contains(heading->details, " nid=");
	dump->judge_root = is_hotspot ? java_frames_judge_root : NULL;
	if (jstack->progress == AFTER_TITLE && is_hotspot)
		jstack->progress = IN_HOTSPOT_DUMP;
	else if (jstack->progress != IN_HOTSPOT_DUMP)
		jstack->progress = OUTSIDE;
}

// The lines between a heading and its frames: "State: BLOCKED", "Stack:", "| sysTid=812".
static bool is_detail(struct span line)
{
	static const char *const starts[] = {"java.lang.Thread.State",
					     "JavaThread state",
					     "State:",
					     "state:",
					     "State =",
					     "state=",
					     "Thread state",
					     "Thread State",
					     "Stack:",
					     "Stack trace:",
					     "Stacktrace:",
					     "Blocked ",
					     "Waited ",
					     "PID:",
					     "Priority",
					     "Daemon",
					     "Thread is ",
					     "No compile task",
					     "Compiling:",
					     "(no managed",
					     "kernel:",
					     "group=",
					     "sysTid=",
					     "held mutexes=",
					     "stack=",
					     "|",
					     "-",
					     "=="};
	for (size_t i = 0; i < ARRAY_LEN(starts); i++)
		if (span_starts_with(line, starts[i]))
			return true;
	return java_heading_find_state(line).data == line.data;
}

static bool has_state(const struct dump *dump)
{
	return labels_find_text((struct label_list){dump->labels.items, dump->labels.len},
				strtab_find(dump->builder.profile->strings, SPAN("state")));
}

static void read_detail(struct jstack *jstack, struct span line)
{
	struct dump *dump = &jstack->dump;
	struct span state = java_heading_find_state(line);
	jstack->is_hadoop |= span_starts_with(line, "Waited count: ");
	if (!dump->is_open || dump->stack.len || !state.len)
		return;
	if (!has_state(dump))
		dump_label(dump, "state", state);
	java_locks_read_heading(&jstack->waits, dump, line);
}

// Where nothing marks a heading, any line may be one, and the frames that follow will tell.
static void read_unknown_line(struct jstack *jstack, struct span line)
{
	struct dump *dump = &jstack->dump;
	if (java_frames_names_throwable(line)) {
		jstack->is_sure = false;
		close_thread(jstack);
		jstack->is_in_exception = true;
		return;
	}
	bool is_likely = java_heading_is_likely(line);
	bool is_inside =
		dump->stack.len ? java_frames_has_odd_root(dump) : dump->is_open && jstack->is_sure;
	if (is_likely || (!is_inside && !jstack->is_in_exception)) {
		struct java_heading heading = java_heading_parse_any(line);
		read_heading(jstack, &heading, is_likely && (heading.id || heading.state.len));
	} else {
		dump_foreign_line(dump);
	}
}

static void read_thread_line(struct jstack *jstack, struct span line)
{
	struct dump *dump = &jstack->dump;
	if (java_frames_read_line(dump, line))
		jstack->is_in_exception = false;
	else if (java_frames_is_ellipsis(line) && !dump->skipped.doubtful.count)
		dump_mark_incomplete(dump);
	else if (java_frames_is_stump(dump, line))
		dump_cut_off(dump);
	else if (java_locks_read_line(&jstack->waits, dump, line))
		return;
	else if (is_detail(line))
		read_detail(jstack, line);
	else if (jstack->takes_any_heading)
		read_unknown_line(jstack, line);
	else
		dump_foreign_line(dump);
}

static void end_dump(struct jstack *jstack, enum progress next)
{
	java_frames_mark_depth_limit(&jstack->dump);
	if (jstack->progress != IN_DEADLOCK_REPORT)
		dump_drop_if_cut(&jstack->dump, jstack->progress == IN_HOTSPOT_DUMP);
	close_thread(jstack);
	jstack->progress = next;
}

static void start_moment(struct jstack *jstack, enum progress next)
{
	end_dump(jstack, next);
	java_waits_settle(&jstack->waits, &jstack->dump);
}

// HotSpot's reports follow the threads, and jhsdb's come before them.
static void start_deadlock_report(struct jstack *jstack)
{
	close_thread(jstack);
	java_waits_index(&jstack->waits, &jstack->dump);
	jstack->progress = IN_DEADLOCK_REPORT;
	java_deadlocks_start_report(&jstack->deadlocks, !jstack->is_jhsdb);
}

// As in a deadlock report.
static bool parse_bare_name(struct span line, struct span *name_out)
{
	*name_out = line;
	return span_strip_prefix(name_out, "\"") && span_strip_suffix(name_out, "\":");
}

static void read_deadlock_line(struct jstack *jstack, struct span line)
{
	struct dump *dump = &jstack->dump;
	struct span name;
	if (parse_bare_name(line, &name)) {
		close_thread(jstack);
		dump_open(dump, name.len ? name : SPAN("(unnamed)"));
		return;
	}
	if (dump->is_open && span_strip_prefix(&line, "at "))
		java_frames_read(dump, span_trim_left(line));
	else if (dump->is_open)
		java_deadlocks_read_line(&jstack->deadlocks, &jstack->waits, dump, line);
}

static bool names_thread(const struct jstack *jstack, struct span line)
{
	return is_heading(line) ||
	       (jstack->progress == IN_DEADLOCK_REPORT && parse_bare_name(line, &(struct span){0}));
}

// The current line, trimmed. A name's line breaks are printed as they are, and become blanks here.
static struct span take_whole_line(struct jstack *jstack)
{
	enum { MOST_BREAKS = 4 };
	struct span line = span_trim(jstack->dump.lines.line);
	if (!span_starts_with(line, "\"") || names_thread(jstack, line))
		return line;
	struct lines ahead = jstack->dump.lines;
	jstack->joined.len = 0;
	buffer_add(&jstack->joined, line);
	for (size_t i = 0; i < MOST_BREAKS && lines_next(&ahead); i++) {
		if (names_thread(jstack, span_trim(ahead.line)))
			break;
		buffer_add_char(&jstack->joined, ' ');
		buffer_add(&jstack->joined, span_trim(ahead.line));
		if (names_thread(jstack, buffer_span(&jstack->joined))) {
			jstack->dump.lines = ahead;
			return buffer_span(&jstack->joined);
		}
	}
	return line;
}

static bool frame_follows(struct lines ahead)
{
	return lines_next(&ahead) && java_frames_is_frame(span_trim(ahead.line));
}

static void read_line(struct jstack *jstack, struct span line)
{
	struct java_heading heading;
	if (java_heading_parse(line, &heading)) {
		read_heading(jstack, &heading, true);
	} else if (span_ends_with(line, "Java-level deadlock:")) {
		start_deadlock_report(jstack);
	} else if (span_is(line, "Deadlock Detection:") || span_starts_with(line, "----- pid ") ||
		   span_starts_with(line, "Process Thread Dump")) {
		jstack->is_jhsdb = line.data[0] == 'D';
		start_moment(jstack, OUTSIDE);
	} else if (span_starts_with(line, "JNI global") ||
		   span_starts_with(line, "Found a total of ")) {
		close_thread(jstack);
		jstack->progress = OUTSIDE;
	} else if (span_starts_with(line, "Full thread dump")) {
		start_moment(jstack, AFTER_TITLE);
	} else if (line_is_fence(line)) {
		end_dump(jstack, OUTSIDE);
	} else if (!line.len || span_starts_with(line, "Locked ownable")) {
		// Some writers leave a blank line below the heading.
		if (jstack->dump.stack.len || !frame_follows(jstack->dump.lines))
			close_thread(jstack);
		if (line.len)
			java_locks_read_line(&jstack->waits, &jstack->dump, line);
	} else if (jstack->progress == IN_DEADLOCK_REPORT) {
		read_deadlock_line(jstack, line);
	} else if (span_starts_with(line, "Mounted virtual thread ")) {
		jstack->carrier_depth = jstack->dump.stack.len;
	} else if (span_starts_with(line, "Carrying virtual thread ")) {
		jstack->has_virtual_threads = true;
	} else {
		read_thread_line(jstack, line);
	}
}

static struct error *read_threads(struct span text, bool takes_any_heading, struct profile *profile,
				  struct diag *diag)
{
	CLEANUP(jstack_deinit)
	struct jstack jstack = {dump_start(text, profile, "thread"),
				.takes_any_heading = takes_any_heading};
	while (lines_next(&jstack.dump.lines))
		read_line(&jstack, take_whole_line(&jstack));
	start_moment(&jstack, OUTSIDE);
	vec_for_each (function, &profile->functions)
		function->is_printed = function->system_name != 0; // Android's native frames.
	if (jstack.unread_threads)
		diag_warn(diag,
			  "threads not counted, since no line below their heading is a frame: %zu",
			  jstack.unread_threads);
	java_deadlocks_finish(&jstack.deadlocks, diag);
	if (jstack.has_virtual_threads)
		diag_warn(diag, "this kind of dump lacks the virtual threads that are waiting; "
				"jcmd PID Thread.dump_to_file FILE lists them all");
	return dump_finish(&jstack.dump, diag);
}

static struct error *read_jstack(struct span text, struct profile *profile, struct diag *diag)
{
	return read_threads(text, false, profile, diag);
}

const struct reader jstack_reader = {
	.name = "a Java thread dump",
	.read = read_jstack,
	.heading = {{"prio=", " Id=", " - Thread t@"}, is_heading},
};

// A log of exceptions has frames too. A dump has some below a likely heading, or several stacks
// that no exception precedes.
static bool has_threads(struct span text)
{
	size_t stacks = 0;
	bool has_line = false, is_likely = false, is_exception = false;
	for (struct span line; span_next_line(&text, &line);) {
		line = span_trim(line);
		if (java_frames_is_frame(line)) {
			bool is_thread = has_line && !is_exception;
			if (is_thread && (is_likely || ++stacks > 1))
				return true;
			has_line = is_likely = is_exception = false;
		} else if (line.len && !is_detail(line) && java_frames_names_throwable(line)) {
			is_exception = true;
		} else if (line.len && line.data[0] != '-' && !span_starts_with(line, "at ") &&
			   !java_frames_is_ellipsis(line)) {
			has_line = !span_contains(line, ": ") || java_heading_is_likely(line) ||
				   is_detail(line);
			is_likely |= java_heading_is_likely(line);
		}
	}
	return false;
}

static struct error *read_any_heading(struct span text, struct profile *profile, struct diag *diag)
{
	return read_threads(text, true, profile, diag);
}

// The same reader, for a dump that is found by its frames.
const struct reader java_stacks_reader = {
	.name = "Java stacks",
	.recognizes = has_threads,
	.read = read_any_heading,
	.heading = {{".java:", ".kt:", "@bci=", "(Native Method)", "(Unknown Source)"},
		    java_frames_is_frame},
};
