#include "format/folded/folded.h"

#include <math.h>

#include "format/folded/stray_lines.h"
#include "format/legacy/values.h"
#include "format/sample_queue.h"
#include "format/text/lines.h"
#include "format/text/skipped_lines.h"
#include "format/text/text_map.h"
#include "format/verbatim.h"

enum {
	SURVEY_LINES = 200,
	SURVEY_BYTES = 128 * 1024,
	MOST_COUNTS = SAMPLE_QUEUE_VALUES,
	BATCH_NAMES = 256
};

// What the first lines say about the whole text. Comments and blank lines are not counted.
struct survey {
	size_t lines;
	size_t counted;	      // Those that end in a count.
	size_t deep;	      // Those of them with several frames,
	size_t sentences;     // those that may be prose,
	size_t twice_counted; // those that end in two counts,
	size_t strays;	      // and those with one that look like a log's.
	size_t logged_roots;  // Of the deep ones, those that start as a log's lines do.
	bool has_wordy_frames;
	bool is_fenced; // They stand in a code block of Markdown.
	bool is_foreign;
};

struct folded {
	struct builder builder;
	struct survey survey;
	size_t counts_per_line;
	struct text_map location_by_name;
	VEC(struct text_piece) names; // Of the current line.
	index_vec stack;
	struct sample_queue queue;
	VEC(double) fractions;	    // Beside the profile's values, as far as any has one.
	VEC(struct lines) suspects; // They count if a name of theirs turns up in another stack.
	struct skipped_lines skipped;
};

static void folded_deinit(struct folded *folded)
{
	builder_deinit(&folded->builder);
	text_map_deinit(&folded->location_by_name);
	vec_deinit(&folded->names);
	vec_deinit(&folded->stack);
	sample_queue_deinit(&folded->queue);
	vec_deinit(&folded->fractions);
	vec_deinit(&folded->suspects);
}

// Takes white space and a number such as "12", "-3" or "0.5" off the end, or nothing.
static bool strip_count(struct span *line, struct span *count_out)
{
	struct span text = span_trim_right(*line);
	size_t start = text.len;
	while (start && (char_is_digit(text.data[start - 1]) || text.data[start - 1] == '.' ||
			 text.data[start - 1] == '-'))
		start--;
	struct span rest = *count_out = span_skip(text, start);
	span_strip_prefix(&rest, "-");
	if (!start || !char_is_space(text.data[start - 1]) || !token_take_digits(&rest).len)
		return false;
	if (span_strip_prefix(&rest, ".") && !token_take_digits(&rest).len)
		return false;
	if (!rest.len)
		*line = span_trim(span_head(text, start));
	return !rest.len;
}

static bool is_blank_or_comment(struct span line)
{
	line = span_trim_left(line);
	return !line.len || line.data[0] == '#';
}

static struct span root_of(struct span stack)
{
	return span_head(stack, span_find_char(stack, ';'));
}

// Prose has a blank after its semicolons.
static bool is_one_phrase(struct span stack)
{
	struct span rest = span_skip(stack, root_of(stack).len);
	return !rest.len || span_starts_with(rest, "; ");
}

static bool has_wordy_frame(struct span stack)
{
	for (struct span name; span_next_field(&stack, ';', &name);)
		if (stray_is_wordy(name))
			return true;
	return false;
}

static void survey_line(struct survey *survey, struct span line)
{
	// A Prometheus page has the same shape, and is one mistyped URL away.
	survey->is_foreign |= span_starts_with(line, "# TYPE ");
	if (is_blank_or_comment(line))
		return;
	survey->lines++;
	struct span count;
	if (!strip_count(&line, &count)) {
		survey->is_foreign |= span_find_char(line, '\0') != NOT_FOUND;
		return;
	}
	survey->counted++;
	struct span root = root_of(line);
	bool is_logged = stray_is_logged(root);
	if (root.len < line.len) {
		survey->deep++;
		survey->logged_roots += is_logged && !is_one_phrase(line);
		survey->has_wordy_frames |=
			!is_logged && !is_one_phrase(line) && has_wordy_frame(line);
	}
	survey->sentences += stray_may_be_sentence(line);
	if (strip_count(&line, &count))
		survey->twice_counted++;
	else
		survey->strays += is_logged || (is_one_phrase(line) && stray_is_wordy(root));
}

static struct survey survey_text(struct span text)
{
	struct survey survey = {0};
	struct span rest = text, line;
	while (survey.lines < SURVEY_LINES && text.len - rest.len < SURVEY_BYTES &&
	       span_next_line(&rest, &line)) {
		if (!line_is_fence(span_trim_left(line)))
			survey_line(&survey, line);
		else if (survey.deep > (survey.is_fenced ? 0 : 1))
			break;
		else
			survey = (struct survey){.is_fenced = !survey.is_fenced};
	}
	return survey;
}

static bool recognizes_folded(struct span input)
{
	struct survey survey = survey_text(input);
	if (survey.is_foreign)
		return false;
	if (survey.deep)
		return survey.counted * 4 >= survey.lines || survey.deep >= 3;
	return survey.counted && survey.counted == survey.lines && !survey.sentences;
}

static bool is_deep_stack(struct span line)
{
	return strip_count(&line, &(struct span){0}) && span_contains(line, ";");
}

bool folded_has_sure_stack(struct span text)
{
	for (struct span line; span_next_line(&text, &line);)
		if (is_deep_stack(line) && !is_blank_or_comment(line) && !is_one_phrase(line))
			return true;
	return false;
}

static bool has_known_name(const struct folded *folded)
{
	vec_for_each (name, &folded->names)
		if (text_map_get(&folded->location_by_name, name->key) != NO_INDEX)
			return true;
	return false;
}

// A sign counts only if the stacks themselves do not have it.
static bool looks_stray(const struct folded *folded, struct span stack)
{
	const struct survey *survey = &folded->survey;
	struct span root = root_of(stack);
	if (survey->deep > 2 * survey->logged_roots && stray_is_logged(root))
		return true;
	bool is_document = survey->counted < survey->lines || folded->skipped.certain.count;
	return (is_document || (survey->deep && !survey->has_wordy_frames)) &&
	       is_one_phrase(stack) && stray_is_wordy(root);
}

// Returns NO_INDEX for a suspect: a line that looks stray, and shares no name with a stack so far.
static uint32_t add_name(struct folded *folded, struct span stack, const struct text_piece *name)
{
	if (!folded->stack.len && !has_known_name(folded) && looks_stray(folded, stack))
		return NO_INDEX;
	uint32_t location =
		verbatim_location(&folded->builder, (struct verbatim_frame){name->text});
	return text_map_put(&folded->location_by_name, name->key, location);
}

// Returns false for a suspect.
static bool find_locations(struct folded *folded, struct span stack)
{
	folded->names.len = folded->stack.len = 0;
	for (struct span rest = stack; rest.len;) {
		vec_reserve(&folded->names, BATCH_NAMES);
		folded->names.len +=
			text_map_split(&folded->location_by_name, &rest, ';',
				       folded->names.items + folded->names.len, BATCH_NAMES);
	}
	vec_reserve(&folded->stack, folded->names.len);
	for (size_t i = folded->names.len; i-- > 0;) {
		const struct text_piece *name = &folded->names.items[i];
		if (!name->text.len)
			continue;
		uint32_t location = text_map_get(&folded->location_by_name, name->key);
		if (UNLIKELY(location == NO_INDEX))
			location = add_name(folded, stack, name);
		if (location == NO_INDEX)
			return false;
		folded->stack.items[folded->stack.len++] = location;
	}
	return true;
}

static void add_fraction(struct folded *folded, size_t column, double fraction)
{
	size_t sample = builder_sample(&folded->builder, folded->stack.items, folded->stack.len, 0);
	size_t at = sample * folded->counts_per_line + column;
	while (folded->fractions.len <= at)
		vec_push(&folded->fractions, 0);
	folded->fractions.items[at] += fraction;
}

static struct error *add_stack(struct folded *folded, const struct lines *lines, struct span stack,
			       const struct span *counts)
{
	if (!find_locations(folded, stack)) {
		vec_push(&folded->suspects, *lines);
		return NULL;
	}
	int64_t values[MOST_COUNTS] = {0};
	for (size_t i = 0; i < folded->counts_per_line; i++) {
		struct span whole = span_head(counts[i], span_find_char(counts[i], '.'));
		TRY(lines_blame(lines, value_parse(whole, &values[i])));
		double fraction;
		if (span_to_double(span_skip(counts[i], whole.len), &fraction))
			add_fraction(folded, i, whole.data[0] == '-' ? -fraction : fraction);
	}
	return sample_queue_add(&folded->queue, &folded->builder, &folded->stack, 0, values);
}

static struct error *read_line(struct folded *folded, const struct lines *lines, bool is_prose)
{
	struct span stack = lines->line, counts[MOST_COUNTS];
	bool is_counted = true;
	for (size_t i = folded->counts_per_line; i-- > 0;)
		is_counted = is_counted && strip_count(&stack, &counts[i]);

	if (is_counted && !is_prose)
		return add_stack(folded, lines, stack, counts);
	if (!is_counted && !is_prose && lines_at_last(lines) && span_contains(stack, ";"))
		folded->skipped.is_cut_off = true;
	else if (is_counted || !is_prose)
		skipped_lines_skip(&folded->skipped, lines->line);
	return NULL;
}

// Each gets a second try, now that all names are known.
static struct error *settle_suspects(struct folded *folded)
{
	size_t count = folded->suspects.len;
	for (size_t i = 0; i < count; i++) {
		struct lines suspect = folded->suspects.items[i];
		TRY(read_line(folded, &suspect, false));
		if (folded->suspects.len > count)
			skipped_lines_skip(&folded->skipped, suspect.line);
		folded->suspects.len = count;
	}
	return NULL;
}

// Only each stack's sum is rounded, so that many small parts are not lost one by one.
static struct error *round_fractions(struct folded *folded, struct diag *diag)
{
	int64_t *values = folded->builder.profile->values.items;
	bool is_exact = true;
	for (size_t i = 0; i < folded->fractions.len; i++) {
		double whole = round(folded->fractions.items[i]);
		is_exact &= fabs(whole - folded->fractions.items[i]) < 1e-9;
		if (__builtin_add_overflow(values[i], (int64_t)whole, &values[i]))
			return error_new("a count overflows 64 bits");
	}
	if (!is_exact)
		diag_warn(diag, "the counts have fractions; each stack's sum is rounded to a whole "
				"number, so scale them up if that is too coarse");
	return NULL;
}

static void add_sample_types(struct folded *folded, struct diag *diag)
{
	struct profile *profile = folded->builder.profile;
	const struct survey *survey = &folded->survey;
	profile->is_period_unknown = true;
	if (survey->twice_counted > MAX(survey->strays, 1) &&
	    survey->twice_counted + survey->strays == survey->counted) {
		profile_add_sample_type(profile, "before", "count");
		profile_add_sample_type(profile, "after", "count");
		diag_warn(diag, "each line has two counts, as for a differential flame graph; they "
				"are read as the sample types before and after");
	} else {
		profile_add_sample_type(profile, "samples", "count");
	}
	folded->counts_per_line = profile->sample_types.len;
}

static struct error *read_folded(struct span input, struct profile *profile, struct diag *diag)
{
	CLEANUP(folded_deinit) struct folded folded = {{profile}, survey_text(input)};
	add_sample_types(&folded, diag);
	bool is_prose = folded.survey.is_fenced;
	for (struct lines lines = {input}; lines_next(&lines);) {
		if (folded.survey.is_fenced && line_is_fence(span_trim_left(lines.line)))
			is_prose = !is_prose;
		else if (!is_blank_or_comment(lines.line))
			TRY(read_line(&folded, &lines, is_prose));
	}
	TRY(settle_suspects(&folded));
	TRY(sample_queue_flush(&folded.queue, &folded.builder));
	if (!profile->samples.len)
		return error_new("the text holds no stack with a count");
	skipped_lines_report(&folded.skipped, diag);
	return round_fractions(&folded, diag);
}

const struct reader folded_reader = {
	.name = "folded stacks",
	.recognizes = recognizes_folded,
	.read = read_folded,
	.heading = {{";"}, is_deep_stack},
};
