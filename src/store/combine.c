#include "store/combine.h"

#include <math.h>

#include "codec/number.h"
#include "store/presence.h"
#include "store/sample_kind.h"

enum reach combine_reach(const struct store_query *query)
{
	if (selector_wants_latest(query->selector))
		return REACH_NEWEST;
	bool is_sum = query->comparison == COMPARISON_NONE &&
		      sample_kind_of(query->selector->type) != SAMPLE_SNAPSHOT;
	return is_sum ? REACH_RANGE : REACH_AROUND_RANGE;
}

void combination_deinit(struct combination *combination)
{
	buffer_deinit(&combination->description);
}

static bool is_in(const struct entry *entry, struct time_range range)
{
	return entry->time >= range.from && entry->time < range.until;
}

static uint32_t series_of(const struct selection *selection, const struct entry *entry)
{
	return number_map_get(&selection->places, entry->series);
}

// Weights that are all 1 are taken off, so that the sum is exact.
static void keep_weighted(entry_vec *entries)
{
	size_t kept = 0;
	bool is_plain = true;
	vec_for_each (entry, entries)
		if (entry->weight > 0) {
			is_plain &= fabs(entry->weight - 1) < 1e-12;
			entries->items[kept++] = *entry;
		}
	entries->len = kept;
	for (size_t i = 0; is_plain && i < kept; i++)
		entries->items[i].weight = 0;
}

static size_t count_series(const entry_vec *entries)
{
	CLEANUP(number_map_deinit) struct number_map seen = {0};
	vec_for_each (entry, entries)
		number_map_intern(&seen, entry->series, 0);
	return seen.count;
}

static void add_length(struct buffer *text, double nanos)
{
	double step = nanos < NANOS_PER_SECOND ? NANOS_PER_MILLI : NANOS_PER_SECOND;
	number_add_duration(text, number_truncate(round(nanos / step) * step));
}

// For the legend. An open end lies where the profiles do, but not in the future.
static struct time_range closed(struct time_range range, const struct presences *presences)
{
	if (range.from == ALL_TIME.from)
		range.from = presences->covered.items[0].from;
	if (range.until == ALL_TIME.until) {
		int64_t now = clock_wall(), end = vec_last(&presences->covered).until;
		range.until = now > range.from ? MIN(end, now) : end;
	}
	return range;
}

static void add_share(struct buffer *text, double nanos, struct time_range range)
{
	add_length(text, nanos);
	buffer_printf(text, " (%.0f%% of the range)",
		      fmin(100, 100 * nanos / (double)times_between(range.from, range.until)));
}

static void take_latest(struct selection *selection, const struct presences *presences,
			struct buffer *text)
{
	entry_vec *entries = &selection->entries;
	int64_t last_arrival = INT64_MIN, newest = vec_last(entries).time;
	for (size_t i = 0; i < entries->len; i++)
		if (presences->list.items[i].previous == NO_INDEX)
			last_arrival = entries->items[i].time;
	for (size_t i = 0; i < entries->len; i++)
		entries->items[i].weight = presence_is_latest(presences, entries, i, last_arrival);
	keep_weighted(entries);
	buffer_printf(text, "latest of %zu series, at ", entries->len);
	times_print(text, newest - newest % NANOS_PER_SECOND);
}

// Each entry's weight becomes the share of the covered time that it stands for, so all add up to
// the average number of live series. A profile from before the range stands in only for a series
// that has none in it: a range that starts at a release must not show the one before.
static void weigh_by_presence(entry_vec *entries, const struct presences *presences,
			      struct time_range range)
{
	double covered = presences_covered(presences, range);
	for (size_t i = 0; covered > 0 && i < entries->len; i++) {
		const struct presence *presence = &presences->list.items[i];
		struct entry *entry = &entries->items[i];
		if (entry->time < range.from && presence->next != NO_INDEX &&
		    is_in(&entries->items[presence->next], range))
			entry = &entries->items[presence->next];
		entry->weight += (double)times_overlap(presence->range, range) / covered;
	}
}

static void take_average(entry_vec *entries, const struct presences *presences,
			 struct time_range range, struct buffer *text)
{
	weigh_by_presence(entries, presences, range);
	keep_weighted(entries);
	buffer_printf(text, "average of %zu snapshot%s of %zu series over ", entries->len,
		      entries->len == 1 ? "" : "s", count_series(entries));
	range = closed(range, presences);
	add_share(text, presences_covered(presences, range), range);
}

// Of one series, in the range.
struct exposure {
	double presence, nanos;
};

// Gives each series' rate the weight of its presence, and returns how long the average series was
// profiled. So one more profile of a busy series, which the range happens to catch, is no change.
static double weigh_by_rate(struct selection *selection, const struct presences *presences,
			    struct time_range range)
{
	entry_vec *entries = &selection->entries;
	weigh_by_presence(entries, presences, range);
	AUTO_FREE struct exposure *exposures = NEW_ARRAY(struct exposure, selection->series.len);
	struct exposure all = {0};
	for (size_t i = 0; i < entries->len; i++) {
		struct entry *entry = &entries->items[i];
		if (entry->weight == 0 && !is_in(entry, range))
			continue;
		// One that does not say how long it took is taken to cover its interval.
		double nanos = (double)(entry->duration > 0 ? entry->duration
							    : presences->list.items[i].interval);
		struct exposure *own = &exposures[series_of(selection, entry)];
		*own = (struct exposure){own->presence + entry->weight, own->nanos + nanos};
		all = (struct exposure){all.presence + entry->weight, all.nanos + nanos};
		entry->weight = 1;
	}
	double profiled = all.presence > 0 ? all.nanos / all.presence : 0;
	vec_for_each (entry, entries) {
		const struct exposure *own = &exposures[series_of(selection, entry)];
		if (entry->weight > 0)
			entry->weight = own->presence * profiled / own->nanos;
	}
	return profiled;
}

// Without -every, a server's counters are stored as they came: from the program's start.
static bool counts_from_start(const struct selection *selection, const struct entry *entry)
{
	if (entry->duration)
		return false;
	const struct chosen_series *chosen = selection_series(selection, entry->series);
	struct span kind = store_labels_get(&chosen->labels, SPAN(KIND_LABEL));
	return kind.len && !sample_kind_is_delta_page(kind) &&
	       sample_kind_of(chosen->series.type) == SAMPLE_COUNTER;
}

// Such a profile holds all of an earlier one of the same process, which has the same header.
static bool is_held_by(const struct selection *selection, const struct entry *entry,
		       const struct entry *later)
{
	return counts_from_start(selection, entry) && counts_from_start(selection, later) &&
	       entry->header == later->header && entry->time < later->time &&
	       entry->total <= later->total;
}

static void drop_repeated_counts(struct selection *selection, const struct presences *presences)
{
	entry_vec *entries = &selection->entries;
	for (size_t i = 0; i < entries->len; i++) {
		uint32_t next = presences->list.items[i].next;
		if (next == NO_INDEX || entries->items[next].weight == 0 ||
		    !is_held_by(selection, &entries->items[i], &entries->items[next]))
			continue;
		entries->items[i].weight = 0;
	}
}

// Files are separate runs, which may have done the same work in different times.
static bool are_all_fetched(const struct selection *selection)
{
	vec_for_each (chosen, &selection->series)
		if (!store_labels_get(&chosen->labels, SPAN(KIND_LABEL)).len)
			return false;
	return true;
}

static void take_events(struct selection *selection, const struct presences *presences,
			const struct store_query *query, struct combination *combination)
{
	entry_vec *entries = &selection->entries;
	const struct selector *selector = query->selector;
	bool is_rate = query->comparison == COMPARISON_OF_RANGES ||
		       (query->comparison == COMPARISON_OF_LABELS && are_all_fetched(selection));
	vec_for_each (entry, entries)
		is_rate &= !is_in(entry, selector->range) || !counts_from_start(selection, entry);
	double profiled = weigh_by_rate(selection, presences, selector->range);
	bool has_own = false;
	vec_for_each (entry, entries) {
		has_own |= is_in(entry, selector->range);
		entry->weight = is_rate ? entry->weight : is_in(entry, selector->range);
	}
	drop_repeated_counts(selection, presences);
	keep_weighted(entries);
	entries->len = has_own ? entries->len : 0;

	combination->rate_nanos = is_rate ? number_truncate(round(profiled)) : 0;
	if (is_rate || selector->when == WHEN_RANGE) {
		buffer_add_string(&combination->description, "profiled for ");
		add_share(&combination->description, profiled, closed(selector->range, presences));
	}
}

void combine_entries(struct selection *selection, const struct store_query *query,
		     struct combination *combination)
{
	const struct selector *selector = query->selector;
	if (selection->entries.len == 0)
		return;
	CLEANUP(presences_deinit) struct presences presences = {0};
	presences_find(&presences, &selection->entries);
	combination->is_snapshot = sample_kind_of(selector->type) == SAMPLE_SNAPSHOT;
	if (selector_wants_latest(selector)) {
		take_latest(selection, &presences, &combination->description);
	} else if (combination->is_snapshot) {
		take_average(&selection->entries, &presences, selector->range,
			     &combination->description);
		combination->is_average =
			selection->entries.len && selection->entries.items->weight;
	} else {
		take_events(selection, &presences, query, combination);
	}
}
