// The profile, offcputime and stackcount tools of bcc. The kernel's frames come first:
//
//	    schedule
//	    --
//	    read
//	    main
//	    -                shop (4100)
//	        3
#include "format/counted/counted.h"

#define OFF_CPU_TITLE "Tracing off-CPU time (us)"

// "- NAME (PID)", or stackcount's "NAME [PID]".
static bool parse_process(struct span line, struct span *name_out, int64_t *pid_out)
{
	bool has_dash = span_strip_prefix(&line, "- ");
	if (!span_strip_suffix(&line, has_dash ? ")" : "]"))
		return false;
	size_t bracket = span_find_last_char(line, has_dash ? '(' : '[');
	*name_out = span_trim(span_head(line, bracket));
	return bracket != NOT_FOUND && !span_starts_with(*name_out, "- ") &&
	       counted_parse_count(span_skip(line, bracket + 1), pid_out);
}

static bool is_title(struct span line)
{
	return (span_starts_with(line, "Tracing ") || span_starts_with(line, "Sampling at ")) &&
	       (span_contains(line, " functions for \"") || span_contains(line, " stack"));
}

static bool is_heading(struct span line)
{
	return is_title(line) || (span_starts_with(line, "- ") &&
				  parse_process(line, &(struct span){0}, &(int64_t){0}));
}

static bool has_count(struct span text)
{
	for (struct lines lines = {text}; lines_seek(&lines, is_heading);) {
		bool may_come_later = is_title(lines.line);
		while (lines_next(&lines)) {
			if (counted_parse_count(span_trim(lines.line), &(int64_t){0}))
				return true;
			if (!may_come_later)
				break;
		}
	}
	return false;
}

// Some versions print Python's form of bytes: b'NAME'.
static struct span unquote(struct span text)
{
	struct span inner = text;
	return span_strip_prefix(&inner, "b'") && span_strip_suffix(&inner, "'") ? inner : text;
}

// Only names of C++ and stand-ins such as "[Missed User Stack]" have blanks.
static bool is_frame(struct span line)
{
	if (strchr(".,:!?", line.data[line.len - 1])) // As in "Detaching..."
		return false;
	return !span_contains(line, " ") || span_contains(line, "::") ||
	       span_starts_with(line, "operator ") || span_ends_with(line, "]") ||
	       (span_ends_with(line, ")") && span_find_char(line, '(') < span_find_char(line, ' '));
}

// "[0xADDRESS] NAME[+OFFSET] [[LIBRARY]]"
static void read_frame(struct dump *dump, struct span line)
{
	struct span rest = line, library = SPAN("");
	if (token_take_address(&rest, &(uint64_t){0}) && token_take_space(&rest))
		line = rest;
	size_t bracket = span_find(line, SPAN(" ["));
	if (bracket != NOT_FOUND && span_strip_suffix(&line, "]")) {
		library = span_skip(line, bracket + 2);
		line.len = bracket;
	}
	counted_add_frame(dump, span_is(line, "[unknown]") ? SPAN("") : line, library);
}

static void read_line(struct dump *dump, struct span line)
{
	struct span name;
	int64_t pid;
	if (!line.len || is_title(line) || line_is_fence(line) || span_starts_with(line, "^C")) {
		dump_discard(dump); // Words that no count follows.
		return;
	}
	bool names_process = parse_process(line, &name, &pid);
	if (!names_process && !is_frame(line)) {
		dump_foreign_line(dump);
		return;
	}
	if (!dump->is_open)
		dump_open(dump, SPAN(""));
	if (names_process) {
		dump_label(dump, "thread", unquote(name));
		dump_label_number(dump, "pid", pid);
	} else if (!span_is(line, "--")) {
		read_frame(dump, unquote(line));
	}
}

static struct error *read_bcc(struct span text, struct profile *profile, struct diag *diag)
{
	if (span_contains(text, OFF_CPU_TITLE))
		profile_add_sample_type(profile, "off_cpu", "microseconds");
	else
		profile_add_sample_type(profile, "samples", "count");
	CLEANUP(dump_deinit) struct dump dump = {text, .lines = {text}, .builder = {profile}};
	int64_t count, count_before = 0;
	while (lines_next(&dump.lines)) {
		struct span line = span_trim(dump.lines.line);
		if (!counted_parse_count(line, &count)) {
			read_line(&dump, line);
		} else if (counted_is_cut(&dump, count, count_before)) {
			dump_cut_off(&dump);
		} else if (dump.is_open) {
			TRY(counted_close(&dump, &count));
			count_before = count;
		} else {
			skipped_lines_skip(&dump.skipped, line);
		}
	}
	return counted_finish(&dump, diag);
}

const struct reader bcc_reader = {
	.name = "bcc output",
	.recognizes = has_count,
	.read = read_bcc,
	.heading = {{"- ", "Tracing ", "Sampling at "}, is_heading},
};
