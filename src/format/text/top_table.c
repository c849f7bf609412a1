//	Showing nodes accounting for 1.20s, 77.92% of 1.54s total	(once: 1.20s of 1.54s total)
//	      flat  flat%   sum%        cum   cum%
//	     0.18s 11.69% 11.69%      0.19s 12.34%  syscall.Syscall
//
// The Perl pprof and jeprof print the same columns without a heading, below "Total: 154 samples".
#include "format/text/top_table.h"

#include <inttypes.h>
#include <math.h>

#include "format/legacy/values.h"
#include "format/text/lines.h"
#include "format/text/skipped_lines.h"
#include "format/verbatim.h"
#include "model/labels.h"
#include "model/units.h"

// In percent. 99.95% is printed as 100%, and Perl's pprof prints one decimal.
#define SHARE_ROUNDING 0.06

struct amount {
	double number;
	struct span unit;
};

struct row {
	struct amount flat, cum;
	double flat_share, sum_share, cum_share; // In percent.
	bool is_among_callers;			 // As in -tree and -peek.
	struct span name;
};

struct table {
	struct span type, program;
	bool has_heading, has_total, has_names;
	bool is_trimmed; // By the legend.
	struct amount total;
	double listed_share;   // What the rows add up to by the legend, or 0.
	struct span bare_unit; // Of numbers that have none of their own.
	VEC(struct row) rows;
	struct skipped_lines skipped;
};

static void table_deinit(struct table *table)
{
	vec_deinit(&table->rows);
}

static bool is_in_number(char c)
{
	return char_is_digit(c) || c == '.' || c == '-' || c == '+';
}

static bool take_amount(struct span *rest, struct amount *amount_out)
{
	struct span word;
	span_next_word(rest, &word);
	struct span number = token_take_while(&word, is_in_number);
	// Tiny shares have an exponent.
	if (span_strip_prefix(&word, "e-"))
		number.len += strlen("e-") + token_take_digits(&word).len;
	amount_out->unit = word;
	return span_to_double(number, &amount_out->number);
}

static bool take_share(struct span *rest, double *share_out)
{
	struct amount amount = {0};
	bool is_share = take_amount(rest, &amount) && span_is(amount.unit, "%");
	*share_out = amount.number;
	return is_share;
}

static bool parse_row(struct span line, struct row *row)
{
	if (!take_amount(&line, &row->flat) || !take_share(&line, &row->flat_share) ||
	    !take_share(&line, &row->sum_share) || !take_amount(&line, &row->cum) ||
	    !take_share(&line, &row->cum_share))
		return false;
	row->is_among_callers = token_take(&line, "| ");
	row->name = span_trim(line);
	if (span_strip_suffix(&row->name, "(inline)") ||
	    span_strip_suffix(&row->name, "(partial-inline)"))
		row->name = span_trim(row->name);
	return true;
}

static bool is_named(const struct row *row)
{
	struct span name = row->name;
	uint64_t address;
	span_strip_prefix(&name, "0x");
	return name.len && !span_is(name, "<unknown>") &&
	       !(span_starts_with(name, "[") && span_ends_with(name, "]")) &&
	       !(name.len >= 8 && span_to_u64(name, 16, &address));
}

static bool is_heading(struct span line)
{
	return token_take(&line, "flat") && token_take(&line, "flat%") && token_take(&line, "sum%");
}

static bool is_heading_or_row(struct span line)
{
	struct row row;
	if (!char_is_digit(line.data[0]) && line.data[0] != '-')
		return is_heading(line);
	// The end of a prefix, as in "12:" or "12-", is no part of the first amount.
	return parse_row(line, &row) && (!row.flat.unit.len || row.flat.unit.data[0] != ':');
}

// "SUM, SHARE% of TOTAL total", and once "SUM of TOTAL total (SHARE%)".
static double find_listed_share(struct span line)
{
	struct span before = span_head(line, span_find_char(line, '%'));
	size_t start = before.len;
	while (start && is_in_number(before.data[start - 1]))
		start--;
	double share;
	bool is_share = before.len < line.len && start && strchr(" (", before.data[start - 1]);
	return is_share && span_to_double(span_skip(before, start), &share) ? share : 0;
}

static bool parse_total(struct span line, struct table *table)
{
	struct span before, after;
	struct amount total;
	if (token_take(&line, "Total:") && take_amount(&line, &total))
		total.unit = table->bare_unit = span_trim(line);
	else if (!span_cut(line, " of ", &before, &after) || !take_amount(&after, &total) ||
		 !token_take(&after, "total"))
		return false;
	table->total = total;
	table->listed_share = find_listed_share(line);
	return table->has_total = true;
}

// Says whether the line is one that stands above a table.
static bool parse_legend(struct span line, struct table *table)
{
	if (token_take(&line, "Type: "))
		table->type = span_trim(line);
	else if (token_take(&line, "File: "))
		table->program = span_trim(line);
	else if (is_heading(line))
		table->has_heading = true;
	else if (token_take(&line, "Showing top ") || token_take(&line, "Active filters:") ||
		 (token_take(&line, "Dropped ") && span_contains(line, "(cum <=")))
		table->is_trimmed = true;
	else
		return parse_total(line, table);
	return true;
}

static void add_row(struct table *table, struct row row)
{
	skipped_lines_stack_goes_on(&table->skipped);
	table->has_names |= is_named(&row);
	vec_push(&table->rows, row);
}

// Reads on to the end of the next table. What a shell session said earlier of the type stays.
static bool next_table(struct lines *lines, struct table *table)
{
	table_deinit(table);
	*table = (struct table){.type = table->type, .program = table->program};
	bool follows_row = false;
	for (struct lines before = *lines; lines_next(lines); before = *lines) {
		struct row row;
		struct amount amount;
		struct span line = lines->line;
		bool is_row = parse_row(line, &row);
		bool starts_anew =
			is_row ? !follows_row && row.flat_share && row.sum_share == row.flat_share
			       : parse_legend(line, table->rows.len ? &(struct table){0} : table);
		if (table->rows.len && starts_anew) {
			*lines = before;
			break;
		}
		if (is_row && (row.name.len || !lines_at_open_end(lines)))
			add_row(table, row);
		else if (follows_row && lines_at_open_end(lines) && take_amount(&line, &amount))
			table->skipped.is_cut_off = true;
		else if (table->rows.len && span_trim(line).len)
			skipped_lines_doubt(&table->skipped, lines->line);
		follows_row = is_row;
	}
	return table->rows.len > 0;
}

void top_table_remove(struct span text, struct buffer *out)
{
	for (struct span line; span_next_line(&text, &line);) {
		if (parse_row(line, &(struct row){0}) || parse_legend(line, &(struct table){0}) ||
		    span_starts_with(span_trim_left(line), "(pprof)"))
			continue;
		buffer_add(out, line);
		buffer_add_char(out, '\n');
	}
}

static bool recognizes_top_table(struct span input)
{
	// Most texts that come this far are folded stacks, perhaps huge, and a paste is not.
	enum { SURVEY_BYTES = 1 << 20 };
	struct lines lines = {span_head(input, SURVEY_BYTES)};
	if (span_find_char(lines.rest, '%') == NOT_FOUND)
		return false;
	CLEANUP(table_deinit) struct table table = {0};
	while (next_table(&lines, &table))
		if (table.has_heading || table.has_total || table.rows.len > 1)
			return true;
	return false;
}

// The amount in nanoseconds or bytes, if it is one of these.
static struct amount in_base_unit(const struct table *table, struct amount amount)
{
	// Older versions of pprof print these too.
	static const struct {
		const char *name;
		double seconds;
	} long_times[] = {{"mins", 60}, {"days", 86400}, {"wks", 7 * 86400}, {"yrs", 365 * 86400}};
	static const char *const bases[] = {"nanoseconds", "bytes"};

	if (!amount.unit.len)
		amount.unit = table->bare_unit;
	for (size_t i = 0; i < ARRAY_LEN(long_times); i++)
		if (span_is(amount.unit, long_times[i].name))
			amount = (struct amount){amount.number * long_times[i].seconds, SPAN("s")};
	for (size_t i = 0; i < ARRAY_LEN(bases); i++) {
		struct span base = span_of(bases[i]);
		if (units_are_convertible(amount.unit, base))
			return (struct amount){
				amount.number *
					scale_apply(scale_between(amount.unit, base), 1).number,
				base};
	}
	if (!amount.unit.len || span_is(amount.unit, "samples") || span_is(amount.unit, "objects"))
		amount.unit = SPAN("count");
	return amount;
}

static struct error *to_value(const struct table *table, struct amount amount, struct span unit,
			      int64_t *value_out)
{
	amount = in_base_unit(table, amount);
	if (amount.number != 0 && !span_equal(amount.unit, unit))
		return error_new("the table mixes the units %.*s and %.*s", SPAN_ARG(unit),
				 SPAN_ARG(amount.unit));
	return value_from_double(round(amount.number), value_out);
}

// The row with the largest share gives the closest estimate.
static void estimate_total(struct table *table, struct diag *diag)
{
	const struct row *best = table->rows.items;
	vec_for_each (row, &table->rows)
		best = row->cum_share > best->cum_share ? row : best;
	table->total = best->cum;
	table->total.number =
		best->cum_share > 0 ? fabs(best->cum.number) * 100 / best->cum_share : 0;
	diag_warn(diag, "the table states no total; it is estimated from the percentages");
}

static void describe(const struct table *table, struct span unit, struct profile *profile,
		     struct diag *diag)
{
	bool is_time = span_is(unit, "nanoseconds"), is_space = span_is(unit, "bytes");
	struct span type = table->type;
	if (!type.len) {
		type = is_time ? SPAN("cpu") : is_space ? SPAN("inuse_space") : SPAN("samples");
		if (is_time || is_space)
			diag_warn(diag, "the table has no \"Type:\" line; %s is assumed",
				  type.data);
	}
	str_id type_id = profile_intern(profile, type);
	vec_push(&profile->sample_types, {type_id, profile_intern(profile, unit)});
	if (table->program.len)
		profile_add_mapping(
			profile, (struct mapping){.file = profile_intern(profile, table->program),
						  .has_functions = true});
}

static struct error *add_part(struct builder *builder, const char *part, const uint32_t *location,
			      int64_t value)
{
	struct profile *profile = builder->profile;
	struct label label = {.key = profile_intern(profile, SPAN(TABLE_LABEL_KEY))};
	label.text = profile_intern(profile, span_of(part));
	uint32_t label_set = labels_intern(profile, &label, 1);
	return value ? builder_add(builder, location, location ? 1 : 0, label_set, &value) : NULL;
}

// A profile's total is the sum of the sizes of its values, so it cannot be less than the rows'.
static void warn_of_changed_total(const struct table *table, struct diag *diag)
{
	double shares = 0;
	bool is_net = false;
	vec_for_each (row, &table->rows) {
		shares += row->flat_share;
		is_net |= row->flat.number < 0 || row->sum_share > 100 + SHARE_ROUNDING;
	}
	if (is_net && shares > 100 + SHARE_ROUNDING)
		diag_warn(
			diag,
			"the table is of a diff or of means: the sizes of its rows add up to "
			"%.2f%% of its total. That sum is now the total, so the percentages differ",
			shares);
}

static struct span name_of(const struct row *row)
{
	return row->name.len ? row->name : SPAN("<unknown>");
}

static bool skips_rows(const struct table *table)
{
	double sum = 0;
	vec_for_each (row, &table->rows) {
		if (fabs(row->sum_share - sum) > row->flat_share + 3 * SHARE_ROUNDING)
			return true;
		sum = row->sum_share;
	}
	return false;
}

static bool lacks_rows(const struct table *table)
{
	return skips_rows(table) || table->is_trimmed || table->skipped.is_cut_off ||
	       !table->rows.len || vec_last(&table->rows).sum_share < 100 - SHARE_ROUNDING;
}

static void mark_as_cut(const struct table *table, struct profile *profile)
{
	uint64_t names = 0;
	vec_for_each (row, &table->rows)
		names += hash_bytes(row->name.data, row->name.len);
	struct label label = {.key = profile_intern(profile, SPAN(CUT_TABLE_LABEL_KEY))};
	AUTO_FREE char *text = memory_printf("%" PRIx64, names);
	label.text = profile_intern(profile, span_of(text));
	labels_set_on_all(profile, label);
}

static struct error *add_samples(const struct table *table, struct span unit,
				 struct profile *profile)
{
	CLEANUP(builder_deinit) struct builder builder = {profile};
	int64_t total = 0;
	TRY(to_value(table, table->total, unit, &total));
	uint64_t unlisted = magnitude(total);
	vec_for_each (row, &table->rows) {
		int64_t flat = 0, cum = 0, below;
		TRY(to_value(table, row->flat, unit, &flat));
		TRY(to_value(table, row->cum, unit, &cum));
		if (__builtin_sub_overflow(cum, flat, &below))
			return error_new("a value overflows 64 bits");
		uint32_t location =
			verbatim_location(&builder, (struct verbatim_frame){name_of(row)});
		TRY(add_part(&builder, TABLE_LABEL_FLAT, &location, flat));
		TRY(add_part(&builder, TABLE_LABEL_CUM, &location, below));
		unlisted -= MIN(unlisted, magnitude(flat));
	}
	return add_part(&builder, TABLE_LABEL_FLAT, NULL, (int64_t)MIN(unlisted, INT64_MAX));
}

static void warn_of_lost_rows(const struct table *table, struct diag *diag)
{
	const struct row *last = &vec_last(&table->rows);
	if (table->skipped.is_cut_off)
		diag_warn(diag, "the table is cut off; the row that it ends in is left out");
	else if (!last->is_among_callers && last->sum_share < table->listed_share - SHARE_ROUNDING)
		diag_warn(diag,
			  "the table is cut off: its rows reach %.2f%% of the total, not %.2f%%",
			  last->sum_share, table->listed_share);
}

static struct error *read_top_table(struct span input, struct profile *profile, struct diag *diag)
{
	CLEANUP(table_deinit) struct table table = {0};
	profile->is_period_unknown = true;
	size_t count = 0, first_named = 0;
	for (struct lines lines = {input}; next_table(&lines, &table);) {
		count++;
		first_named = !first_named && table.has_names ? count : first_named;
	}
	if (count == 0)
		return error_new("the table has no rows");
	if (count > 1 && first_named)
		diag_warn(
			diag,
			"the text holds %zu tables; using table %zu, the first that names functions",
			count, first_named);
	else if (count > 1)
		diag_warn(diag,
			  "the text holds %zu tables, and none names functions; using the first",
			  count);

	struct lines lines = {input};
	table = (struct table){0};
	for (size_t i = 0; i < MAX(first_named, 1); i++)
		next_table(&lines, &table);
	bool is_cut = lacks_rows(&table);
	warn_of_lost_rows(&table, diag);
	warn_of_changed_total(&table, diag);
	table.skipped.is_cut_off = false;
	skipped_lines_report(&table.skipped, diag);
	if (!table.has_total)
		estimate_total(&table, diag);
	// A zero is printed without its unit.
	struct span unit = in_base_unit(&table, table.total.number != 0 ? table.total
									: table.rows.items[0].cum)
				   .unit;
	describe(&table, unit, profile, diag);
	TRY(add_samples(&table, unit, profile));
	if (is_cut)
		mark_as_cut(&table, profile);
	return NULL;
}

const struct reader top_table_reader = {
	.name = "a top table",
	.recognizes = recognizes_top_table,
	.read = read_top_table,
	.heading = {{"%"}, is_heading_or_row},
};
