#include "store/selection.h"

#include <math.h>

#include "model/units.h"
#include "store/pin.h"

// How far around a range to look: this many of the mean gaps between profiles, and at least an
// hour.
enum { MARGIN_GAPS = 8 };
#define MIN_MARGIN (3600 * NANOS_PER_SECOND)

void selection_deinit(struct selection *selection)
{
	vec_for_each (chosen, &selection->series)
		vec_deinit(&chosen->labels);
	vec_deinit(&selection->series);
	arena_deinit(&selection->texts);
	vec_deinit(&selection->keys);
	number_map_deinit(&selection->places);
	vec_deinit(&selection->entries);
}

struct search {
	struct selection *selection;
	const struct selector *selector;
};

static struct error *consider_series(void *context, const struct series *series)
{
	struct search *search = context;
	struct arena *texts = &search->selection->texts;
	CLEANUP(vec_deinit) store_labels labels = {0};
	CLEANUP(error_destroyp)
	struct error *err = store_labels_parse(series->labels, texts, &labels);
	if (err)
		return backend_damaged("the labels of a profile cannot be read");
	if (search->selector && !selector_matches(search->selector, &labels))
		return NULL;

	struct chosen_series chosen = {*series, labels, .factor = 1};
	chosen.series.type = arena_copy(texts, series->type);
	chosen.series.unit = arena_copy(texts, series->unit);
	chosen.series.labels = arena_copy(texts, series->labels);
	vec_push(&search->selection->series, chosen);
	labels = (store_labels){0};
	return NULL;
}

static int compare_series(const void *left, const void *right, UNUSED void *context)
{
	const struct series *a = left, *b = right;
	int order = span_compare(a->type, b->type);
	order = order ? order : span_compare(a->labels, b->labels);
	return order ? order : span_compare(a->unit, b->unit);
}

static struct error *find_series(struct selection *selection, struct store *store,
				 const struct selector *selector, struct time_range range)
{
	struct search search = {selection, selector};
	TRY(store->backend->read_series(store, selector ? &selector->type : NULL, range,
					&(struct visitor){&search, .series = consider_series}));
	vec_sort(&selection->series, compare_series, NULL);
	return NULL;
}

struct error *selection_find_series(struct selection *selection, struct store *store,
				    const struct selector *selector)
{
	return find_series(selection, store, selector, selector ? selector->range : ALL_TIME);
}

struct error *selection_find_all_series(struct selection *selection, struct store *store,
					struct time_range range)
{
	return find_series(selection, store, NULL, range);
}

static double factor_between(struct span from, struct span to)
{
	return span_equal(from, to) ? 1 : scale_apply(scale_between(from, to), 1).number;
}

static struct error *settle_unit(struct selection *selection)
{
	struct span *finest = &selection->unit;
	*finest = selection->series.items[0].series.unit;
	vec_for_each (chosen, &selection->series) {
		const struct series *series = &chosen->series;
		if (!units_are_convertible(series->unit, *finest))
			return error_new(
				"incompatible sample types: %s%s counts %s, and others count "
				"%s; choose by label",
				series->type.data, series->labels.data, series->unit.data,
				finest->data);
		if (factor_between(series->unit, *finest) < 1)
			*finest = series->unit;
	}
	vec_for_each (chosen, &selection->series)
		chosen->factor = llround(factor_between(chosen->series.unit, *finest));
	return NULL;
}

struct error *selection_find_entries(struct selection *selection, struct store *store,
				     struct time_range range)
{
	if (selection->series.len == 0)
		return NULL;
	TRY(settle_unit(selection));
	for (uint32_t i = 0; i < selection->series.len; i++) {
		vec_push(&selection->keys, selection->series.items[i].series.key);
		number_map_intern(&selection->places, vec_last(&selection->keys), i);
	}
	vec_sort(&selection->keys, backend_compare_keys, NULL);
	TRY(store->backend->read_entries(store, selection->series.items[0].series.type,
					 (struct lookup){&selection->keys, range},
					 &selection->entries));
	vec_for_each (entry, &selection->entries)
		if (!selection_series(selection, entry->series) || entry->time < range.from ||
		    entry->time >= range.until)
			return backend_damaged("it gave a profile that was not asked for");
	vec_sort(&selection->entries, backend_compare_entries, NULL);
	return NULL;
}

// Go's block and mutex profiles have the same types, and its heap and allocs the same samples.
struct error *selection_check_kinds(const struct selection *selection,
				    const struct selector *selector)
{
	if (selector_names_label(selector, SPAN(KIND_LABEL)))
		return NULL;
	AUTO_FREE bool *is_used = NEW_ARRAY(bool, selection->series.len);
	vec_for_each (entry, &selection->entries)
		is_used[number_map_get(&selection->places, entry->series)] = true;
	CLEANUP(vec_deinit) store_labels kinds = {0}; // Serves as a sorted set.
	vec_for_each (chosen, &selection->series) {
		struct span kind = store_labels_get(&chosen->labels, SPAN(KIND_LABEL));
		if (is_used[chosen - selection->series.items])
			store_labels_set(&kinds, kind, kind);
	}
	if (kinds.len < 2)
		return NULL;
	CLEANUP(buffer_deinit) struct buffer names = {0};
	vec_for_each (kind, &kinds)
		buffer_printf(&names, "%s%.*s", names.len ? ", " : "", SPAN_ARG(kind->key));
	return error_new("several kinds of profile match: %s; choose one, as in {" KIND_LABEL
			 "=\"%.*s\"}",
			 buffer_string(&names), SPAN_ARG(kinds.items[0].key));
}

// Keeps the series that have profiles in the range, and under a pin gives them its counts and
// times.
static void keep_series(struct selection *selection, const struct store_pin *pin,
			struct time_range range)
{
	size_t kept = 0;
	vec_for_each (chosen, &selection->series) {
		struct series *series = &chosen->series;
		if ((!pin || pin_rewind(pin, series)) && series->last >= range.from &&
		    series->first < range.until)
			selection->series.items[kept++] = *chosen;
		else
			vec_deinit(&chosen->labels);
	}
	selection->series.len = kept;
}

static struct time_range widen(const struct selection *selection, struct time_range range,
			       enum reach reach)
{
	int64_t margin = MIN_MARGIN, newest = INT64_MIN;
	vec_for_each (chosen, &selection->series) {
		const struct series *series = &chosen->series;
		int64_t gap = times_between(series->first, series->last) /
			      MAX((int64_t)series->profile_count - 1, 1);
		margin = MAX(margin, MIN(gap, INT64_MAX / MARGIN_GAPS) * MARGIN_GAPS);
		newest = MAX(newest, series->last);
	}
	return (struct time_range){times_add(reach == REACH_NEWEST ? newest : range.from, -margin),
				   times_add(range.until, margin)};
}

struct error *selection_find(struct selection *selection, struct store *store,
			     const struct store_query *query, enum reach reach)
{
	struct selector selector = *query->selector;
	struct time_range range = selector.range;
	selector.range = reach == REACH_RANGE ? range : ALL_TIME;
	TRY(selection_find_series(selection, store, &selector));
	keep_series(selection, query->pin, ALL_TIME);
	selection->searched = reach == REACH_RANGE ? range : widen(selection, range, reach);
	keep_series(selection, NULL, selection->searched);
	TRY(selection_find_entries(selection, store, selection->searched));

	size_t kept = 0;
	vec_for_each (entry, &selection->entries)
		if (entry->time <= selection_series(selection, entry->series)->series.last)
			selection->entries.items[kept++] = *entry;
	selection->entries.len = kept;
	return NULL;
}

const struct chosen_series *selection_series(const struct selection *selection, uint64_t key)
{
	uint32_t place = number_map_get(&selection->places, key);
	return place == NO_INDEX ? NULL : &selection->series.items[place];
}

struct error *selection_overflow(const struct selection *selection)
{
	return error_new("the sum of the %s values overflows 64 bits; choose fewer profiles",
			 selection->series.items[0].series.type.data);
}
