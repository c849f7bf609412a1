// The Linux kernel's traces: of hung tasks, sysrq, lockups and warnings, and /proc/PID/stack.
//
//	INFO: task shop:410 blocked for more than 120 seconds.
//	task:shop            state:D stack:0     pid:410 ppid:1 flags:0x00004002
//	Call Trace:
//	 __schedule+0x2d1/0x870
//	 ? finish_wait+0x80/0x80
//	 cart_wait+0x133/0x270 [cartfs]
#include "format/dump/dump.h"
#include "format/dump/kernel/kernel_entries.h"
#include "format/dump/readers.h"

// What the lines before a trace say.
struct task {
	struct span name, state;
	int64_t tid, blocked_seconds;
	struct span running_in; // From the registers. On x86 the trace starts with its caller.
};

struct kernel {
	struct dump dump;
	struct task task;
	bool end_is_due; // "<TASK>" has come.
};

static void kernel_deinit(struct kernel *kernel)
{
	dump_deinit(&kernel->dump);
}

struct frame {
	struct span name, file;
	int64_t line_number;
	struct span caller; // 32-bit ARM prints two on each line.
	bool has_address;
	bool is_stale; // An address that merely lay on the stack.
};

static bool is_symbol_char(char c)
{
	return char_is_alphanumeric(c) || c == '_' || c == '.' || c == '$';
}

// "[<ffffffff8135067c>]", "[<0>]", or PowerPC's "[c00000000fd47a10]".
static bool take_address(struct span *rest)
{
	struct span after = *rest;
	if (!token_take(&after, "["))
		return false;
	bool is_marked = span_strip_prefix(&after, "<");
	size_t digits = token_take_while(&after, char_is_hex).len;
	if (digits < (is_marked ? 1 : 8) || !span_strip_prefix(&after, is_marked ? ">]" : "]"))
		return false;
	*rest = after;
	return true;
}

// "NAME+0xOFFSET/0xSIZE"
static bool take_symbol(struct span *rest, struct span *name_out)
{
	token_take_space(rest);
	*name_out = token_take_while(rest, is_symbol_char);
	return name_out->len && span_strip_prefix(rest, "+") &&
	       token_take_address(rest, &(uint64_t){0}) && span_strip_prefix(rest, "/") &&
	       token_take_address(rest, &(uint64_t){0});
}

// "[<c0776938>] (schedule) from [<c014ac8c>] (io_schedule+0x20/0x40)", lately without brackets.
static bool parse_arm_frame(struct span line, struct frame *frame)
{
	struct span callee;
	if (!span_cut(line, " from ", &callee, &line))
		return false;
	token_take(&callee, "(");
	token_take_space(&callee);
	frame->name = token_take_while(&callee, is_symbol_char);
	take_address(&line);
	token_take(&line, "(");
	return frame->name.len && take_symbol(&line, &frame->caller);
}

// Once decoded, a frame has its source after it, and an inlined one has no offset.
static bool parse_frame(struct span line, struct frame *frame_out)
{
	*frame_out = (struct frame){0};
	// Old kernels mark a change of stack on the line of a frame, and s390 has brackets.
	if (!token_take(&line, "<IRQ>") && !token_take(&line, "<EOI>"))
		token_take(&line, "(");
	while (take_address(&line))
		frame_out->has_address = true;
	if (parse_arm_frame(line, frame_out))
		return true;
	frame_out->is_stale = token_take(&line, "?") || span_ends_with(line, "(unreliable)");
	bool has_offset = take_symbol(&line, &frame_out->name);
	struct span place = SPAN(""), rest = line;
	span_next_word(&rest, &place);
	span_strip_prefix(&place, "(");
	span_strip_suffix(&place, ")");
	if (frame_out->name.len && span_starts_with(line, " ") && span_contains(place, "/") &&
	    token_strip_line_number(&place, &frame_out->line_number))
		frame_out->file = place;
	if (!has_offset && !line.len && span_starts_with(frame_out->name, "0x")) {
		// Old kernels end /proc/PID/stack with all bits set.
		frame_out->is_stale |= span_ends_with(frame_out->name, "ffffffff");
		frame_out->name = SPAN("[unknown]");
		return true;
	}
	return has_offset || frame_out->file.len;
}

static bool starts_trace(struct span line)
{
	return span_is(line, "Call Trace:") || span_is(line, "Call trace:");
}

static bool is_heading(struct span line)
{
	struct frame frame;
	// A line with escapes is a whole trace, which has to be unfolded first.
	return starts_trace(line) || (span_starts_with(line, "[<") && !span_contains(line, "\\n") &&
				      parse_frame(line, &frame));
}

static bool has_frame(struct span text)
{
	for (struct span line; span_next_line(&text, &line);)
		if (span_contains(line, "/") && parse_frame(span_trim(line), &(struct frame){0}))
			return true;
	return false;
}

static void close_trace(struct kernel *kernel)
{
	struct dump *dump = &kernel->dump;
	if (dump->is_open && !dump->stack.len) // The task is there, if all its frames are stale.
		dump_final_frame(dump, SPAN("[unknown]"), SPAN(""), 0);
	dump_close(dump);
	kernel->end_is_due = false;
}

static void open_trace(struct kernel *kernel)
{
	struct dump *dump = &kernel->dump;
	struct task task = kernel->task;
	close_trace(kernel);
	dump_open(dump, task.name);
	dump_label(dump, "state", task.state);
	dump_label_number(dump, "tid", task.tid);
	if (task.blocked_seconds) {
		dump_label_number(dump, "wait", task.blocked_seconds);
		vec_last(&dump->labels).unit =
			profile_intern(dump->builder.profile, SPAN("seconds"));
	}
	if (task.running_in.len)
		dump_final_frame(dump, task.running_in, SPAN(""), 0);
	kernel->task = (struct task){0};
}

static int64_t number_after(struct span line, const char *key)
{
	int64_t number;
	return span_cut(line, key, &(struct span){0}, &line) &&
			       span_to_i64(token_take_digits(&line), &number)
		       ? number
		       : 0;
}

// Before Linux 5.9: "NAME STATE ... PID PARENT 0xFLAGS".
static bool parse_old_task(struct span line, struct task *task)
{
	struct span word, last[3] = {0};
	for (struct span rest = line; span_next_word(&rest, &word);) {
		if (!task->state.len && word.data != line.data && word.len == 1 &&
		    token_is_among(word, "R S D T t X Z P I")) {
			task->state = word;
			task->name = span_trim(span_head(line, (size_t)(word.data - line.data)));
		}
		last[0] = last[1];
		last[1] = last[2];
		last[2] = word;
	}
	return task->state.len && span_starts_with(last[2], "0x") &&
	       span_to_i64(last[0], &task->tid);
}

static bool parse_task(struct span line, struct task *task_out)
{
	*task_out = (struct task){0};
	struct span name, rest;
	if (span_strip_prefix(&line, "INFO: task ") && span_cut(line, " blocked ", &name, &rest)) {
		task_out->blocked_seconds = number_after(rest, "for more than ");
		token_strip_line_number(&name, &task_out->tid);
		task_out->name = name;
		return task_out->blocked_seconds > 0;
	}
	if (span_strip_prefix(&line, "task:") && span_cut(line, " state:", &name, &rest)) {
		*task_out = (struct task){span_trim(name), span_head(rest, 1),
					  number_after(rest, " pid:")};
		return true;
	}
	if (span_starts_with(line, "CPU: ") && span_cut(line, " Comm: ", &rest, &name)) {
		static const char *const ends[] = {" Not tainted", " Tainted:", " Kdump:"};
		for (size_t i = 0; i < ARRAY_LEN(ends); i++)
			name = span_head(name, span_find(name, span_of(ends[i])));
		*task_out = (struct task){.name = name, .tid = number_after(rest, "PID: ")};
		return true;
	}
	return parse_old_task(line, task_out);
}

// A task is named by up to three lines.
static void read_task(struct kernel *kernel, struct task task)
{
	close_trace(kernel);
	struct task before = kernel->task;
	if (before.name.len && before.tid == task.tid) {
		task.blocked_seconds = MAX(task.blocked_seconds, before.blocked_seconds);
		task.state = task.state.len ? task.state : before.state;
	} else if (before.name.len) {
		kernel->dump.frameless++;
	}
	kernel->task = task;
}

static bool is_at_entry(const struct dump *dump)
{
	return kernel_entries_include(last_stack_root(dump->builder.profile, &dump->stack));
}

static void read_frame(struct kernel *kernel, struct frame frame)
{
	struct dump *dump = &kernel->dump;
	if (frame.is_stale && (dump->is_open || !frame.has_address))
		return;
	// The files of /proc/PID/task/*/stack have no heading, or one of the user's own.
	bool is_next =
		frame.has_address && is_at_entry(dump) && !kernel_entries_include(frame.name);
	is_next |= span_contains(dump->lines.line, "[<0>]") && dump->skipped.doubtful.count;
	if (is_next || (!dump->is_open && (frame.has_address || frame.caller.len)))
		open_trace(kernel);
	if (frame.is_stale)
		return;
	if (!frame.caller.len || !dump->stack.len)
		dump_final_frame(dump, frame.name, frame.file, frame.line_number);
	if (frame.caller.len)
		dump_final_frame(dump, frame.caller, SPAN(""), 0);
}

// Inside a trace, the registers are those of the code that was interrupted.
static void read_instruction_pointer(struct kernel *kernel, struct span place)
{
	struct span name;
	if (!take_symbol(&place, &name))
		return;
	if (kernel->dump.is_open)
		dump_final_frame(&kernel->dump, name, SPAN(""), 0);
	else
		kernel->task.running_in = name;
}

// Registers, as in "RAX: 0000000000000000" or "r10:c1024200", and marks such as "<IRQ>".
static bool is_detail(struct span line)
{
	enum { LONGEST_REGISTER = 8 };
	return span_starts_with(line, "<") || span_starts_with(line, "Exception stack") ||
	       span_find_char(line, ':') <= LONGEST_REGISTER;
}

static void read_line(struct kernel *kernel, struct span line)
{
	struct dump *dump = &kernel->dump;
	struct frame frame;
	struct task task;
	if (parse_frame(line, &frame)) {
		read_frame(kernel, frame);
	} else if (starts_trace(line)) {
		open_trace(kernel);
		dump_expect_frames(dump);
	} else if (parse_task(line, &task)) {
		read_task(kernel, task);
	} else if (span_strip_prefix(&line, "RIP: 0010:")) {
		read_instruction_pointer(kernel, line);
	} else if (span_is(line, "<TASK>")) {
		kernel->end_is_due = true;
	} else if (span_is(line, "</TASK>") || span_starts_with(line, "---") ||
		   span_starts_with(line, "==") || line_is_fence(line) ||
		   (!line.len && dump->stack.len && !kernel->end_is_due) ||
		   (span_starts_with(line, "/proc/") && !span_contains(line, " "))) {
		close_trace(kernel);
	} else if (line.len && !is_detail(line)) {
		dump_foreign_line(dump);
	}
}

static struct error *read_traces(struct span text, struct profile *profile, struct diag *diag)
{
	CLEANUP(kernel_deinit) struct kernel kernel = {dump_start(text, profile, "thread")};
	while (lines_next(&kernel.dump.lines))
		read_line(&kernel, span_trim(kernel.dump.lines.line));
	if (!is_at_entry(&kernel.dump))
		dump_drop_if_cut(&kernel.dump, kernel.end_is_due);
	close_trace(&kernel);
	kernel.dump.frameless += kernel.task.name.len > 0;
	return dump_finish(&kernel.dump, diag);
}

const struct reader kernel_reader = {
	.name = "kernel traces",
	.recognizes = has_frame,
	.read = read_traces,
	.heading = {{"Call Trace:", "Call trace:", "[<"}, is_heading},
};
