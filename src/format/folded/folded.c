#include "format/folded/folded.h"

#include "base/cpu.h"
#include "base/path.h"
#include "format/fractions.h"
#include "format/legacy/values.h"
#include "format/paste/log_prefix.h"
#include "format/sample_queue.h"
#include "format/text/lines.h"
#include "format/text/scan.h"
#include "format/text/skipped_lines.h"
#include "format/text/text_map.h"
#include "format/verbatim.h"

enum {
	SURVEY_LINES = 200,
	SURVEY_BYTES = 128 * 1024,
	MOST_COUNTS = SAMPLE_QUEUE_VALUES,
};

// What the first lines say about the whole text. Comments and blank lines are not counted.
struct survey {
	size_t lines;
	size_t counted;	      // Those that end in a count.
	size_t deep;	      // Those of them with several frames,
	size_t twice_counted; // those that end in two counts,
	size_t strays;	      // and those with one that read as prose or a log.
	bool is_fenced;	      // They stand in a code block of Markdown.
	bool is_foreign;
};

// A line that is neither blank nor a comment.
struct record {
	struct span line, stack; // The stack is what the counts leave of the line.
	int64_t values[MOST_COUNTS];
	bool is_counted;
	bool is_whole;			 // The counts are whole numbers, which `values` holds.
	uint32_t number;		 // Of the line in its piece, from 1.
	uint32_t first_name, name_count; // Among the piece's names.
};

struct piece {
	VEC(struct record) records;
	text_field_vec names;
	size_t line_count;
};

struct folded {
	struct span input;
	struct builder builder;
	struct survey survey;
	size_t counts_per_line;
	struct text_map location_by_name;
	bool is_prose; // The current line stands outside the code blocks.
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
	vec_deinit(&folded->stack);
	sample_queue_deinit(&folded->queue);
	vec_deinit(&folded->fractions);
	vec_deinit(&folded->suspects);
}

static bool is_in_count(char c)
{
	return char_is_digit(c) || c == '.' || c == '-' || c == '+' || (c | 0x20) == 'e';
}

// Takes white space and a number such as "12", "-3", "0.5", "20." or "1.2e+06" off the end, or
// nothing.
static bool strip_count(struct span *line, struct span *count_out)
{
	struct span text = span_trim_right(*line);
	size_t start = text.len;
	bool is_digits = true;
	for (; start && is_in_count(text.data[start - 1]); start--)
		is_digits &= char_is_digit(text.data[start - 1]);
	*count_out = span_skip(text, start);
	if (!start || !char_is_space(text.data[start - 1]) ||
	    !(is_digits || span_to_double(*count_out, &(double){0})))
		return false;
	*line = span_trim(span_head(text, start));
	return true;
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

static bool is_lower_case(char c)
{
	return c >= 'a' && c <= 'z';
}

// Whether what stands before a count reads as a log's line or as prose: "exit status", "Total:".
// The name of a function that has blanks also has brackets or "::".
static bool reads_as_text(struct span stack)
{
	struct span root = root_of(stack), word;
	if (!span_contains(root, " "))
		return root.len == stack.len && span_ends_with(root, ":");
	if (log_prefix_starts(stack))
		return true;
	if (!is_one_phrase(stack) || span_contains(root, "::") || span_ends_with(root, ")"))
		return false;
	bool has_prose = false, has_code = false;
	while (span_next_word(&root, &word)) {
		if (span_ends_with(word, ":"))
			return true;
		has_code |= span_contains(word, "<") || span_contains(word, "[") ||
			    span_contains(word, "\"");
		has_prose |= token_take_while(&word, is_lower_case).len && !word.len;
	}
	return has_prose && !has_code;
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
	survey->deep += span_contains(line, ";");
	if (strip_count(&line, &count))
		survey->twice_counted++;
	else
		survey->strays += reads_as_text(line);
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
	return survey.counted == survey.lines && survey.counted > 2 * survey.strays;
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

static void piece_deinit(void *result)
{
	struct piece *piece = result;
	vec_deinit(&piece->records);
	vec_deinit(&piece->names);
}

// Takes the counts off the line.
static bool strip_counts(struct span *line, size_t count, struct span counts_out[MOST_COUNTS])
{
	while (count-- > 0)
		if (!strip_count(line, &counts_out[count]))
			return false;
	return true;
}

static void scan_line(struct piece *piece, const struct lines *lines, size_t counts_per_line)
{
	vec_push(&piece->records, {lines->line, lines->line, .number = (uint32_t)lines->number});
	struct record *record = &vec_last(&piece->records);
	cpu_prefetch_to_write(record, 4 * sizeof(*record));
	struct span counts[MOST_COUNTS];
	record->is_counted = record->is_whole =
		strip_counts(&record->stack, counts_per_line, counts);
	if (!record->is_counted)
		return;
	for (size_t i = 0; i < counts_per_line; i++)
		record->is_whole &= span_to_i64(counts[i], &record->values[i]);
	record->first_name = (uint32_t)piece->names.len;
	text_map_split(record->stack, ';', &piece->names);
	record->name_count = (uint32_t)piece->names.len - record->first_name;
}

static void scan_piece(const void *counts_per_line, struct span text, void *result)
{
	struct piece *piece = result;
	piece->records.len = piece->names.len = 0;
	struct lines lines = {text};
	while (lines_next(&lines))
		if (!is_blank_or_comment(lines.line))
			scan_line(piece, &lines, *(const size_t *)counts_per_line);
	piece->line_count = lines.number;
}

static bool has_known_name(const struct folded *folded, const struct text_field *names,
			   size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (text_map_get(&folded->location_by_name, text_field_key(names[i])) != NO_INDEX)
			return true;
	return false;
}

// The place in a name such as "run (app.py:3)", "run - app.rb:3" or "app.py:run:3".
static struct verbatim_frame parse_frame(struct span name)
{
	struct verbatim_frame frame = {name};
	struct span file = name;
	bool is_bracketed = span_strip_suffix(&file, ")");
	int64_t line = 0, column = 0;
	if (!token_strip_line_number(&file, &column))
		return frame;
	if (!token_strip_line_number(&file, &line)) {
		line = column;
		column = 0;
	}
	file = span_skip(file, span_find_last_char(file, is_bracketed ? '(' : ' ') + 1);
	span_strip_prefix(&file, "file://");
	if (span_find_char(path_base(file), '.') == NOT_FOUND)
		return frame;
	size_t colon = span_find_last_char(file, ':');
	if (colon != NOT_FOUND && !is_bracketed)
		file = span_contains(span_head(file, colon), ".") ? span_head(file, colon)
								  : span_skip(file, colon + 1);
	return (struct verbatim_frame){name, file, line, column};
}

static uint32_t add_name(struct folded *folded, struct span name, struct text_key key)
{
	// The name is new, so the builder need not look for an equal frame.
	struct profile *profile = folded->builder.profile;
	struct verbatim_frame frame = parse_frame(name);
	struct function function = {.name = profile_intern(profile, frame.name)};
	function.file = profile_intern(profile, frame.file);
	struct line line = {profile_add_function(profile, function), frame.line, frame.column};
	uint32_t location =
		profile_add_location(profile, (struct location){.mapping = NO_INDEX}, &line, 1);
	return text_map_put(&folded->location_by_name, key, location);
}

// Returns false for a suspect: a line that reads as text, and shares no name with a stack so far.
static bool find_locations(struct folded *folded, const struct piece *piece,
			   const struct record *record)
{
	const struct text_field *names =
		record->name_count ? &piece->names.items[record->first_name] : NULL;
	for (size_t i = 0; i < record->name_count; i++) {
		prefetch_at(&names[i], TEXT_FIELDS_AHEAD_BYTES);
		text_map_prefetch(&folded->location_by_name, text_field_key(names[i]));
	}
	folded->stack.len = 0;
	vec_reserve(&folded->stack, record->name_count);
	size_t depth = 0;
	for (size_t i = record->name_count; i-- > 0;) {
		uint32_t location =
			text_map_get(&folded->location_by_name, text_field_key(names[i]));
		if (UNLIKELY(location == NO_INDEX)) {
			struct span name = text_field_text(record->stack, names, i);
			if (!name.len)
				continue;
			if (!depth && reads_as_text(record->stack) &&
			    !has_known_name(folded, names, record->name_count))
				return false;
			location = add_name(folded, name, text_field_key(names[i]));
		}
		folded->stack.items[depth++] = location;
	}
	folded->stack.len = depth;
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

// Counts the stack that find_locations() has left.
static struct error *add_stack(struct folded *folded, const struct lines *lines,
			       const struct record *record)
{
	if (LIKELY(record->is_whole))
		return sample_queue_add(&folded->queue, &folded->builder, &folded->stack, 0,
					record->values);
	struct span stack = record->line, counts[MOST_COUNTS] = {0};
	strip_counts(&stack, folded->counts_per_line, counts);
	int64_t values[MOST_COUNTS] = {0};
	for (size_t i = 0; i < folded->counts_per_line; i++) {
		double real;
		if (span_to_i64(counts[i], &values[i]))
			continue;
		if (!span_to_double(counts[i], &real) || fabs(real) >= 0x1p63)
			return lines_blame(lines, error_new("a value overflows 64 bits"));
		values[i] = (int64_t)real;
		if (real != trunc(real))
			add_fraction(folded, i, real - trunc(real));
	}
	return sample_queue_add(&folded->queue, &folded->builder, &folded->stack, 0, values);
}

static struct error *read_record(struct folded *folded, const struct piece *piece,
				 const struct record *record, size_t lines_before)
{
	size_t end = (size_t)(record->line.data - folded->input.data) + record->line.len;
	struct lines lines = {span_skip(folded->input, end), record->line,
			      lines_before + record->number};
	if (folded->survey.is_fenced && line_is_fence(span_trim_left(lines.line))) {
		folded->is_prose = !folded->is_prose;
	} else if (folded->is_prose) {
		if (record->is_counted)
			skipped_lines_skip(&folded->skipped, lines.line);
	} else if (record->is_counted) {
		if (find_locations(folded, piece, record))
			return add_stack(folded, &lines, record);
		vec_push(&folded->suspects, lines);
	} else if (lines_at_last(&lines) && span_contains(record->stack, ";")) {
		folded->skipped.is_cut_off = true;
	} else {
		skipped_lines_skip(&folded->skipped, lines.line);
	}
	return NULL;
}

static struct error *read_lines(struct folded *folded, struct blob input)
{
	static const struct scanner scanner = {sizeof(struct piece), scan_piece, piece_deinit};
	CLEANUP(scan_destroyp)
	struct scan *scan = scan_start(input, &scanner, &folded->counts_per_line);
	size_t lines_before = 0;
	for (const struct piece *piece; (piece = scan_next(scan));
	     lines_before += piece->line_count)
		vec_for_each (record, &piece->records)
			TRY(read_record(folded, piece, record, lines_before));
	return NULL;
}

// Each gets a second try, now that all names are known.
static struct error *settle_suspects(struct folded *folded, struct blob input)
{
	CLEANUP(piece_deinit) struct piece piece = {0};
	size_t offset = 0;
	vec_for_each (suspect, &folded->suspects) {
		size_t previous = offset;
		offset = (size_t)(suspect->line.data - input.bytes.data);
		blob_release(input, previous, offset);
		scan_piece(&folded->counts_per_line, suspect->line, &piece);
		// The file may have been rewritten meanwhile.
		if (piece.names.len && find_locations(folded, &piece, piece.records.items))
			TRY(add_stack(folded, suspect, piece.records.items));
		else
			skipped_lines_skip(&folded->skipped, suspect->line);
	}
	return NULL;
}

static struct error *add_fractions(struct folded *folded, size_t column)
{
	struct profile *profile = folded->builder.profile;
	size_t count = profile->values.len, step = folded->counts_per_line;
	while (folded->fractions.len < count)
		vec_push(&folded->fractions, 0);
	struct fractions all = {0};
	for (size_t i = column; i < count; i += step)
		fractions_note(&all,
			       (long double)profile->values.items[i] + folded->fractions.items[i]);
	int64_t factor = fractions_choose_unit(all, profile, column);
	for (size_t i = column; i < count; i += step) {
		int64_t *value = &profile->values.items[i];
		TRY(value_multiply(value, factor));
		if (__builtin_add_overflow(
			    *value, llround(folded->fractions.items[i] * (double)factor), value))
			return error_new("a value overflows 64 bits");
	}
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

static struct error *read_folded(struct blob input, struct profile *profile, struct diag *diag)
{
	CLEANUP(folded_deinit)
	struct folded folded = {input.bytes, {profile}, survey_text(input.bytes)};
	add_sample_types(&folded, diag);
	folded.is_prose = folded.survey.is_fenced;
	sample_queue_expect_text(profile, input.bytes.len);
	TRY(read_lines(&folded, input));
	TRY(settle_suspects(&folded, input));
	TRY(sample_queue_flush(&folded.queue, &folded.builder));
	if (!profile->samples.len)
		return error_new("the text holds no stack with a count");
	skipped_lines_report(&folded.skipped, diag);
	for (size_t i = 0; folded.fractions.len && i < folded.counts_per_line; i++)
		TRY(add_fractions(&folded, i));
	return NULL;
}

const struct reader folded_reader = {
	.name = "folded stacks",
	.recognizes = recognizes_folded,
	.read_blob = read_folded,
	.heading = {{";"}, is_deep_stack},
};
