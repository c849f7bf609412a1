// lldb's "bt all" and "bt":
//
//	* thread #1, name = 'shop', stop reason = signal SIGSTOP
//	  * frame #0: 0x00007ffff7e0217a libc.so.6`nanosleep + 10
//	    frame #1: 0x000055555555517a shop`serve(port=80) at shop.c:11:3
#include "format/dump/native/native_frames.h"
#include "format/dump/readers.h"

struct shown {
	uint32_t sample, command;
};

struct lldb {
	struct dump dump;
	uint64_t thread, next_frame; // Numbers. The thread's is 0 if it has no heading.
	size_t missing_frames;
	bool is_stop_notice; // It shows one frame of a thread, and is no backtrace.
	bool has_shown_all;
	uint32_t commands;
	// The threads that were counted since the program stopped. Each command may show them
	// again.
	struct number_map index_by_thread;
	VEC(struct shown) shown;
};

static void next_moment(struct lldb *lldb)
{
	number_map_deinit(&lldb->index_by_thread);
	lldb->index_by_thread = (struct number_map){0};
	vec_deinit(&lldb->shown);
	lldb->has_shown_all = false;
}

static void lldb_deinit(struct lldb *lldb)
{
	next_moment(lldb);
	dump_deinit(&lldb->dump);
}

// Of two backtraces of a thread, the longer one counts.
static void close_thread(struct lldb *lldb)
{
	struct dump *dump = &lldb->dump;
	struct profile *profile = dump->builder.profile;
	if (!dump->is_open || dump->stack.len <= (lldb->is_stop_notice ? 1 : 0)) {
		dump_discard(dump);
		return;
	}
	dump_close(dump);
	struct shown now = {dump->counted, lldb->commands};
	uint32_t index =
		number_map_intern(&lldb->index_by_thread, lldb->thread, (uint32_t)lldb->shown.len);
	if (index == lldb->shown.len)
		vec_push(&lldb->shown, now);
	struct shown *before = &lldb->shown.items[index];
	if (before->command != now.command) {
		bool is_longer = profile->samples.items[now.sample].depth >=
				 profile->samples.items[before->sample].depth;
		--*profile_values(profile, is_longer ? before->sample : now.sample);
		now.sample = is_longer ? now.sample : before->sample;
	}
	*before = now;
}

static bool take_number(struct span *line, const char *word, uint64_t *number_out)
{
	token_take(line, "*");
	return token_take(line, word) && span_take_u64(line, 10, number_out) &&
	       *number_out < UINT32_MAX;
}

static bool is_operator_char(char c)
{
	return c && strchr("<>=-", c);
}

// lldb puts the arguments' values where their types stood, and these may hold anything.
static struct span without_arguments(struct span call)
{
	size_t depth = 0;
	for (struct span rest = call; rest.len;) {
		struct span name = span_head(call, call.len - rest.len);
		if (span_ends_with(name, "operator") &&
		    (span_strip_prefix(&rest, "()") ||
		     token_take_while(&rest, is_operator_char).len))
			continue;
		char c = rest.data[0];
		if (c == '(' && !depth && name.len && !span_ends_with(name, ".") &&
		    !span_starts_with(rest, "(anonymous "))
			return name;
		depth += (size_t)(c == '<') - (size_t)(c == '>' && depth);
		rest = span_skip(rest, 1);
	}
	return call;
}

// The frame's name is still all that follows the library.
static void parse_call(struct native_frame *frame)
{
	struct span call = frame->name;
	while (span_strip_suffix(&call, " [opt]") || span_strip_suffix(&call, " [inlined]") ||
	       span_strip_suffix(&call, " [artificial]"))
		continue;
	struct span place = call, before;
	for (struct span after; span_cut(place, " at ", &before, &after);)
		place = after;
	if (place.data != call.data && native_frames_parse_place(place, frame))
		call.len = (size_t)(place.data - call.data) - strlen(" at ");
	// Before version 21, an inlined function follows the one that it is part of.
	if (span_cut(call, " [inlined] ", &before, &place))
		call = place;
	call = without_arguments(span_head(call, span_find(call, SPAN(" + "))));
	frame->name = span_starts_with(call, "___lldb_unnamed_symbol") ? SPAN("") : call;
}

static bool parse_frame(struct span line, struct native_frame *frame_out)
{
	*frame_out = (struct native_frame){0};
	if (!take_number(&line, "frame #", &frame_out->number) || !token_take(&line, ":"))
		return false;
	bool has_address = token_take_address(&line, &(uint64_t){0});
	if (!span_cut(span_trim(line), "`", &frame_out->library, &frame_out->name))
		return has_address;
	parse_call(frame_out);
	return true;
}

static bool is_heading(struct span line)
{
	struct native_frame frame;
	return parse_frame(line, &frame) && frame.number == 0;
}

static void open_thread(struct lldb *lldb, uint64_t number, struct span details)
{
	close_thread(lldb);
	struct span name;
	AUTO_FREE char *stand_in = memory_printf("#%u", (unsigned)number);
	if (span_cut(details, "name = '", &(struct span){0}, &name))
		name = span_head(name, span_find_char(name, '\''));
	else
		name = span_of(number ? stand_in : "");
	dump_open(&lldb->dump, name);
	lldb->thread = number;
	lldb->next_frame = 0;
}

static void read_frame(struct lldb *lldb, struct native_frame frame)
{
	struct dump *dump = &lldb->dump;
	if (frame.number == 0 && (!dump->is_open || dump->stack.len)) {
		// With no heading, it may be the answer to "frame select 0".
		open_thread(lldb, 0, SPAN(""));
		lldb->is_stop_notice = lldb->commands > 0;
	}
	if (!dump->is_open && lldb->commands)
		return; // The answer to "up".
	if (frame.number < lldb->next_frame) {
		skipped_lines_skip(&dump->skipped, dump->lines.line);
		return;
	}
	lldb->missing_frames += frame.number - lldb->next_frame;
	lldb->next_frame = frame.number + 1;
	if (span_is(frame.name, "operator") || span_ends_with(frame.name, "::operator")) {
		// The values stood between the brackets of its name.
		dump->name.len = 0;
		buffer_add(&dump->name, frame.name);
		buffer_add_string(&dump->name, "()");
		frame.name = buffer_span(&dump->name);
	}
	native_frames_add(dump, frame);
}

static void read_command(struct lldb *lldb, struct span command)
{
	close_thread(lldb);
	lldb->commands++;
	lldb->is_stop_notice = false;
	if (!span_ends_with(command, " all"))
		return;
	if (lldb->has_shown_all)
		next_moment(lldb);
	lldb->has_shown_all = true;
}

static void read_line(struct lldb *lldb, struct span line)
{
	struct dump *dump = &lldb->dump;
	struct span rest = line;
	struct native_frame frame;
	uint64_t number;
	if (take_number(&rest, "thread #", &number)) {
		open_thread(lldb, number, rest);
		dump_expect_frames(dump);
	} else if (parse_frame(line, &frame) &&
		   !dump_breaks_off_in(dump, span_skip(line, span_find_char(line, ':')))) {
		read_frame(lldb, frame);
	} else if (dump->is_open && (span_starts_with(line, "frame #") ||
				     (line.len && lines_at_open_end(&dump->lines) &&
				      span_equal(line, span_head(SPAN("frame #"), line.len))))) {
		dump_broken_frame(dump);
	} else if (span_starts_with(line, "(lldb)")) {
		read_command(lldb, line);
	} else if (span_strip_prefix(&line, "Process ") && token_take_digits(&line).len) {
		close_thread(lldb);
		next_moment(lldb);
		lldb->is_stop_notice = span_is(line, " stopped");
	} else if (line_is_fence(line)) {
		dump_drop_if_cut(dump, false);
		close_thread(lldb);
	} else if (line.len) {
		dump_foreign_line(dump);
	}
}

static struct error *read_lldb(struct span text, struct profile *profile, struct diag *diag)
{
	CLEANUP(lldb_deinit) struct lldb lldb = {dump_start(text, profile, "thread")};
	while (lines_next(&lldb.dump.lines))
		read_line(&lldb, span_trim(lldb.dump.lines.line));
	dump_drop_if_cut(&lldb.dump, false);
	lldb.is_stop_notice &= profile->samples.len > 0; // One frame counts if it is all there is.
	close_thread(&lldb);
	TRY(dump_finish(&lldb.dump, diag));
	native_frames_finish(profile, lldb.missing_frames, diag);
	return NULL;
}

const struct reader lldb_reader = {
	.name = "an lldb backtrace",
	.read = read_lldb,
	.heading = {{"frame #0:"}, is_heading},
};
