#include "transform/time_range.h"

#include "model/labels.h"
#include "transform/values.h"

#define TOLERATED_LENGTH_RATIO 1.25
// Unix seconds before 2001 are more likely an offset that lacks its unit.
#define EARLIEST_TIME (1000000000 * NANOS_PER_SECOND)

struct error *time_range_require_times(const struct profile *profile, const char *needer)
{
	if (times_are_known(profile))
		return NULL;
	return error_new("%s has no times, which -%s needs; %s",
			 profile_string(profile, profile->source_name), needer,
			 profile->base_name
				 ? "a diff keeps them with -diff_base, if both sides have them"
				 : "new recordings have them, as do files from perf, V8 and "
				   "speedscope, and merges of only those");
}

void time_range_add_offset(struct buffer *out, const struct time_axis *axis, int64_t offset)
{
	int decimals = 3;
	for (int64_t step = NANOS_PER_MILLI; step > axis->resolution; step /= 10)
		decimals++;
	buffer_printf(out, "%.*fs", decimals, (double)offset / NANOS_PER_SECOND);
}

// An empty text leaves the offset as it is.
static struct error *parse_end(struct span text, const struct time_axis *axis, int64_t *offset)
{
	if (!text.len)
		return NULL;
	CLEANUP(error_destroyp) struct error *no_offset = times_parse_duration(text, offset);
	if (!no_offset)
		return NULL;
	int64_t time = 0;
	CLEANUP(error_destroyp) struct error *no_time = times_parse(text, clock_wall(), &time);
	if (!no_time && time == 0) {
		*offset = 0;
		return NULL;
	}
	if (no_time || time < EARLIEST_TIME)
		return error_new("\"%.*s\" is neither an offset such as 1.5s or 300ms, nor a time "
				 "such as 2026-01-02T15:04:05Z or now-2m",
				 SPAN_ARG(text));
	if (axis && !axis->origin)
		return error_new(
			"the profile does not say when it began; use offsets such as 1.5s");
	*offset = times_between(axis ? axis->origin : 0, time);
	return NULL;
}

// `axis` is NULL if there is no profile yet.
static struct error *parse_range(struct span text, const struct time_axis *axis,
				 struct time_range *range)
{
	*range = ALL_TIME;
	struct span from, until;
	if (!text.len)
		return NULL;
	if (!span_cut(text, "..", &from, &until))
		return error_new("expected FROM..UNTIL, as in 1.5s..2s; either may be left out");
	TRY(parse_end(span_trim(from), axis, &range->from));
	TRY(parse_end(span_trim(until), axis, &range->until));
	if (!axis)
		return NULL;
	if (range->from >= range->until)
		return error_new("the range must end after it starts");
	return NULL;
}

static struct error *parse_ranges(const struct time_ranges *ranges, const struct time_axis *axis,
				  struct time_range *range_out, struct time_range *base_out)
{
	TRY(error_wrap(parse_range(span_of(ranges->time_range), axis, range_out), "time_range"));
	*base_out = *range_out;
	if (!span_of(ranges->base_time_range).len)
		return NULL;
	return error_wrap(parse_range(span_of(ranges->base_time_range), axis, base_out),
			  "base_time_range");
}

struct error *time_ranges_check(const struct time_ranges *ranges)
{
	struct time_range range, base;
	return parse_ranges(ranges, NULL, &range, &base);
}

// Adds each sample again, negated and marked as the base.
static struct error *add_self_as_base(struct profile *view)
{
	CLEANUP(profile_destroyp) struct profile *base = profile_create_view(view->parent);
	TRY(values_negate(base));
	struct label mark = {profile_intern(view, SPAN(BASE_LABEL_KEY)),
			     profile_intern(view, SPAN(BASE_LABEL_TEXT))};
	labels_set_on_all(view, mark);
	// The marked ones come second, so the first get their labels back.
	CLEANUP(vec_deinit) __typeof__(view->samples) marked = {0};
	vec_append(&marked, view->samples.items, view->samples.len);
	view->samples.len = 0;
	vec_append(&view->samples, base->samples.items, base->samples.len);
	vec_append(&view->samples, marked.items, marked.len);
	vec_append(&view->values, base->values.items, base->values.len);
	vec_for_each (interval, &base->intervals)
		vec_push(&view->intervals, {interval->start, interval->duration, interval->weight,
					    interval->sample + (uint32_t)base->samples.len});
	view->base_name = view->source_name;
	view->shareable.base_name = view->shareable.source_name;
	return NULL;
}

static void cut_side(struct profile *view, struct time_range range, bool is_base)
{
	AUTO_FREE uint8_t *marks = labels_find_marks(view);
	AUTO_FREE bool *is_chosen = NEW_ARRAY(bool, view->label_sets.len);
	for (size_t i = 0; i < view->label_sets.len; i++)
		is_chosen[i] = (bool)(marks[i] & MARK_BASE) == is_base;
	times_cut(view, range, is_chosen);
}

static str_id describe(struct profile *view, struct time_range range)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	range = times_within_axis(view, range);
	time_range_add_offset(&text, &view->axis, range.from);
	buffer_add_string(&text, "..");
	time_range_add_offset(&text, &view->axis, range.until);
	return profile_intern(view, buffer_span(&text));
}

static int64_t length_of(const struct profile *view, struct time_range range)
{
	range = times_within_axis(view, range);
	return range.until - range.from;
}

static void warn_if_outside(struct profile *view, const char *option, struct time_range range,
			    struct diag *diag)
{
	if (!length_of(view, range))
		diag_warn(diag, "%s: the profile covers only %s", option,
			  profile_string(view, describe(view, ALL_TIME)));
}

static void warn_of_lengths(const struct profile *view, struct time_range range,
			    struct time_range base, struct diag *diag)
{
	double length = (double)length_of(view, range), base_length = (double)length_of(view, base);
	if (MAX(length, base_length) > TOLERATED_LENGTH_RATIO * MIN(length, base_length))
		diag_warn(diag,
			  "the base covers %.3gs, but the time range %.3gs; unless both did the "
			  "same work, add -normalize",
			  base_length / NANOS_PER_SECOND, length / NANOS_PER_SECOND);
}

struct error *time_ranges_apply(struct profile *view, const struct time_ranges *ranges,
				struct diag *diag)
{
	bool has_base_range = span_of(ranges->base_time_range).len;
	TRY(time_range_require_times(view, has_base_range ? "base_time_range" : "time_range"));
	struct time_range range, base;
	TRY(parse_ranges(ranges, &view->axis, &range, &base));
	warn_if_outside(view, "time_range", range, diag);
	if (has_base_range)
		warn_if_outside(view, "base_time_range", base, diag);
	if (!ranges->normalizes && !ranges->is_normalized_later && !view->is_normalized)
		warn_of_lengths(view, range, base, diag);

	bool is_diff = labels_have_mark(view, MARK_BASE);
	if (has_base_range && !is_diff)
		TRY(add_self_as_base(view));
	cut_side(view, range, false);
	view->coverage = describe(view, range);
	if (is_diff || has_base_range) {
		cut_side(view, base, true);
		view->base_coverage = describe(view, base);
		view->is_normalized |= ranges->normalizes;
		if (view->is_normalized)
			TRY(values_normalize_sides(view));
	}
	values_drop_zeros(view);

	// The axis must still hold the base's intervals.
	struct time_range both =
		times_within_axis(view, (struct time_range){MIN(range.from, base.from),
							    MAX(range.until, base.until)});
	times_narrow_axis(view, range);
	view->axis.from = both.from;
	view->axis.until = both.until;
	return NULL;
}
