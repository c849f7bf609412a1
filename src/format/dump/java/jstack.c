// Java's thread dumps, from jstack, jcmd Thread.print, SIGQUIT, VisualVM and ThreadMXBean:
//
//	"main" #1 prio=5 os_prio=0 tid=0x00007f3a54017ef0 nid=0x32c waiting on condition
//	   java.lang.Thread.State: TIMED_WAITING (sleeping)
//		at java.lang.Thread.sleep(java.base@17/Native Method)
//		- locked <0x00000000ffd02f40> (a java.lang.Object)
#include "format/dump/dump.h"
#include "format/dump/java/java_deadlocks.h"
#include "format/dump/java/java_frames.h"
#include "format/dump/readers.h"

// HotSpot's dump runs from a title to a line about JNI. Other writers have the title alone.
enum progress { OUTSIDE, AFTER_TITLE, IN_HOTSPOT_DUMP, IN_DEADLOCK_REPORT };

struct jstack {
	struct dump dump;
	enum progress progress;
	size_t carrier_depth; // So many of the open thread's frames came before a virtual thread's.
	bool has_virtual_threads;
	struct java_deadlocks deadlocks;
	struct buffer joined;
};

static void jstack_deinit(struct jstack *jstack)
{
	dump_deinit(&jstack->dump);
	java_deadlocks_deinit(&jstack->deadlocks);
	buffer_deinit(&jstack->joined);
}

// A name may hold quotes or "prio=", and the details may quote the name of a lock's owner.
static bool parse_thread(struct span line, struct span *name_out, struct span *details_out)
{
	if (!span_strip_prefix(&line, "\""))
		return false;
	struct span rest = span_skip(line, span_find_char(line, '"')), part;
	while (span_next_field(&rest, '"', &part)) {
		if (!span_starts_with(part, " ") ||
		    !(span_contains(part, "prio=") || span_contains(part, " Id=") ||
		      span_contains(part, " - Thread t@")))
			continue;
		*name_out = span_head(line, (size_t)(part.data - line.data) - 1);
		*details_out = span_skip(line, name_out->len + 1);
		return true;
	}
	return false;
}

static bool is_heading(struct span line)
{
	struct span name, details;
	return parse_thread(line, &name, &details);
}

// ThreadMXBean gives the state in the heading, after the id.
static struct span state_in_heading(struct span details)
{
	struct span before, state = SPAN("");
	if (span_cut(details, " Id=", &before, &details) && token_take_digits(&details).len) {
		token_take(&details, "in ");
		span_next_word(&details, &state);
	}
	return state.len && state.data[0] >= 'A' && state.data[0] <= 'Z' ? state : SPAN("");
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
	if (!dump->stack.len)
		dump_discard(dump); // The virtual machine's own threads are not counted.
	else if (jstack->progress == IN_DEADLOCK_REPORT)
		java_deadlocks_mark(&jstack->deadlocks, dump);
	else if (jstack->carrier_depth)
		put_carrier_last(&dump->stack, jstack->carrier_depth);
	jstack->carrier_depth = 0;
	dump_close(dump);
}

static void read_detail(struct dump *dump, struct span line)
{
	struct span state;
	if (span_strip_prefix(&line, "at ")) {
		java_frames_read(dump, span_trim_left(line));
	} else if (span_strip_prefix(&line, "java.lang.Thread.State:")) {
		if (dump->labels.len == 1 && span_next_word(&line, &state))
			dump_label(dump, "state", state);
	} else if (java_frames_is_ellipsis(line) && !dump->skipped.doubtful.count) {
		dump_mark_incomplete(dump);
	} else if (java_frames_is_stump(dump, line)) {
		dump_cut_off(dump);
	} else if (line.data[0] != '-') {
		dump_foreign_line(dump);
	}
}

static void end_dump(struct jstack *jstack, enum progress next)
{
	java_frames_mark_depth_limit(&jstack->dump);
	if (jstack->progress != IN_DEADLOCK_REPORT)
		dump_drop_if_cut(&jstack->dump, jstack->progress == IN_HOTSPOT_DUMP);
	close_thread(jstack);
	jstack->progress = next;
}

static void open_thread(struct jstack *jstack, struct span name)
{
	close_thread(jstack);
	java_frames_open_thread(&jstack->dump, name);
}

static void read_heading(struct jstack *jstack, struct span name, struct span details)
{
	open_thread(jstack, name);
	dump_label(&jstack->dump, "state", state_in_heading(details));
	jstack->has_virtual_threads |=
		token_is_among(name, "VirtualThread-unparker VirtualThread-unblocker");
	bool is_hotspot = span_contains(details, " nid=");
	jstack->dump.judge_root = is_hotspot ? java_frames_judge_root : NULL;
	if (jstack->progress == AFTER_TITLE && is_hotspot)
		jstack->progress = IN_HOTSPOT_DUMP;
	else if (jstack->progress != IN_HOTSPOT_DUMP)
		jstack->progress = OUTSIDE;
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
	if (parse_bare_name(line, &name))
		open_thread(jstack, name);
	else if (dump->is_open && span_strip_prefix(&line, "which is held by "))
		java_deadlocks_add_holder(&jstack->deadlocks, dump, line);
	else if (dump->is_open && span_strip_prefix(&line, "at "))
		java_frames_read(dump, span_trim_left(line));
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

static void read_line(struct jstack *jstack, struct span line)
{
	struct span name, details;
	if (parse_thread(line, &name, &details)) {
		read_heading(jstack, name, details);
	} else if (span_ends_with(line, "Java-level deadlock:")) {
		close_thread(jstack);
		jstack->progress = IN_DEADLOCK_REPORT;
		java_deadlocks_start_report(&jstack->deadlocks);
	} else if (span_starts_with(line, "JNI global")) {
		close_thread(jstack);
		jstack->progress = OUTSIDE;
	} else if (span_starts_with(line, "Full thread dump")) {
		end_dump(jstack, AFTER_TITLE);
	} else if (line_is_fence(line)) {
		end_dump(jstack, OUTSIDE);
	} else if (!line.len || span_starts_with(line, "Locked ownable")) {
		close_thread(jstack);
	} else if (jstack->progress == IN_DEADLOCK_REPORT) {
		read_deadlock_line(jstack, line);
	} else if (span_starts_with(line, "Mounted virtual thread ")) {
		jstack->carrier_depth = jstack->dump.stack.len;
	} else if (span_starts_with(line, "Carrying virtual thread ")) {
		jstack->has_virtual_threads = true;
	} else {
		read_detail(&jstack->dump, line);
	}
}

static struct error *read_jstack(struct span text, struct profile *profile, struct diag *diag)
{
	CLEANUP(jstack_deinit) struct jstack jstack = {dump_start(text, profile, "thread")};
	while (lines_next(&jstack.dump.lines))
		read_line(&jstack, take_whole_line(&jstack));
	end_dump(&jstack, OUTSIDE);
	dump_remove_uncounted(&jstack.dump);
	java_deadlocks_finish(&jstack.deadlocks, diag);
	if (jstack.has_virtual_threads)
		diag_warn(diag, "this kind of dump lacks the virtual threads that are waiting; "
				"jcmd PID Thread.dump_to_file FILE lists them all");
	return dump_finish(&jstack.dump, diag);
}

const struct reader jstack_reader = {
	.name = "a Java thread dump",
	.read = read_jstack,
	.heading = {{"prio=", " Id=", " - Thread t@"}, is_heading},
};
