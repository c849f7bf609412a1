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

enum step { SAME_TIME, LATER, EARLIER, OTHER_TIME };

// Times of one layout compare as text, unless they differ in the name of a month.
static enum step step_to(const struct csv *csv, const index_vec *times, size_t from, size_t row)
{
	vec_for_each (column, times) {
		struct span before = csv_cell(csv, from, *column),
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
	CLEANUP(vec_deinit) VEC(struct log_row) latest = {0}; // By writer.
	for (size_t row = csv->has_header; row < csv_height(csv); row++) {
		uint64_t hash = 0;
		vec_for_each (column, &context.writers) {
			struct span cell = csv_cell(csv, row, *column);
			hash = hash_mix(hash, hash_bytes(cell.data, cell.len));
		}
		uint32_t writer = number_map_intern(&writers, hash, (uint32_t)latest.len);
		if (writer == latest.len)
			vec_push(&latest, {row, row, writer});
		struct log_row *last = &latest.items[writer];
		enum step step = step_to(csv, &context.times, last->index, row);
		export->times_rise |= step == LATER;
		export->times_fall |= step == EARLIER;
		*last = (struct log_row){row, step == SAME_TIME ? last->moment : row, writer};
		vec_push(&export->rows, *last);
	}
	export->has_times = context.times.len;
}

bool log_export_find(struct log_export *export, const struct heading *heading)
{
	if (!heading->matches || !find_text_column(export, heading))
		return false;
	export->heading = heading;
	list_rows(export);
	return true;
}

struct row_order {
	bool reverses_times, reverses_ties;
};

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct log_row *a = left, *b = right;
	const struct row_order *order = context;
	if (a->writer != b->writer)
		return COMPARE(a->writer, b->writer);
	bool is_reversed = a->moment == b->moment ? order->reverses_ties : order->reverses_times;
	return is_reversed ? COMPARE(b->index, a->index) : COMPARE(a->index, b->index);
}

static bool take_frame_number(struct span line, uint64_t *number_out)
{
	return span_strip_prefix(&line, "#") && span_take_u64(&line, 10, number_out);
}

// Whether dumps have these two lines only in this order.
static bool must_precede(struct span first, struct span second)
{
	uint64_t number, next;
	if (take_frame_number(first, &number) && take_frame_number(second, &next))
		return next == number + 1;
	if (span_starts_with(second, "goroutine ") && span_ends_with(second, "]:"))
		return !first.len || span_contains(first, ".go:") || span_contains(first, ".s:");
	if (span_starts_with(second, "Thread ") || span_starts_with(second, "Current thread "))
		return !first.len;
	if (span_contains(second, " @ 0x"))
		return !first.len || span_contains(first, " profile: ");
	return span_starts_with(first, "\"") && span_starts_with(second, "java.lang.Thread.State");
}

// Services that put the newest row first differ in what they do with rows of the same time.
static struct error *order_ties(const struct log_export *export, bool *is_reversed_out)
{
	bool has_ties = false, has_whole_dump = false, goes_on = false, goes_back = false;
	struct span before = SPAN("");
	vec_for_each (row, &export->rows) {
		struct span line =
			span_trim(csv_cell(&export->csv, row->index, export->text_column));
		has_whole_dump |= span_contains(line, "\n");
		if (row != export->rows.items && row->moment == row[-1].moment &&
		    row->writer == row[-1].writer) {
			has_ties = true;
			goes_on |= must_precede(before, line);
			goes_back |= must_precede(line, before);
		}
		before = line;
	}
	*is_reversed_out = goes_back;
	if (goes_on != goes_back || !has_ties ||
	    (!goes_on && (has_whole_dump || !export->has_times)))
		return NULL;
	return error_new("rows of the CSV file have the same time, and their text does not show "
			 "their order; export the log oldest first");
}

struct error *log_export_write(struct log_export *export, bool takes_any_order, struct buffer *out,
			       struct diag *diag)
{
	const struct csv *csv = &export->csv;
	if (export->times_rise && export->times_fall && !takes_any_order)
		return error_new("the CSV file is not sorted by time; export the log oldest first");
	struct row_order order = {0};
	vec_sort(&export->rows, compare_rows, &order);
	if (!export->times_rise && !takes_any_order)
		TRY(order_ties(export, &order.reverses_ties));
	order.reverses_times = export->times_fall;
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
	if (csv->is_cut_off)
		diag_warn(diag, "the CSV file is cut off in its last row");
	return NULL;
}
