#include "format/paste/log_export.h"

#include <strings.h>

#include "base/hash.h"
#include "format/paste/locate.h"
#include "format/paste/prefix.h"
#include "format/text/lines.h"

void log_export_deinit(struct log_export *export)
{
	csv_deinit(&export->csv);
	vec_deinit(&export->rows);
}

static void add_cell(struct buffer *out, struct span cell)
{
	csv_decode(out, cell);
	if (!span_ends_with(cell, "\n"))
		buffer_add_char(out, '\n');
}

static bool find_text_column(struct log_export *export, const struct heading *heading)
{
	const struct csv *csv = &export->csv;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	size_t largest = 0;
	for (size_t column = 0; column < csv->width; column++) {
		text.len = 0;
		for (size_t row = csv->has_header; row < csv_height(csv); row++)
			add_cell(&text, csv_cell(csv, row, column));
		if (text.len > largest &&
		    locate_heading(heading, buffer_span(&text), &(struct site){0})) {
			largest = text.len;
			export->text_column = column;
		}
	}
	return largest > 0;
}

static bool is_time(struct span cell)
{
	enum { EPOCH_DIGITS = 10, LONGEST = 40 };
	return cell.len <= LONGEST &&
	       (prefix_has_time_of_day(cell) || token_take_digits(&cell).len >= EPOCH_DIGITS);
}

static bool names_writer(struct span name)
{
	static const char *const words[] = {"host",   "pod",	 "container",
					    "stream", "service", "instance"};
	for (; name.len; name = span_skip(name, 1))
		for (size_t i = 0; i < ARRAY_LEN(words); i++)
			if (name.len >= strlen(words[i]) &&
			    strncasecmp(name.data, words[i], strlen(words[i])) == 0)
				return true;
	return false;
}

// The columns beside the text that say when a row was written, and by whom.
struct context {
	index_vec times, writers;
};

static void context_deinit(struct context *context)
{
	vec_deinit(&context->times);
	vec_deinit(&context->writers);
}

static struct context find_context(const struct log_export *export)
{
	const struct csv *csv = &export->csv;
	struct context context = {0};
	for (uint32_t column = 0; column < csv->width; column++) {
		if (column == export->text_column)
			continue;
		if (is_time(csv_cell(csv, csv->has_header, column)))
			vec_push(&context.times, column);
		else if (csv->has_header && names_writer(csv_cell(csv, 0, column)))
			vec_push(&context.writers, column);
	}
	return context;
}

enum step { SAME_TIME, LATER, EARLIER, OTHER_TIME, STEPS };

// Times of one layout compare as text, unless they differ in the name of a month.
static enum step step_to(const struct csv *csv, const index_vec *times, size_t row)
{
	vec_for_each (column, times) {
		struct span before = csv_cell(csv, row - 1, *column),
			    now = csv_cell(csv, row, *column);
		if (span_equal(before, now))
			continue;
		size_t at = span_common_start(before, now).len;
		if (before.len != now.len || !char_is_digit(now.data[at]))
			return OTHER_TIME;
		return now.data[at] > before.data[at] ? LATER : EARLIER;
	}
	return SAME_TIME;
}

static void list_rows(struct log_export *export)
{
	const struct csv *csv = &export->csv;
	CLEANUP(context_deinit) struct context context = find_context(export);
	CLEANUP(number_map_deinit) struct number_map writers = {0};
	size_t steps[STEPS] = {0}, moment = 0;
	for (size_t row = csv->has_header; row < csv_height(csv); row++) {
		enum step step = export->rows.len ? step_to(csv, &context.times, row) : SAME_TIME;
		steps[step]++;
		moment = step == SAME_TIME ? moment : row;
		uint64_t hash = 0;
		vec_for_each (column, &context.writers) {
			struct span cell = csv_cell(csv, row, *column);
			hash = hash_mix(hash, hash_bytes(cell.data, cell.len));
		}
		vec_push(&export->rows,
			 {row, moment, number_map_intern(&writers, hash, (uint32_t)writers.count)});
	}
	export->first_order = steps[EARLIER] && !steps[LATER] ? ROWS_REVERSED : ROWS_AS_WRITTEN;
	export->last_order = steps[LATER] && !steps[EARLIER] ? ROWS_AS_WRITTEN : TIMES_REVERSED;
}

bool log_export_find(struct log_export *export, const struct heading *heading)
{
	if (!heading->matches || !find_text_column(export, heading))
		return false;
	list_rows(export);
	return true;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct log_row *a = left, *b = right;
	enum row_order order = *(const enum row_order *)context;
	if (a->writer != b->writer)
		return a->writer < b->writer ? -1 : 1;
	bool is_reversed =
		order == ROWS_REVERSED || (order == TIMES_REVERSED && a->moment != b->moment);
	int sign = (a->index > b->index) - (a->index < b->index);
	return is_reversed ? -sign : sign;
}

void log_export_write(struct log_export *export, enum row_order order, struct buffer *out)
{
	const struct csv *csv = &export->csv;
	vec_sort(&export->rows, compare_rows, &order);
	vec_for_each (row, &export->rows) {
		struct span cell = csv_cell(csv, row->index, export->text_column);
		// A stump shows only at the end of a text, by the line break that it lacks.
		bool is_last = row->index + 1 == csv_height(csv);
		if (is_last && row == &vec_last(&export->rows) &&
		    (csv->is_cut_off || csv->is_open_ended))
			csv_decode(out, cell);
		else if (!is_last || !csv->is_cut_off)
			add_cell(out, cell);
	}
}
