// Java's thread dumps, from jstack, jcmd Thread.print, SIGQUIT, VisualVM and ThreadMXBean:
//
//	"main" #1 prio=5 os_prio=0 tid=0x00007f3a54017ef0 nid=0x32c waiting on condition
//	   java.lang.Thread.State: TIMED_WAITING (sleeping)
//		at java.lang.Thread.sleep(java.base@17/Native Method)
//		- locked <0x00000000ffd02f40> (a java.lang.Object)
#include "format/dump/dump.h"
#include "format/dump/readers.h"

static bool parse_thread(struct span line, struct span *name_out, struct span *details_out)
{
	if (!span_strip_prefix(&line, "\""))
		return false;
	// A name may hold quotes, and so may the details, where they name a lock's owner.
	size_t mark = MIN(span_find(line, SPAN("prio=")), span_find(line, SPAN(" Id=")));
	mark = MIN(mark, span_find(line, SPAN(" - Thread t@")));
	size_t end = mark == NOT_FOUND ? mark : span_find_last_char(span_head(line, mark), '"');
	*name_out = span_head(line, end);
	*details_out = span_skip(line, name_out->len + 1);
	return end != NOT_FOUND && span_starts_with(*details_out, " ");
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

// "NAME(MODULE/FILE:LINE)". Only the name is sure to be there, and only Kotlin's has blanks.
static void read_frame(struct dump *dump, struct span call)
{
	struct span name, place, remark;
	if (!span_cut(call, "(", &name, &place) || !span_cut(place, ")", &place, &remark) ||
	    !name.len || (span_contains(name, " ") && !span_contains(place, ".kt:"))) {
		if (dump->is_open && !span_contains(name, " "))
			dump_broken_frame(dump);
		else
			dump_foreign_line(dump);
		return;
	}
	place = span_skip(place, span_find_last_char(place, '/') + 1);
	int64_t number = 0;
	token_strip_line_number(&place, &number);
	dump_frame(dump, name, span_contains(place, ".") ? place : SPAN(""), number);
}

// The virtual machine's own threads have no frames, and are not counted.
static void close_thread(struct dump *dump)
{
	if (!dump->stack.len)
		dump_discard(dump);
	dump_close(dump);
}

// The start of a frame, or of a line about a lock.
static bool is_stump(struct span line)
{
	return span_is(line, "a") || span_is(line, "at") ||
	       (line.data[0] == '-' && !span_ends_with(line, ")") && !span_contains(line, "@"));
}

static void read_detail(struct dump *dump, struct span line)
{
	struct span state;
	if (span_strip_prefix(&line, "at ")) {
		read_frame(dump, span_trim_left(line));
	} else if (span_strip_prefix(&line, "java.lang.Thread.State:")) {
		if (dump->labels.len == 1 && span_next_word(&line, &state))
			dump_label(dump, "state", state);
	} else if (dump->is_open && lines_at_open_end(&dump->lines) && is_stump(line)) {
		dump_cut_off(dump);
	} else if (line.data[0] != '-') {
		dump_foreign_line(dump);
	}
}

// Where a thread of HotSpot starts, unless native code has attached it.
static enum last_stack judge_root(struct span name, UNUSED struct span file)
{
	struct span method = span_skip(name, span_find_last_char(name, '.') + 1);
	return token_is_among(method, "run main <clinit> premain agentmain shutdown")
		       ? LAST_STACK_UNKNOWN
		       : LAST_STACK_CUT;
}

// HotSpot's dump runs from a title to a line about JNI. Other writers have the title alone.
enum progress { OUTSIDE, AFTER_TITLE, IN_HOTSPOT_DUMP, IN_DEADLOCK_REPORT };

static void end_dump(struct dump *dump, enum progress *progress, enum progress next)
{
	dump_drop_if_cut(dump, *progress == IN_HOTSPOT_DUMP);
	close_thread(dump);
	*progress = next;
}

static struct error *read_jstack(struct span text, struct profile *profile, struct diag *diag)
{
	CLEANUP(dump_deinit) struct dump dump = dump_start(text, profile, "thread");
	enum progress progress = OUTSIDE;
	while (lines_next(&dump.lines)) {
		struct span line = span_trim(dump.lines.line), name, details;
		if (parse_thread(line, &name, &details)) {
			close_thread(&dump);
			dump_open(&dump, name.len ? name : SPAN("(unnamed)"));
			dump_label(&dump, "state", state_in_heading(details));
			bool is_hotspot = span_contains(details, " nid=");
			dump.judge_root = is_hotspot ? judge_root : NULL;
			if (progress == AFTER_TITLE && is_hotspot)
				progress = IN_HOTSPOT_DUMP;
			else if (progress != IN_HOTSPOT_DUMP)
				progress = OUTSIDE;
		} else if (span_ends_with(line, "Java-level deadlock:")) {
			close_thread(&dump);
			progress = IN_DEADLOCK_REPORT; // It repeats stacks.
		} else if (span_starts_with(line, "JNI global")) {
			close_thread(&dump);
			progress = OUTSIDE;
		} else if (span_starts_with(line, "Full thread dump")) {
			end_dump(&dump, &progress, AFTER_TITLE);
		} else if (line_is_fence(line)) {
			end_dump(&dump, &progress, OUTSIDE);
		} else if (!line.len || span_starts_with(line, "Locked ownable")) {
			close_thread(&dump);
		} else if (progress != IN_DEADLOCK_REPORT) {
			read_detail(&dump, line);
		}
	}
	end_dump(&dump, &progress, OUTSIDE);
	return dump_finish(&dump, diag);
}

const struct reader jstack_reader = {
	.name = "a Java thread dump",
	.read = read_jstack,
	.heading = {{"prio=", " Id=", " - Thread t@"}, is_heading},
};
