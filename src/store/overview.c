#include "store/overview.h"

#include <math.h>

#include "store/presence.h"

static int compare_pairs(const void *left, const void *right, UNUSED void *context)
{
	const struct store_label *a = left, *b = right;
	int order = span_compare(a->key, b->key);
	return order ? order : span_compare(a->value, b->value);
}

// Describes the series from `first` on that are of its type, and returns the index after them.
static size_t add_type(const struct selection *selection, size_t first,
		       struct store_catalog *catalog)
{
	const struct chosen_series *all = selection->series.items;
	struct catalog_type type = {arena_copy(&catalog->texts, all[first].series.type),
				    arena_copy(&catalog->texts, all[first].series.unit),
				    .first = INT64_MAX, .last = INT64_MIN};
	CLEANUP(vec_deinit) VEC(struct store_label) pairs = {0};
	size_t end = first;
	for (; end < selection->series.len && span_equal(all[end].series.type, type.name); end++) {
		type.profile_count += all[end].series.profile_count;
		type.first = MIN(type.first, all[end].series.first);
		type.last = MAX(type.last, all[end].series.last);
		vec_append(&pairs, all[end].labels.items, all[end].labels.len);
	}

	vec_sort(&pairs, compare_pairs, NULL);
	vec_for_each (pair, &pairs) {
		if (pair == pairs.items || !span_equal(pair[-1].key, pair->key))
			vec_push(&type.labels, {arena_copy(&catalog->texts, pair->key)});
		else if (span_equal(pair[-1].value, pair->value))
			continue;
		vec_push(&vec_last(&type.labels).values, arena_copy(&catalog->texts, pair->value));
	}
	vec_push(&catalog->types, type);
	return end;
}

void overview_catalog(const struct selection *selection, struct store_catalog *catalog)
{
	for (size_t next = 0; next < selection->series.len;)
		next = add_type(selection, next, catalog);
}

// The next round duration, in seconds. Beyond the table they double.
static int64_t longer_step(int64_t seconds)
{
	enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };
	static const int steps[] = {
		1,	    2,		5,	     10,	  15,	       30,	MINUTE,
		2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR,	2 * HOUR,
		3 * HOUR,   6 * HOUR,	12 * HOUR,   DAY,	  2 * DAY,     7 * DAY,
	};
	for (size_t i = 0; i < ARRAY_LEN(steps); i++)
		if (steps[i] > seconds)
			return steps[i];
	return 2 * seconds;
}

static struct error *lay_out_buckets(int64_t first, int64_t last, size_t max_buckets,
				     struct store_totals *totals)
{
	for (int64_t seconds = 1; seconds < INT64_MAX / NANOS_PER_SECOND;
	     seconds = longer_step(seconds)) {
		__int128_t step = seconds * NANOS_PER_SECOND;
		__int128_t from = first - (first % step + step) % step;
		__int128_t count = (last - from) / step + 1;
		if (count > (__int128_t)max_buckets || from < INT64_MIN ||
		    from + count * step > INT64_MAX)
			continue;
		totals->from = (int64_t)from;
		totals->step = (int64_t)step;
		while (count--)
			vec_push(&totals->buckets, {0});
		return NULL;
	}
	return error_new("the times of the profiles lie too far apart; choose a range");
}

static size_t bucket_at(const struct store_totals *totals, int64_t time)
{
	return ((uint64_t)time - (uint64_t)totals->from) / (uint64_t)totals->step;
}

static struct time_range range_of_bucket(const struct store_totals *totals, size_t index)
{
	int64_t from = (int64_t)(totals->from + (__int128_t)index * totals->step);
	return (struct time_range){from, from + totals->step};
}

// A snapshot counts in every bucket that it stands for, so the bars do not depend on the step.
static struct error *average_buckets(const struct selection *selection, struct store_totals *totals)
{
	CLEANUP(presences_deinit) struct presences presences = {0};
	presences_find(&presences, &selection->entries);
	AUTO_FREE double *areas = NEW_ARRAY(double, totals->buckets.len);
	for (size_t i = 0; i < selection->entries.len; i++) {
		const struct entry *entry = &selection->entries.items[i];
		struct time_range present = presences.list.items[i].range;
		double total = (double)entry->total *
			       (double)selection_series(selection, entry->series)->factor;
		for (size_t at = bucket_at(totals, MAX(present.from, totals->from));
		     at < totals->buckets.len; at++) {
			int64_t nanos = times_overlap(present, range_of_bucket(totals, at));
			if (nanos == 0)
				break;
			areas[at] += total * (double)nanos;
			totals->buckets.items[at].profile_count++;
		}
	}
	for (size_t at = 0; at < totals->buckets.len; at++) {
		double covered = presences_covered(&presences, range_of_bucket(totals, at));
		double average = covered > 0 ? areas[at] / covered : 0;
		if (!(fabs(average) < 0x1p63))
			return selection_overflow(selection);
		totals->buckets.items[at].total = llround(average);
	}
	return NULL;
}

static struct error *sum_buckets(const struct selection *selection, struct store_totals *totals)
{
	vec_for_each (entry, &selection->entries) {
		struct time_bucket *bucket = &totals->buckets.items[bucket_at(totals, entry->time)];
		int64_t factor = selection_series(selection, entry->series)->factor, total;
		if (__builtin_mul_overflow(entry->total, factor, &total) ||
		    __builtin_add_overflow(bucket->total, total, &bucket->total))
			return selection_overflow(selection);
		bucket->profile_count++;
	}
	return NULL;
}

struct error *overview_totals(const struct selection *selection, struct time_range range,
			      size_t max_buckets, struct store_totals *totals)
{
	int64_t first = INT64_MAX, last = INT64_MIN;
	vec_for_each (entry, &selection->entries)
		if (entry->time >= range.from && entry->time < range.until) {
			first = MIN(first, entry->time);
			last = entry->time;
		}
	totals->unit = span_to_string(first <= last ? selection->unit : SPAN(""));
	if (first > last)
		return NULL;
	TRY(lay_out_buckets(first, last, max_buckets, totals));
	return (totals->is_average ? average_buckets : sum_buckets)(selection, totals);
}
