#include "report/report.h"

#include "base/utf8.h"
#include "model/sample_index.h"
#include "transform/blame.h"
#include "transform/label_frames.h"
#include "transform/prune.h"

enum { VALUE_COLUMNS = 10, SHARE_COLUMNS = 6 };

static void impose_type(const struct report_type *type, struct report_settings *settings)
{
	if (type->granularity != GRANULARITY_DEFAULT)
		settings->granularity = type->granularity;
	if (type->inlines != INLINES_AS_SET)
		settings->noinlines = type->inlines == INLINES_NEVER;
	settings->filters.keeps_base_label = type->tells_sides_apart;
	if (settings->nodecount == -1)
		settings->nodecount = type->default_nodecount;
	if (type->is_untrimmed || !settings->trim) {
		settings->nodecount = 0;
		settings->nodefraction = settings->edgefraction = 0;
	}
	// pprof: by address nothing is dropped, columns included, unless inlined calls are.
	if (settings->granularity == GRANULARITY_ADDRESSES && !settings->noinlines)
		settings->showcolumns = true;
}

static struct error *choose_measure(struct report *report)
{
	struct profile *view = report->view;
	const struct report_settings *settings = &report->settings;
	if (settings->divide_by == 0)
		return error_new("divide_by cannot be 0");
	TRY(sample_index_find(view, settings->sample_index, &report->measure.column));
	report->measure.is_mean = settings->mean;
	if (settings->mean && report->measure.column == 0)
		diag_warn(report->diag, "mean divides by the first sample type, which is the one "
					"shown, so every value is 1");

	struct value_type type = view->sample_types.items[report->measure.column];
	report->scratch.len = 0;
	buffer_add_string(&report->scratch, settings->mean ? "mean_" : "");
	buffer_add(&report->scratch, profile_text(view, type.type));
	report->sample_type =
		profile_text(view, profile_intern(view, buffer_span(&report->scratch)));
	report->sample_unit = profile_text(view, type.unit);
	report->output_unit = span_of(settings->unit);
	report->scale = scale_between(report->sample_unit, report->output_unit);
	return NULL;
}

static struct error *require_stacks(const struct report *report)
{
	const struct profile *profile = report->whole;
	if (!labels_have_mark(profile, MARK_TABLE))
		return NULL;
	return error_new("%s: a pasted table has no stacks, which -%s needs; -top works",
			 profile_string(profile, profile->source_name), report->type->name);
}

static void warn_of_unit_clashes(const struct report *report)
{
	const struct profile *view = report->view;
	vec_for_each (clash, &report->label_units.clashes)
		diag_warn(report->diag,
			  "the label %s is shown in %s, but some samples give it in %s",
			  profile_string(view, clash->key),
			  profile_string(view, label_units_get(&report->label_units, clash->key)),
			  profile_string(view, clash->ignored_unit));
}

static struct error *count_total(struct report *report)
{
	if (report->type->shows_no_sums)
		return NULL;
	TRY(measure_total(report->measure, report->view, &report->total));
	if (report_divide(report, report->total) == INT64_MIN)
		return error_new("divide_by makes the total overflow 64 bits");
	return NULL;
}

static struct error *narrow_view(struct report *report)
{
	struct profile *view = report->view;
	const struct report_settings *settings = &report->settings;
	label_units_init(&report->label_units, view);
	warn_of_unit_clashes(report);
	if (settings->blame)
		blame_add_frames(view, report->diag);
	if (!report->type->keeps_holder_stacks)
		blame_hide_keys(view);
	label_frames_add(view, settings->tagroot, settings->tagleaf, settings->unit, report->diag);
	if (!settings->relative_percentages)
		TRY(count_total(report));
	TRY(filters_apply(view, &settings->filters, &report->label_units, report->diag));
	if (settings->relative_percentages)
		TRY(count_total(report));
	if (settings->noinlines)
		prune_inlined_calls(view);
	return NULL;
}

// The range stands in for the profile, so totals, shares and noise are all its own.
static struct error *cut_time_range(struct report *report)
{
	struct time_ranges ranges = report->settings.times;
	if (!time_ranges_are_set(&ranges))
		return NULL;
	ranges.is_normalized_later = report->settings.normalize;
	report->settings.times = (struct time_ranges){0};
	struct profile *ranged = report->ranged = profile_create_view(report->whole);
	report->whole = ranged;

	CLEANUP(buffer_deinit) struct buffer warnings = {0};
	buffer_add(&warnings, profile_text(ranged, ranged->warnings));
	report->diag->warnings = &warnings;
	struct error *err = time_ranges_apply(ranged, &ranges, report->diag);
	report->diag->warnings = NULL;
	ranged->warnings = profile_intern(ranged, buffer_span(&warnings));
	ranged->is_frozen = true;
	return err;
}

struct error *report_init(struct report *report, const struct report_type *type,
			  const struct profile *profile, const char *pattern,
			  const struct report_settings *user_settings, struct diag *diag)
{
	*report = (struct report){
		.type = type,
		.settings = *user_settings,
		.diag = diag,
		.whole = profile,
		.pattern_text = pattern,
	};
	TRY(cut_time_range(report));
	profile = report->whole;
	struct profile *view = report->view = profile_create_view(profile);
	impose_type(type, &report->settings);
	if (type->is_passed_on) {
		view->source_name = profile->shareable.source_name;
		view->base_name = profile->shareable.base_name;
		view->warnings = profile->shareable.warnings;
	}
	if (!type->needs_no_stacks)
		TRY(require_stacks(report));
	TRY(choose_measure(report));
	// Two sample types are a count and a sum of the same events.
	if (view->sample_types.len > 2 && !type->shows_no_sums)
		times_keep_column(view, report->measure.column);
	if (type->takes_pattern)
		TRY(filters_compile(view, type->name, pattern, &report->pattern));

	CLEANUP(buffer_deinit) struct buffer warnings = {0};
	buffer_add(&warnings, profile_text(view, view->warnings));
	diag->warnings = &warnings;
	struct error *err = narrow_view(report);
	diag->warnings = NULL;
	view->warnings = profile_intern(view, buffer_span(&warnings));
	return err;
}

void report_deinit(struct report *report)
{
	profile_destroy(report->view);
	profile_destroy(report->ranged);
	label_units_deinit(&report->label_units);
	regex_destroy(report->pattern);
	buffer_deinit(&report->scratch);
	*report = (struct report){0};
}

struct node_detail report_node_detail(const struct report *report)
{
	return (struct node_detail){
		.granularity = report->settings.granularity,
		.has_columns = report->settings.showcolumns,
		.trims_paths = true,
		.trim_path = report->settings.trim_path,
		.source_path = report->settings.source_path,
	};
}

double report_factor(const struct report *report)
{
	double factor = 1 / report->settings.divide_by;
	return factor > 0 ? factor : 1; // pprof: a negative divisor is ignored.
}

int64_t report_divide(const struct report *report, int64_t value)
{
	double factor = report_factor(report);
	return factor == 1 ? value : number_truncate((double)value * factor);
}

void report_choose_unit(struct report *report, int64_t smallest, bool allows_decimals)
{
	if (!span_is(report->output_unit, "minimum"))
		return;
	int64_t low = report_divide(report, smallest ? smallest : report->total);
	int64_t high = report_divide(report, report->total);
	struct span unit = scale_apply(report->scale, low).unit;
	int64_t hundredfold;
	if (allows_decimals && !span_equal(unit, scale_apply(report->scale, high).unit) &&
	    !__builtin_mul_overflow(low, 100, &hundredfold) && hundredfold < high)
		unit = scale_apply(report->scale, hundredfold).unit;
	report->output_unit = unit.len ? unit : report->sample_unit;
	report->scale = scale_between(report->sample_unit, report->output_unit);
}

struct span report_signed_value(struct report *report, int64_t value)
{
	report->scratch.len = 0;
	buffer_add_char(&report->scratch, '+');
	scale_add_label(&report->scratch, report->scale, report_divide(report, value));
	struct span text = buffer_span(&report->scratch);
	return span_skip(text, value < 0 || span_is(text, "+0"));
}

struct span report_value(struct report *report, int64_t value)
{
	struct span text = report_signed_value(report, value);
	span_strip_prefix(&text, "+");
	return text;
}

void report_add_value_column(struct report *report, struct buffer *out, int64_t value)
{
	utf8_add_right_aligned(out, report_value(report, value), VALUE_COLUMNS);
}

void report_add_share_column(struct buffer *out, int64_t value, int64_t whole)
{
	struct percentage share = number_percentage(value, whole);
	utf8_add_right_aligned(out, span_of(share.text), SHARE_COLUMNS);
}

char *report_rounding_loss(struct report *report)
{
	const struct profile *whole = report->whole;
	if (!whole->is_normalized)
		return NULL;
	struct measure sums = {report->measure.column};
	int64_t total = 0, excess = 0;
	error_destroy(measure_total(sums, whole, &total));
	AUTO_FREE uint8_t *marks = labels_find_marks(whole);
	for (size_t i = 0; i < whole->samples.len; i++)
		if (!(marks[whole->samples.items[i].label_set] & MARK_CUM_ONLY))
			excess = wrapping_add(excess, measure_sample(sums, whole, i).sum);
	if (magnitude(excess) <= magnitude(total) / 100)
		return NULL;
	return memory_printf(
		"-normalize rounds each sample, so the values after are off by %.*s in "
		"all, and small ones may show as gone; -compare does not round them",
		SPAN_ARG(report_signed_value(report, excess)));
}
