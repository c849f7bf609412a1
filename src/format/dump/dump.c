#include "format/dump/dump.h"

#include "base/file.h"
#include "format/verbatim.h"
#include "unwind/unwind.h"

struct dump dump_start(struct span text, struct profile *profile, const char *what)
{
	profile->period = 1;
	profile->period_type = profile_value_type(profile, what, "count");
	profile_add_sample_type(profile, what, "count");
	return (struct dump){text, .lines = {text}, .builder = {profile}};
}

void dump_deinit(struct dump *dump)
{
	builder_deinit(&dump->builder);
	text_map_deinit(&dump->location_by_line);
	buffer_deinit(&dump->name);
	vec_deinit(&dump->stack);
	vec_deinit(&dump->labels);
}

void dump_open(struct dump *dump, struct span name)
{
	dump_close(dump);
	dump->is_open = true;
	dump->counted = NO_INDEX;
	dump_label(dump, "thread", name);
}

uint32_t dump_sample(struct dump *dump)
{
	uint32_t labels =
		labels_intern(dump->builder.profile, dump->labels.items, dump->labels.len);
	return builder_sample(&dump->builder, dump->stack.items, dump->stack.len, labels);
}

void dump_close(struct dump *dump)
{
	if (dump->is_open) {
		dump->counted = dump_sample(dump);
		++*profile_values(dump->builder.profile, dump->counted);
	}
	dump_discard(dump);
}

struct error *dump_close_with(struct dump *dump, const int64_t *values)
{
	if (dump->is_open)
		TRY(builder_add_values(&dump->builder, dump_sample(dump), values));
	dump_discard(dump);
	return NULL;
}

void dump_reopen(struct dump *dump, uint32_t sample)
{
	struct profile *profile = dump->builder.profile;
	const struct sample *counted = &profile->samples.items[sample];
	struct label_list labels = labels_of(profile, counted->label_set);
	dump_open(dump, SPAN(""));
	vec_append(&dump->stack, profile_stack(profile, counted), counted->depth);
	vec_append(&dump->labels, labels.items, labels.len);
	--*profile_values(profile, sample);
}

void dump_discard(struct dump *dump)
{
	dump->is_open = false;
	dump->stack.len = dump->labels.len = 0;
	skipped_lines_stack_ends(&dump->skipped);
}

void dump_cut_off(struct dump *dump)
{
	dump->skipped.is_cut_off = true;
	dump_discard(dump);
}

void dump_expect_frames(struct dump *dump)
{
	if (lines_at_last(&dump->lines))
		dump_cut_off(dump);
}

bool dump_breaks_off_in_heading(const struct dump *dump, const char *word)
{
	struct span rest = dump->lines.line;
	if (!lines_at_open_end(&dump->lines) || !token_take(&rest, word) ||
	    !token_take_digits(&rest).len)
		return false;
	token_take_while(&rest, char_is_alphanumeric);
	return !span_trim(rest).len || token_take(&rest, "(") || token_take(&rest, "[") ||
	       token_take(&rest, "gp=");
}

static bool is_marked_incomplete(const struct dump *dump)
{
	return span_is(last_stack_root(dump->builder.profile, &dump->stack),
		       UNWIND_INCOMPLETE_FRAME);
}

void dump_mark_incomplete(struct dump *dump)
{
	if (dump->is_open && !is_marked_incomplete(dump))
		dump_final_frame(dump, SPAN(UNWIND_INCOMPLETE_FRAME), SPAN(""), 0);
}

void dump_drop_if_cut(struct dump *dump, bool more_is_due)
{
	const struct profile *profile = dump->builder.profile;
	enum last_stack verdict =
		dump->judge_root ? last_stack_judge_root(profile, &dump->stack, dump->judge_root)
				 : LAST_STACK_UNKNOWN;
	// A limit on the frames of each thread, as in "bt 20", leaves the same sign as a cut.
	bool is_only_sign = verdict == LAST_STACK_CUT && !more_is_due &&
			    last_stack_judge(profile, &dump->stack) != LAST_STACK_CUT;
	if (!is_only_sign)
		dump_drop_as_judged(dump, verdict, more_is_due);
	else if (!dump->skipped.doubtful.count)
		dump_mark_incomplete(dump);
}

void dump_drop_as_judged(struct dump *dump, enum last_stack verdict, bool more_is_due)
{
	dump->skipped.is_cut_off |= more_is_due;
	if (!dump->is_open || is_marked_incomplete(dump))
		return;
	if (verdict == LAST_STACK_UNKNOWN)
		verdict = last_stack_judge(dump->builder.profile, &dump->stack);
	// A remark after the frames, as of a debugger that gives up, shows that no more were
	// printed.
	if (more_is_due ? verdict == LAST_STACK_WHOLE
			: verdict != LAST_STACK_CUT || dump->skipped.doubtful.count)
		return;
	if (dump->builder.profile->samples.len || !dump->stack.len)
		dump_cut_off(dump);
	else
		dump_mark_incomplete(dump);
}

void dump_end(struct dump *dump)
{
	dump_drop_if_cut(dump, false);
	dump_close(dump);
}

bool dump_breaks_off_in(const struct dump *dump, struct span tail)
{
	if (!dump->is_open || !tail.len || !lines_at_open_end(&dump->lines))
		return false;
	struct lines earlier = {span_head(dump->text, (size_t)(tail.data - dump->text.data))};
	bool went_on = false;
	for (size_t start = 0; lines_next(&earlier);) {
		size_t previous = start;
		start = (size_t)(earlier.line.data - dump->text.data);
		blob_release((struct blob){dump->text, dump->is_mapped}, previous, start);
		struct span line = span_trim_right(earlier.line);
		size_t at = span_find(line, tail);
		if (at != NOT_FOUND && at + tail.len == line.len)
			return false;
		went_on = went_on || at != NOT_FOUND;
	}
	return went_on;
}

void dump_broken_frame(struct dump *dump)
{
	if (lines_at_last(&dump->lines))
		dump_cut_off(dump);
	else
		skipped_lines_skip(&dump->skipped, dump->lines.line);
}

void dump_foreign_line(struct dump *dump)
{
	if (dump->is_open)
		skipped_lines_doubt(&dump->skipped, dump->lines.line);
}

void dump_label(struct dump *dump, const char *key, struct span text)
{
	struct profile *profile = dump->builder.profile;
	if (text.len)
		vec_push(&dump->labels, {.key = profile_intern(profile, span_of(key)),
					 .text = profile_intern(profile, text)});
}

void dump_label_number(struct dump *dump, const char *key, int64_t number)
{
	if (number)
		vec_push(&dump->labels, {.key = profile_intern(dump->builder.profile, span_of(key)),
					 .number = number});
}

static bool takes_frame(struct dump *dump)
{
	if (dump->is_open)
		skipped_lines_stack_goes_on(&dump->skipped);
	else
		skipped_lines_skip(&dump->skipped, dump->lines.line);
	return dump->is_open;
}

void dump_frame(struct dump *dump, struct span name, struct span file, int64_t line_number)
{
	// The demangler would take "<signal handler called>" for template arguments.
	if (span_starts_with(name, "<") && span_ends_with(name, ">"))
		dump_final_frame(dump, name, file, line_number);
	else if (takes_frame(dump))
		vec_push(&dump->stack,
			 builder_named_frame(&dump->builder, name, file, line_number));
}

void dump_final_frame(struct dump *dump, struct span name, struct span file, int64_t line_number)
{
	if (takes_frame(dump))
		vec_push(&dump->stack,
			 verbatim_location(&dump->builder,
					   (struct verbatim_frame){name, file, line_number}));
}

bool dump_repeat_frame(struct dump *dump)
{
	struct text_map *known = &dump->location_by_line;
	uint32_t location = text_map_get(known, text_map_key(dump->lines.line));
	if (location != NO_INDEX && takes_frame(dump))
		vec_push(&dump->stack, location);
	return location != NO_INDEX;
}

void dump_remember_frame(struct dump *dump)
{
	struct text_map *known = &dump->location_by_line;
	if (dump->is_open)
		text_map_put(known, text_map_key(dump->lines.line), vec_last(&dump->stack));
}

void dump_reverse_frames(struct dump *dump, size_t from, size_t until)
{
	for (uint32_t *frames = dump->stack.items; from + 1 < until; from++, until--) {
		uint32_t first = frames[from];
		frames[from] = frames[until - 1];
		frames[until - 1] = first;
	}
}

static bool has_count(void *context, UNUSED struct sample *sample, size_t index)
{
	struct profile *profile = context;
	for (size_t i = 0; i < profile->sample_types.len; i++)
		if (profile_values(profile, index)[i])
			return true;
	return false;
}

struct error *dump_finish(struct dump *dump, struct diag *diag)
{
	struct profile *profile = dump->builder.profile;
	dump_end(dump);
	profile_retain_samples(profile, has_count, profile);
	if (!profile->samples.len)
		return error_new(dump->skipped.is_cut_off ? "the text is cut off in its first stack"
							  : "the text holds no stack");
	skipped_lines_report(&dump->skipped, diag);
	if (dump->frameless) {
		AUTO_FREE char *comment =
			memory_printf("Threads without frames, not counted: %zu", dump->frameless);
		vec_push(&profile->comments, profile_intern(profile, span_of(comment)));
	}
	return NULL;
}
