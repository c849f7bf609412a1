// The stacks of a C++ server's threads, as its /threadz page gives them:
//
//	--- threadz 1 ---
//	--- Thread 7f3a5c1fe700 (name: worker/812) stack: ---
//	  PC:  0x00401a2b: wait
//	  0x00401c00: main
#include "format/legacy/address_stacks.h"
#include "format/legacy/drop_lists.h"
#include "format/legacy/legacy.h"
#include "format/legacy/memory_map.h"

static bool is_title(struct span line)
{
	return token_take(&line, "--- threadz ") && token_take_digits(&line).len &&
	       span_starts_with(line, " ---");
}

static bool is_thread_heading(struct span line)
{
	return token_take(&line, "--- Thread ") && token_take_while(&line, char_is_hex).len &&
	       span_starts_with(line, " (name: ") && span_contains(line, ") stack: ---");
}

// Reads up to the next heading, which becomes the current line.
static struct error *read_thread(struct lines *lines, struct address_stacks *stacks,
				 struct diag *diag)
{
	size_t heading = lines->number;
	bool is_repeat = false;
	while (lines_next(lines) && !span_starts_with(span_trim(lines->line), "---") &&
	       !memory_map_is_heading(lines->line)) {
		is_repeat = is_repeat || span_contains(lines->line, "same as previous thread");
		if (!is_repeat)
			TRY(lines_blame(lines, address_stacks_push_text(stacks, lines->line)));
	}
	// pprof: any thread without addresses counts as a repeat.
	if (stacks->stack.len)
		address_stacks_add_sample(stacks, 0, &(int64_t){1});
	else if (stacks->profile->samples.len)
		vec_last(&stacks->profile->values)++;
	else
		diag_warn(diag, "line %zu: skipped a thread without a stack", heading);
	return NULL;
}

static bool is_heading(struct span line)
{
	return is_title(line) || is_thread_heading(line);
}

static struct error *read_threadz(struct span input, struct profile *profile, struct diag *diag)
{
	profile->period = 1;
	profile->period_type = profile_value_type(profile, "thread", "count");
	profile_add_sample_type(profile, "thread", "count");
	drop_list_apply(profile, DROP_SIGNAL_HANDLERS);

	struct lines lines = {input};
	lines_seek(&lines, is_heading);
	if (is_title(lines.line))
		while (lines_next(&lines) && !span_starts_with(span_trim(lines.line), "-") &&
		       !memory_map_is_heading(lines.line))
			continue;

	CLEANUP(address_stacks_deinit)
	struct address_stacks stacks = {profile, RETURNS_ALL_BUT_LEAF};
	while (lines.line.len && !memory_map_is_heading(lines.line) &&
	       !span_contains(lines.line, "---- no stack trace for")) {
		if (!is_thread_heading(lines.line))
			return lines_blame(&lines, error_new("expected the heading of a thread"));
		TRY(read_thread(&lines, &stacks, diag));
	}
	address_stacks_drop_repeated_leaves(&stacks);
	memory_map_read_section(&lines, profile);
	return NULL;
}

const struct reader threadz_reader = {
	.name = "a threadz profile",
	.read = read_threadz,
	.heading = {{"--- threadz ", "--- Thread "}, is_heading},
};
