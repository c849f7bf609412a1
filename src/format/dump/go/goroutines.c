// Go's tracebacks: /debug/pprof/goroutine?debug=2, panics, SIGQUIT and test time-outs.
//
//	goroutine 18 [chan receive, 12 minutes]:
//	FRAMES
//	created by main.serve in goroutine 1
//		/src/shop/main.go:66 +0xd5
#include "format/dump/dump.h"
#include "format/dump/go/go_frames.h"
#include "format/dump/go/go_heading.h"
#include "format/dump/go/go_scan.h"
#include "format/dump/go/wait_counts.h"
#include "format/dump/readers.h"
#include "format/paste/locate.h"
#include "format/text/go_labels.h"

// A message belongs to the next goroutine, unless more than this many other lines come between.
enum { PANIC_REACH = 30 };

// What reading any record with a certain key does.
struct kind {
	uint32_t sample, line_count;
	bool has_creator;
};

struct traceback {
	struct dump dump;
	struct go_frames frames;
	struct wait_counts waits;
	VEC(bool) location_has_hex;
	VEC(struct kind) kinds;
	struct text_map kind_by_key;
	str_id state_key, creator_key, creator_place_key;

	uint32_t sample;  // Of the last goroutine that was counted, without its wait.
	uint32_t minutes; // That the open goroutine has waited.
	struct span call; // The name of a frame whose second line is yet to come.
	struct span previous_line;
	struct span heading; // Of the open goroutine.
	size_t goroutines, creators, other_lines;
	bool in_other_stack;	// Frames are of the scheduler's stack, or of an ancestor.
	bool registers_are_due; // They end the dump that a signal causes.
	struct buffer panic;
	size_t lines_since_panic;
};

static void traceback_deinit(struct traceback *traceback)
{
	dump_deinit(&traceback->dump);
	go_frames_deinit(&traceback->frames);
	wait_counts_deinit(&traceback->waits);
	vec_deinit(&traceback->location_has_hex);
	vec_deinit(&traceback->kinds);
	text_map_deinit(&traceback->kind_by_key);
	buffer_deinit(&traceback->panic);
}

static bool is_heading(struct span line)
{
	return go_heading_parse(line, &(struct go_heading){0});
}

static void add_text_label(struct dump *dump, str_id key, struct span text)
{
	if (text.len)
		vec_push(&dump->labels, {key, profile_intern(dump->builder.profile, text)});
}

// A call without its second line is a damaged frame if the stack goes on, and else just text.
static void abandon_call(struct traceback *traceback)
{
	if (traceback->call.len && traceback->dump.is_open)
		skipped_lines_doubt(&traceback->dump.skipped, traceback->call);
	traceback->call = SPAN("");
}

static void count_goroutine(struct traceback *traceback, uint32_t sample, uint32_t minutes)
{
	traceback->sample = sample;
	if (minutes)
		wait_counts_add(&traceback->waits, sample, minutes);
	else
		++*profile_values(traceback->dump.builder.profile, sample);
}

static void end_stack(struct traceback *traceback, bool other_follows)
{
	if (traceback->call.len && traceback->dump.is_open && span_contains(traceback->call, "."))
		skipped_lines_skip(&traceback->dump.skipped, traceback->call);
	traceback->call = SPAN("");
	traceback->in_other_stack = other_follows;
	if (traceback->dump.is_open)
		count_goroutine(traceback, dump_sample(&traceback->dump), traceback->minutes);
	dump_discard(&traceback->dump);
}

// Go names the creator of all goroutines but the main one, the scheduler's, those that call from C,
// and the runtime's own, such as runtime.runFinalizers. Some tools leave those lines out, so
// nearly all the others must have one.
static bool is_creator_due(const struct traceback *traceback, struct span root)
{
	struct span heading = traceback->heading;
	return traceback->dump.is_open && traceback->creators &&
	       !span_starts_with(root, "runtime.run") &&
	       traceback->goroutines - traceback->creators <= 2 + traceback->goroutines / 16 &&
	       !span_contains(heading, "goroutine 0 ") && !span_contains(heading, "goroutine 1 ") &&
	       !span_contains(heading, "locked to thread");
}

// Where Go prints frame pointers, it hides no frame, and each goroutine starts in runtime.goexit.
// Else the main one starts in main.main, or in a package's initializer.
static enum last_stack judge_goroutine(const struct traceback *traceback, struct span root)
{
	const char *start = traceback->heading.data;
	if (!root.len || span_contains(traceback->heading, "goroutine 0 "))
		return LAST_STACK_UNKNOWN;
	struct span text = {start, (size_t)(traceback->dump.lines.rest.data - start)};
	if (span_is(root, "runtime.goexit") || span_contains(text, "additional frames elided"))
		return LAST_STACK_WHOLE;
	if (span_contains(text, " fp=0x"))
		return LAST_STACK_CUT;
	if (!span_contains(traceback->heading, "goroutine 1 ") || span_contains(root, ".init"))
		return LAST_STACK_UNKNOWN;
	return span_ends_with(root, ".main") ? LAST_STACK_WHOLE : LAST_STACK_CUT;
}

// At the end of the text or of its code block.
static void end_traceback(struct traceback *traceback)
{
	struct dump *dump = &traceback->dump;
	struct span root = last_stack_root(dump->builder.profile, &dump->stack);
	dump_drop_as_judged(dump, judge_goroutine(traceback, root),
			    traceback->registers_are_due || is_creator_due(traceback, root));
	traceback->registers_are_due = false;
	end_stack(traceback, false);
}

// No goroutine is to blame if all are blocked. The main one is the place to look, unless it has
// ended.
static void place_panic(struct dump *dump, struct span message)
{
	if (!span_ends_with(message, " - deadlock!") ||
	    span_contains(dump->lines.line, "goroutine 1 ")) {
		dump_label(dump, "panic", message);
		return;
	}
	struct profile *profile = dump->builder.profile;
	AUTO_FREE char *text = memory_printf("Fatal error: %.*s", SPAN_ARG(message));
	str_id comment = profile_intern(profile, span_of(text));
	if (!profile->comments.len || vec_last(&profile->comments) != comment)
		vec_push(&profile->comments, comment);
}

static void start_goroutine(struct traceback *traceback, const struct go_heading *heading)
{
	struct dump *dump = &traceback->dump;
	end_stack(traceback, false);
	dump_open(dump, SPAN(""));
	traceback->heading = dump->lines.line;
	traceback->goroutines++;
	traceback->minutes = heading->minutes;
	go_labels_parse(heading->labels, dump->builder.profile, &dump->labels);
	add_text_label(dump, traceback->state_key, heading->state);
	if (traceback->panic.len && traceback->lines_since_panic <= PANIC_REACH)
		place_panic(dump, buffer_span(&traceback->panic));
	traceback->panic.len = 0;
	dump_expect_frames(dump);
	go_frames_take(&traceback->frames, &dump->lines, &dump->builder, &dump->stack);
}

// The next line is "FILE:LINE +0x1e".
static void label_creator_place(struct traceback *traceback)
{
	struct lines ahead = traceback->dump.lines;
	if (!lines_next(&ahead))
		return;
	struct span line = span_trim(ahead.line), place, offset;
	bool is_whole = span_cut(line, " +0x", &place, &offset) || !lines_at_open_end(&ahead);
	if (is_whole && go_frames_is_place(line))
		add_text_label(&traceback->dump, traceback->creator_place_key, place);
}

static void read_creator(struct traceback *traceback, struct span creator)
{
	struct dump *dump = &traceback->dump;
	// The frames are whole by now, even if the text ends here.
	if (lines_at_last(&dump->lines)) {
		dump->skipped.is_cut_off |= dump->is_open;
	} else if (dump->is_open) {
		add_text_label(dump, traceback->creator_key, go_heading_creator(creator));
		label_creator_place(traceback);
		skipped_lines_stack_goes_on(&dump->skipped);
		traceback->creators++;
	}
	end_stack(traceback, traceback->in_other_stack);

	if (span_starts_with(dump->lines.rest, "\t") && lines_next(&dump->lines) &&
	    lines_at_open_end(&dump->lines) && !go_frames_is_place(span_trim(dump->lines.line)))
		dump->skipped.is_cut_off = true;
}

static bool find_panic_message(struct span line, struct span *message_out)
{
	struct span before;
	*message_out = line;
	if (span_strip_prefix(message_out, "panic: ") ||
	    span_strip_prefix(message_out, "fatal error: "))
		return true;
	// The HTTP server recovers, and logs "http: panic serving ADDRESS: MESSAGE".
	if (span_cut(line, ": panic serving ", &before, message_out))
		return span_cut(*message_out, ": ", &before, message_out);
	// A crash in C code. SIGQUIT only asks for the dump.
	*message_out = line;
	return span_starts_with(line, "SIGSEGV: ") || span_starts_with(line, "SIGABRT: ") ||
	       span_starts_with(line, "SIGBUS: ") || span_starts_with(line, "SIGILL: ");
}

static void read_panic(struct traceback *traceback, struct span message)
{
	// Each goroutine that runs into a fatal error may print it.
	if (span_equal(message, buffer_span(&traceback->panic)))
		traceback->panic.len = 0;
	// A panic while panicking comes on the very next line.
	if (traceback->panic.len && traceback->lines_since_panic == 0)
		buffer_add_string(&traceback->panic, "; then ");
	else
		traceback->panic.len = 0;
	buffer_add(&traceback->panic, message);
	traceback->lines_since_panic = 0;
}

// gccgo prints no arguments, nor does Go for a C function.
static bool is_bare_name(struct span line, struct span place)
{
	return span_contains(place, "pc=0x") ||
	       (!span_contains(line, " ") && !span_contains(line, "(") &&
		!span_contains(place, " +0x") && !go_frames_is_place(line));
}

static void read_place(struct traceback *traceback, struct span place)
{
	struct dump *dump = &traceback->dump;
	struct span name = traceback->call;
	traceback->call = SPAN("");
	if (!name.len && dump->skipped.doubtful.count &&
	    is_bare_name(traceback->previous_line, place)) {
		name = traceback->previous_line;
		dump->skipped.doubtful.count--;
	}
	if (!dump->is_open) {
		if (name.len && !traceback->in_other_stack)
			skipped_lines_skip(&dump->skipped, name);
	} else if (!name.len) {
		skipped_lines_skip(&dump->skipped, place);
	} else if (dump_breaks_off_in(dump, place) ||
		   (lines_at_last(&dump->lines) && span_contains(place, " fp=") &&
		    !span_contains(place, " pc=0x"))) {
		dump_cut_off(dump);
	} else {
		skipped_lines_stack_goes_on(&dump->skipped);
		vec_push(&dump->stack, go_frames_location(&dump->builder, name, place));
		go_frames_take(&traceback->frames, &dump->lines, &dump->builder, &dump->stack);
	}
}

// Whether the last line of the text is the start of a line of a traceback, and not other text.
static bool is_stump(const struct traceback *traceback, struct span line)
{
	const struct dump *dump = &traceback->dump;
	bool is_open_end = lines_at_open_end(&dump->lines);
	if (dump_breaks_off_in_heading(dump, "goroutine "))
		return true;
	if (!dump->is_open || dump->skipped.doubtful.count)
		return false;
	if (traceback->call.len)
		return true;
	struct span name = span_head(line, span_find_char(line, '('));
	if (span_contains(name, " ") || !name.len || name.data[0] < 'a' || name.data[0] > 'z')
		return span_equal(line, span_head(SPAN("created by"), line.len));
	return is_open_end || span_contains(name, "/") || span_contains(line, "(") ||
	       span_find_char(name, '.') < name.len - 1;
}

// "rax    0x0"
static bool is_register(struct span line)
{
	return token_take_while(&line, char_is_alphanumeric).len &&
	       token_take_address(&line, &(uint64_t){0}) && !line.len;
}

static void read_other_line(struct traceback *traceback, struct span line)
{
	struct dump *dump = &traceback->dump;
	struct span name = go_frames_name(line), rest;
	struct go_heading heading;
	size_t start;
	traceback->other_lines++;
	if (go_frames_is_place(line)) {
		read_place(traceback, line);
	} else if (lines_at_last(&dump->lines) && is_stump(traceback, line)) {
		if (span_starts_with(line, "goroutine "))
			end_stack(traceback, false);
		dump_cut_off(dump);
	} else if (name.len) {
		abandon_call(traceback);
		traceback->call = name;
	} else if (span_starts_with(line, "[originating from ") ||
		   span_is(line, "runtime stack:")) {
		end_stack(traceback, true);
	} else if (find_panic_message(line, &rest)) {
		dump_foreign_line(dump);
		read_panic(traceback, rest);
	} else if ((start = locate_in_line(&goroutines_reader.heading, line)) != NOT_FOUND) {
		go_heading_parse(span_skip(line, start), &heading);
		start_goroutine(traceback, &heading);
	} else if (line_is_fence(line)) {
		end_traceback(traceback);
	} else if (!span_ends_with(line, " elided...") &&
		   !span_ends_with(line, "stack unavailable")) {
		dump_foreign_line(dump);
		traceback->lines_since_panic++;
		traceback->registers_are_due =
			(span_starts_with(line, "PC=0x") && span_contains(line, " m=")) ||
			(traceback->registers_are_due && !is_register(line));
	}
}

static void read_line(struct traceback *traceback)
{
	lines_next(&traceback->dump.lines);
	struct span line = span_trim(traceback->dump.lines.line), rest = line;
	struct go_heading heading;
	if (!line.len)
		end_stack(traceback, false);
	else if (span_strip_prefix(&rest, "created by "))
		read_creator(traceback, rest);
	else if (go_heading_parse(line, &heading))
		start_goroutine(traceback, &heading);
	else
		read_other_line(traceback, line);
	traceback->previous_line = line;
}

// It goes further if the lines there belong to those before.
static void read_until(struct traceback *traceback, const char *end)
{
	while (traceback->dump.lines.rest.data < end)
		read_line(traceback);
}

// A record's key would leave such text out.
static bool has_hex(const struct profile *profile, str_id text)
{
	return span_contains(profile_text(profile, text), "0x");
}

static bool sample_has_hex(struct traceback *traceback, const struct sample *sample)
{
	const struct profile *profile = traceback->dump.builder.profile;
	for (size_t i = traceback->location_has_hex.len; i < profile->locations.len; i++) {
		const struct line *line = profile_lines(profile, &profile->locations.items[i]);
		struct function function = profile->functions.items[line->function];
		vec_push(&traceback->location_has_hex,
			 has_hex(profile, function.name) || has_hex(profile, function.file));
	}
	for (size_t i = 0; i < sample->depth; i++)
		if (traceback->location_has_hex.items[profile_stack(profile, sample)[i]])
			return true;
	struct label_list labels = labels_of(profile, sample->label_set);
	vec_for_each (label, &labels)
		if (has_hex(profile, label->text))
			return true;
	return false;
}

// It is remembered if it is one goroutine and a blank line, just as Go prints them.
static void read_new_record(struct traceback *traceback, const struct go_record *record)
{
	const struct profile *profile = traceback->dump.builder.profile;
	const struct lines *lines = &traceback->dump.lines;
	const char *end = record->text.data + record->text.len;
	size_t goroutines = traceback->goroutines, creators = traceback->creators;
	size_t other_lines = traceback->other_lines, line_number = lines->number;
	traceback->sample = NO_INDEX;
	read_until(traceback, end);
	if (traceback->sample == NO_INDEX || lines->rest.data != end ||
	    traceback->previous_line.len || traceback->other_lines > other_lines ||
	    traceback->goroutines > goroutines + 1 ||
	    sample_has_hex(traceback, &profile->samples.items[traceback->sample]))
		return;
	text_map_put(&traceback->kind_by_key, record->key, (uint32_t)traceback->kinds.len);
	vec_push(&traceback->kinds, {traceback->sample, (uint32_t)(lines->number - line_number),
				     traceback->creators > creators});
}

// It leaves all as reading the record's lines would.
static void repeat_record(struct traceback *traceback, const struct go_record *record,
			  const struct kind *kind)
{
	struct lines *lines = &traceback->dump.lines;
	count_goroutine(traceback, kind->sample, record->minutes);
	traceback->goroutines++;
	traceback->creators += kind->has_creator;
	lines->rest = span_skip(lines->rest, record->text.len);
	lines->number += kind->line_count;
	lines->line = traceback->previous_line = SPAN("");
}

static void read_piece(struct traceback *traceback, const struct go_piece *piece)
{
	vec_for_each (record, &piece->records)
		text_map_prefetch(&traceback->kind_by_key, record->key);
	vec_for_each (record, &piece->records) {
		read_until(traceback, record->text.data);
		if (traceback->dump.lines.rest.data != record->text.data || traceback->panic.len)
			continue;
		end_stack(traceback, false);
		uint32_t kind = text_map_get(&traceback->kind_by_key, record->key);
		if (kind == NO_INDEX)
			read_new_record(traceback, record);
		else
			repeat_record(traceback, record, &traceback->kinds.items[kind]);
	}
	read_until(traceback, piece->text.data + piece->text.len);
}

static void read_lines(struct traceback *traceback, struct blob input)
{
	CLEANUP(scan_destroyp) struct scan *scan = scan_start(input, &go_scanner, NULL);
	for (const struct go_piece *piece; (piece = scan_next(scan));)
		read_piece(traceback, piece);
}

static struct error *read_goroutines(struct blob input, struct profile *profile, struct diag *diag)
{
	CLEANUP(traceback_deinit)
	struct traceback traceback = {.dump = dump_start(input.bytes, profile, "goroutine")};
	traceback.dump.is_mapped = input.is_mapped;
	traceback.state_key = profile_intern(profile, SPAN("state"));
	traceback.creator_key = profile_intern(profile, SPAN("created_by"));
	traceback.creator_place_key = profile_intern(profile, SPAN("created_at"));

	read_lines(&traceback, input);
	end_traceback(&traceback);
	wait_counts_finish(&traceback.waits, profile);
	return dump_finish(&traceback.dump, diag);
}

const struct reader goroutines_reader = {
	.name = "a goroutine dump",
	.read_blob = read_goroutines,
	.heading = {{"goroutine "}, is_heading},
};
