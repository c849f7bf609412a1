// gdb's "bt" and "thread apply all bt", with or without "full", and pstack:
//
//	Thread 2 (Thread 0x7f3a5c1fe700 (LWP 812) "worker"):
//	#0  0x00007f3a5d0e6df2 in pause () from /lib/libc.so.6
//	#1  idle (seconds=3) at pool.c:17
#include "base/path.h"
#include "format/dump/native/native_frames.h"
#include "format/dump/native/sanitizer.h"
#include "format/dump/readers.h"

static bool parse_thread(struct span line, uint64_t *number_out, struct span *name_out)
{
	struct span before, id;
	if (!span_strip_prefix(&line, "Thread ") || !span_take_u64(&line, 10, number_out) ||
	    !span_strip_suffix(&line, "):") || !span_cut(line, " (", &before, &id))
		return false;
	if (span_cut(id, "\"", &before, name_out) && span_contains(*name_out, "\""))
		*name_out = span_head(*name_out, span_find_last_char(*name_out, '"'));
	else
		*name_out = SPAN("");
	if (!name_out->len &&
	    (span_cut(id, "LWP ", &before, &line) || span_cut(id, "process ", &before, &line)))
		*name_out = token_take_digits(&line);
	if (!name_out->len)
		*name_out = id;
	return true;
}

static bool is_in_parameter_name(char c)
{
	return char_is_alphanumeric(c) || c == '_' || c == '~' || c == '#' || c == '.' || c == '@';
}

static bool starts_source(struct span text)
{
	return span_starts_with(text, "at ") || span_starts_with(text, "from ");
}

// A C++ name has parentheses of its own, but none that "NAME=" or the end of the frame follows.
static bool starts_arguments(struct span inside)
{
	bool has_name = token_take_while(&inside, is_in_parameter_name).len > 0;
	return (has_name && span_starts_with(inside, "=")) ||
	       (span_strip_prefix(&inside, ")") &&
		(!inside.len || starts_source(span_trim_left(inside))));
}

// The length of the name before them, which a frame filter leaves empty if it is unknown.
static size_t find_arguments(struct span call)
{
	if (span_starts_with(call, "(") && starts_arguments(span_skip(call, 1)))
		return 0;
	for (struct span rest = call, before; span_cut(rest, " (", &before, &rest);)
		if (starts_arguments(rest))
			return call.len - rest.len - 2;
	return NOT_FOUND;
}

static bool is_library(struct span path)
{
	return span_ends_with(path, ".so") || span_contains(path_base(path), ".so.") ||
	       span_ends_with(path, ".dll") || span_ends_with(path, ".dylib");
}

// Takes the last `mark` and what follows it off the end.
static bool strip_last(struct span *text, const char *mark, struct span *after_out)
{
	bool found = false;
	for (struct span rest = *text, before; span_cut(rest, mark, &before, &rest); found = true)
		*after_out = rest;
	if (found)
		text->len -= after_out->len + strlen(mark);
	return found;
}

static bool take_address(struct span *rest)
{
	struct span after = *rest;
	if (!token_take_address(&after, &(uint64_t){0}) || !token_take(&after, "in "))
		return false;
	*rest = span_trim_left(after);
	return true;
}

// Returns false unless the text is a whole frame.
static bool parse_frame(struct span text, struct native_frame *frame_out)
{
	*frame_out = (struct native_frame){0};
	if (!native_frames_take_number(&text, &frame_out->number))
		return false;
	take_address(&text);
	size_t arguments = find_arguments(text);
	frame_out->name = span_head(text, arguments);
	struct span rest = text, source;
	if (arguments == NOT_FOUND) // Only "<signal handler called>" and the like have none.
		return span_starts_with(text, "<") && span_ends_with(text, ">");
	if (span_ends_with(text, ")"))
		return true;
	if (strip_last(&rest, ") at ", &source)) {
		if (native_frames_parse_place(source, frame_out))
			return true;
		if (is_library(source)) { // With a frame filter, "at" stands for "from" too.
			frame_out->library = source;
			return true;
		}
	}
	return strip_last(&text, ") from ", &frame_out->library);
}

static bool is_heading(struct span line)
{
	struct native_frame frame;
	struct span rest = line;
	return native_frames_take_number(&rest, &frame.number) &&
	       (take_address(&rest) || (parse_frame(line, &frame) && frame.file.len)) &&
	       !sanitizer_is_frame(line);
}

// "--Type <RET> for more, q to quit, c to continue without paging--", or its older wording.
static bool strip_pager_prompt(struct span *line)
{
	struct span rest = *line, prompt;
	if (!token_take(&rest, "--Type <") && !token_take(&rest, "---Type <"))
		return false;
	if (!span_cut(rest, "--", &prompt, &rest))
		return false;
	span_strip_prefix(&rest, "-");
	*line = rest;
	return true;
}

// Passes over the pager's prompts and the answers to go on. Output may follow on a prompt's line.
static bool next_line(struct lines *lines)
{
	while (lines_next(lines)) {
		struct span rest = lines->line;
		if (!strip_pager_prompt(&rest) || span_is(span_trim(rest), "q"))
			return true;
		while (strip_pager_prompt(&rest))
			continue;
		lines->line = rest;
		if (span_trim(rest).len && !span_is(span_trim(rest), "c"))
			return true;
	}
	return false;
}

static bool continues(struct span so_far, struct span next)
{
	struct span text = span_trim(next);
	if (!text.len || text.data[0] == '#')
		return false;
	bool is_whole = parse_frame(so_far, &(struct native_frame){0});
	if (starts_source(text))
		return !is_whole || span_ends_with(so_far, ")");
	return !is_whole && (char_is_space(next.data[0]) || text.data[0] == '(' ||
			     span_ends_with(so_far, ",") || span_ends_with(so_far, "("));
}

// On a terminal gdb breaks a long frame into lines.
static struct span take_wrapped(struct lines *lines, struct buffer *joined)
{
	enum { MOST_LINES = 64 };
	joined->len = 0;
	buffer_add(joined, span_trim(lines->line));
	struct lines ahead = *lines;
	for (size_t i = 0;
	     i < MOST_LINES && next_line(&ahead) && continues(buffer_span(joined), ahead.line);
	     i++) {
		if (!span_ends_with(buffer_span(joined), "("))
			buffer_add_char(joined, ' ');
		buffer_add(joined, span_trim(ahead.line));
		lines->rest = ahead.rest;
		lines->number = ahead.number;
	}
	return buffer_span(joined);
}

static void read_frame(struct native_dump *native, struct buffer *joined)
{
	struct span text = take_wrapped(&native->dump.lines, joined);
	struct native_frame frame;
	// Where only the end of a line is lost, as in a narrow window, the name still serves.
	if (parse_frame(text, &frame) ||
	    (find_arguments(text) != NOT_FOUND && !lines_at_last(&native->dump.lines)))
		native_dump_add(native, frame);
	else
		dump_broken_frame(&native->dump);
}

// Prose has "#12" too, so a frame has to show an address, arguments, or the number that is due.
static bool starts_frame(const struct native_dump *native, struct span line)
{
	uint64_t number = 0;
	struct span rest = line;
	if (native_frames_take_number(&rest, &number) &&
	    (span_starts_with(rest, "0x") || find_arguments(rest) != NOT_FOUND))
		return true;
	if (!native->dump.is_open || !span_strip_prefix(&line, "#"))
		return false;
	if (lines_at_open_end(&native->dump.lines) && !native->dump.skipped.doubtful.count)
		return true;
	return span_take_u64(&line, 10, &number) && number == native->next_number;
}

// What "bt full" adds.
static bool is_about_locals(struct span line)
{
	return char_is_space(line.data[0]) || span_contains(line, " = ") ||
	       span_starts_with(line, "No locals") || span_starts_with(line, "No symbol table");
}

// gdb says that it has come to a program, that it has left it, or that the program has run.
static bool parts_moments(struct span line)
{
	static const char *const starts[] = {
		"GNU gdb ",	   "Attaching to ",    "[Thread debugging ", "Core was generated ",
		"Detaching from ", "[Inferior ",       "Continuing.",	     "Run till exit ",
		"Breakpoint ",	   "Program received "};
	for (size_t i = 0; i < ARRAY_LEN(starts); i++)
		if (span_starts_with(line, starts[i]))
			return true;
	return span_starts_with(line, "Thread ") &&
	       (span_contains(line, " received signal ") || span_contains(line, " hit "));
}

// gdb stops at the main function, which in languages other than C and C++ may have any name.
static enum last_stack judge_root(struct span name, struct span file)
{
	struct span extension = span_skip(file, span_find_last_char(file, '.') + 1);
	if (span_is(name, "main") || span_starts_with(name, "main("))
		return LAST_STACK_WHOLE;
	if (file.len && !token_is_among(extension, "c cc cpp cxx h hh hpp S"))
		return LAST_STACK_UNKNOWN;
	return native_frames_judge_root(name, file);
}

static struct error *read_gdb(struct span text, struct profile *profile, struct diag *diag)
{
	CLEANUP(native_dump_deinit)
	struct native_dump native = {dump_start(text, profile, "thread")};
	CLEANUP(buffer_deinit) struct buffer joined = {0};
	uint64_t number, previous_number = 0;
	while (next_line(&native.dump.lines)) {
		struct span line = span_trim(native.dump.lines.line), name;
		if (parse_thread(line, &number, &name)) {
			native_dump_open_thread(&native, name,
						span_contains(line, "LWP ") ? judge_root : NULL);
			// "thread apply all" counts down to 1.
			native.threads_are_due = number > 1 && number + 1 == previous_number;
			previous_number = number;
		} else if (sanitizer_is_frame(line)) {
			dump_foreign_line(&native.dump);
		} else if (starts_frame(&native, line)) {
			read_frame(&native, &joined);
		} else if (strip_pager_prompt(&line)) { // The answer was to quit.
			dump_drop_if_cut(&native.dump, true);
		} else if (span_starts_with(line, "(More stack frames follow")) {
			dump_mark_incomplete(&native.dump);
		} else if (parts_moments(line)) {
			native_dump_next_moment(&native);
		} else if (native_dump_breaks_off_in_detail(&native)) {
			dump_cut_off(&native.dump);
		} else if (line.len && !is_about_locals(native.dump.lines.line)) {
			native_dump_other_line(&native, "Thread ");
		}
	}
	return native_dump_finish(&native, diag);
}

const struct reader gdb_reader = {
	.name = "a gdb backtrace",
	.read = read_gdb,
	.heading = {{"#"}, is_heading},
};
