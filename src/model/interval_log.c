#include "model/interval_log.h"

void interval_log_init(struct interval_log *log, struct profile *profile, int64_t resolution)
{
	*log = (struct interval_log){profile, INTERVAL_LOG_LIMIT, .slack = resolution};
	profile->axis.resolution = MAX(resolution, 1);
}

void interval_log_deinit(struct interval_log *log)
{
	vec_deinit(&log->latest);
}

static bool can_join(const struct interval_log *log, const struct interval *earlier,
		     const struct interval *later, const struct interval *both)
{
	if (both->weight > TIMES_MAX)
		return false;
	if (log->window && both->start / log->window == (interval_end(both) - 1) / log->window)
		return true;
	// Threads without ids share samples, and all come with about the same stretch.
	if (later->start < interval_end(earlier) &&
	    both->duration - MIN(earlier->duration, later->duration) <= log->slack / 2)
		return true;
	if (interval_end(earlier) != later->start)
		return false;
	// A weight is taken to be spread evenly, so the two must be about as dense.
	if (log->profile->axis.counts_events)
		return earlier->weight == later->weight && earlier->duration == later->duration;
	return llabs(both->duration - both->weight) <= log->slack;
}

static void append(struct interval_log *log, struct interval interval)
{
	interval_vec *all = &log->profile->intervals;
	while (log->latest.len <= interval.sample)
		vec_push(&log->latest, NO_INDEX);
	uint32_t *latest = &log->latest.items[interval.sample];
	if (*latest != NO_INDEX) {
		struct interval *earlier = &all->items[*latest], both = *earlier;
		both.start = MIN(earlier->start, interval.start);
		both.duration = MAX(interval_end(earlier), interval_end(&interval)) - both.start;
		both.weight += interval.weight;
		if (can_join(log, earlier, &interval, &both)) {
			*earlier = both;
			return;
		}
	}
	*latest = (uint32_t)all->len;
	vec_push(all, interval);
}

// In place: what is written never overtakes what is read.
static void double_window(struct interval_log *log)
{
	struct profile *profile = log->profile;
	log->window = profile->axis.resolution *= 2;
	size_t count = profile->intervals.len;
	profile->intervals.len = log->latest.len = 0;
	for (size_t i = 0; i < count; i++)
		append(log, profile->intervals.items[i]);
}

void interval_log_add(struct interval_log *log, struct interval interval)
{
	struct profile *profile = log->profile;
	size_t limit = MAX(log->limit, 2 * profile->samples.len);
	if (profile->intervals.len >= limit)
		while (profile->intervals.len > limit - limit / 4 &&
		       profile->axis.resolution <= TIMES_MAX / 2)
			double_window(log);
	interval.duration = MAX(interval.duration, 1);
	interval.weight = MAX(MIN(interval.weight, TIMES_MAX), 1);
	append(log, interval);
}

void interval_log_reindex(struct interval_log *log)
{
	const interval_vec *all = &log->profile->intervals;
	log->latest.len = 0;
	while (log->latest.len < log->profile->samples.len)
		vec_push(&log->latest, NO_INDEX);
	for (uint32_t i = 0; i < all->len; i++)
		log->latest.items[all->items[i].sample] = i;
}
