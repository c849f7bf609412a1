// Makes a track's intervals follow one another. See analysis/time/tracks.h.
#include "analysis/time/tracks.h"

struct sequencer {
	struct time_range range;
	interval_vec *sequence;
	interval_vec open; // Those that have begun, the latest last.
};

// Intervals that overlap, directly or through others.
struct cluster {
	const struct interval *items;
	size_t len;
	struct time_range extent;
};

static void emit(struct sequencer *to, uint32_t sample, int64_t from, int64_t until, int64_t weight)
{
	struct interval whole = {from, until - from, weight, sample};
	from = MAX(from, to->range.from);
	until = MIN(until, to->range.until);
	if (from >= until)
		return;
	weight = interval_weight_before(&whole, until) - interval_weight_before(&whole, from);
	vec_push(to->sequence, {from, until - from, MAX(weight, 1), sample});
}

// Within one window of coarsened time the order is lost, but the shares are known.
static void share_out(struct sequencer *to, const struct cluster *cluster)
{
	__int128_t total = 0, done = 0;
	vec_for_each (interval, cluster)
		total += interval->weight;
	int64_t from = cluster->extent.from, length = cluster->extent.until - from;
	vec_for_each (interval, cluster) {
		done += interval->weight;
		int64_t until = cluster->extent.from + times_share(length, done, total);
		emit(to, interval->sample, from, until, interval->weight);
		from = until;
	}
}

static void emit_open(struct sequencer *to, int64_t from, int64_t until)
{
	while (to->open.len && from < until) {
		const struct interval *latest = &vec_last(&to->open);
		int64_t end = MIN(interval_end(latest), until);
		emit(to, latest->sample, from, end,
		     interval_weight_before(latest, end) - interval_weight_before(latest, from));
		from = MAX(from, end);
		to->open.len -= interval_end(latest) <= until;
	}
}

// A long interval that holds others is the vaguer one, so each moment goes to the latest to begin.
static void layer(struct sequencer *to, const struct cluster *cluster)
{
	to->open.len = 0;
	for (size_t i = 0; i < cluster->len; i++) {
		vec_push(&to->open, cluster->items[i]);
		emit_open(to, cluster->items[i].start,
			  i + 1 < cluster->len ? cluster->items[i + 1].start
					       : cluster->extent.until);
	}
}

void track_sequence(const struct track_table *table, uint32_t track, struct time_range range,
		    interval_vec *sequence)
{
	struct sequencer to = {range, sequence};
	sequence->len = 0;
	const struct interval *next = table->intervals.items + table->tracks.items[track].first,
			      *end = next + table->tracks.items[track].count;
	while (next < end && next->start < range.until) {
		struct cluster cluster = {next, 0, {next->start, interval_end(next)}};
		for (; next < end && next->start < cluster.extent.until; next++, cluster.len++)
			cluster.extent.until = MAX(cluster.extent.until, interval_end(next));
		if (cluster.extent.until <= range.from)
			continue;
		if (cluster.extent.until - cluster.extent.from <= table->view->axis.resolution)
			share_out(&to, &cluster);
		else
			layer(&to, &cluster);
	}
	vec_deinit(&to.open);
}
