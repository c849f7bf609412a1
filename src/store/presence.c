#include "store/presence.h"

enum { GAPS_EACH_WAY = 3 };

// For profiles that show no interval at all. Prometheus gives a series as long to go stale.
#define DEFAULT_INTERVAL (300 * NANOS_PER_SECOND)

// A series that misses a round or two has not gone.
#define BRIDGED_INTERVALS 3.5

// How late a profile may be, before its series no longer counts as live.
#define LIVE_INTERVALS 1.5

void presences_deinit(struct presences *presences)
{
	vec_deinit(&presences->list);
	vec_deinit(&presences->covered);
}

static void link_series(struct presences *presences, const entry_vec *entries)
{
	CLEANUP(number_map_deinit) struct number_map numbers = {0};
	CLEANUP(vec_deinit) index_vec newest = {0};
	for (uint32_t i = 0; i < entries->len; i++) {
		uint32_t number =
			number_map_intern(&numbers, entries->items[i].series, (uint32_t)newest.len);
		if (number == newest.len)
			vec_push(&newest, NO_INDEX);
		uint32_t previous = newest.items[number];
		vec_push(&presences->list, {.previous = previous, .next = NO_INDEX});
		if (previous != NO_INDEX)
			presences->list.items[previous].next = i;
		newest.items[number] = i;
	}
}

static int compare_gaps(const void *left, const void *right, UNUSED void *context)
{
	return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

// Of two middle ones it takes the shorter, since an outage only ever lengthens a gap.
static int64_t median(i64_vec *gaps, int64_t otherwise)
{
	vec_sort(gaps, compare_gaps, NULL);
	return gaps->len ? gaps->items[(gaps->len - 1) / 2] : otherwise;
}

static void add_gaps(const struct presence *list, const entry_vec *entries, uint32_t at,
		     bool goes_back, i64_vec *gaps)
{
	for (int i = 0; i < GAPS_EACH_WAY; i++) {
		uint32_t other = goes_back ? list[at].previous : list[at].next;
		if (other == NO_INDEX)
			return;
		int64_t gap = times_between(entries->items[MIN(at, other)].time,
					    entries->items[MAX(at, other)].time);
		if (gap)
			vec_push(gaps, gap);
		at = other;
	}
}

// Only nearby gaps count, since -every may have changed. A lone profile goes by the other series.
static void find_intervals(struct presences *presences, const entry_vec *entries)
{
	struct presence *list = presences->list.items;
	CLEANUP(vec_deinit) i64_vec gaps = {0};
	CLEANUP(vec_deinit) i64_vec last_intervals = {0};
	for (uint32_t i = 0; i < entries->len; i++) {
		gaps.len = 0;
		add_gaps(list, entries, i, true, &gaps);
		add_gaps(list, entries, i, false, &gaps);
		list[i].interval = median(&gaps, 0);
		if (list[i].interval && list[i].next == NO_INDEX)
			vec_push(&last_intervals, list[i].interval);
	}
	int64_t usual = median(&last_intervals, DEFAULT_INTERVAL);
	vec_for_each (presence, &presences->list)
		presence->interval = presence->interval ? presence->interval : usual;
}

static struct time_range range_of(const struct presence *presence, const entry_vec *entries,
				  int64_t time)
{
	if (presence->next != NO_INDEX) {
		int64_t next = entries->items[presence->next].time;
		if ((double)times_between(time, next) <=
		    BRIDGED_INTERVALS * (double)presence->interval)
			return (struct time_range){time, next};
	}
	return (struct time_range){time, times_add(time, presence->interval)};
}

// A collector spreads its targets over the interval. So the series of its first round were all
// there when it began, and those of its last round when it ended.
static void cover(struct presences *presences, const entry_vec *entries, size_t first, size_t end)
{
	struct presence *list = presences->list.items;
	struct time_range whole = {entries->items[first].time, list[end - 1].range.until};
	int64_t newest = entries->items[end - 1].time;
	for (size_t i = first; i < end; i++) {
		struct time_range *range = &list[i].range;
		bool begins = list[i].previous == NO_INDEX || list[i].previous < first;
		if (begins && times_between(whole.from, range->from) < list[i].interval)
			range->from = whole.from;
		if (range->until > newest)
			range->until = whole.until;
	}
	vec_push(&presences->covered, whole);
}

void presences_find(struct presences *presences, const entry_vec *entries)
{
	link_series(presences, entries);
	find_intervals(presences, entries);
	size_t first = 0;
	int64_t reach = INT64_MIN;
	for (size_t i = 0; i < entries->len; i++) {
		struct presence *presence = &presences->list.items[i];
		presence->range = range_of(presence, entries, entries->items[i].time);
		reach = MAX(reach, presence->range.until);
		if (i + 1 == entries->len || entries->items[i + 1].time > reach) {
			cover(presences, entries, first, i + 1);
			first = i + 1;
		}
	}
}

double presences_covered(const struct presences *presences, struct time_range range)
{
	double nanos = 0;
	vec_for_each (covered, &presences->covered)
		nanos += (double)times_overlap(*covered, range);
	return nanos;
}

bool presence_is_latest(const struct presences *presences, const entry_vec *entries, size_t index,
			int64_t last_arrival)
{
	const struct presence *presence = &presences->list.items[index];
	int64_t time = entries->items[index].time;
	int64_t age = times_between(time, vec_last(entries).time);
	// One that is overdue when another arrives was replaced, and is not just late.
	bool may_be_late = last_arrival <= time;
	return presence->next == NO_INDEX &&
	       (double)age < (may_be_late ? LIVE_INTERVALS : 1) * (double)presence->interval;
}
