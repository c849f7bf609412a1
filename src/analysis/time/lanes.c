#include "analysis/time/lanes.h"

#include <inttypes.h>

#include "base/path.h"
#include "base/sort.h"

struct lane_maker {
	const struct track_table *table;
	struct lanes *lanes;
	struct activity *by_track;
	bool has_processes;		 // More than one.
	struct number_map process_order; // By pid.
	struct buffer text;
};

int64_t lanes_bucket_start(const struct lanes *lanes, size_t bucket)
{
	return lanes->range.from + (int64_t)((__int128_t)(lanes->range.until - lanes->range.from) *
					     bucket / lanes->bucket_count);
}

// With the time that was spent as its weight.
static struct interval timed(const struct track_table *table, struct interval interval)
{
	if (table->view->axis.counts_events)
		interval.weight = interval.duration;
	return interval;
}

static void add_time(struct activity *activity, bool is_waiting, int64_t nanos)
{
	int64_t *sum = is_waiting ? &activity->waiting : &activity->running;
	*sum = MIN(*sum + nanos, TIMES_MAX);
}

static void add_activity(struct activity *sum, struct activity more)
{
	add_time(sum, false, more.running);
	add_time(sum, true, more.waiting);
}

static bool is_busier(struct activity a, struct activity b)
{
	return a.running != b.running ? a.running > b.running : a.waiting > b.waiting;
}

static struct activity measure_track(const struct track_table *table, const struct track *track,
				     struct time_range range)
{
	struct activity total = {0};
	for (size_t i = 0; i < track->count; i++) {
		struct interval interval = timed(table, table->intervals.items[track->first + i]);
		add_time(&total, table->is_waiting[interval.sample],
			 interval_weight_before(&interval, range.until) -
				 interval_weight_before(&interval, range.from));
	}
	return total;
}

static void add_process_name(struct lane_maker *maker, const struct track *track)
{
	buffer_add(&maker->text, profile_text(maker->table->view, track->process));
	if (track->pid)
		buffer_printf(&maker->text, track->process ? " (pid %" PRId64 ")" : "pid %" PRId64,
			      track->pid);
	else if (!track->process)
		buffer_add_string(&maker->text, "all threads");
}

static void add_program_name(struct lane_maker *maker, const struct track *track)
{
	struct span command = profile_text(maker->table->view, track->process);
	command = span_head(command, span_find_char(command, ' '));
	buffer_add(&maker->text, command.len ? command : SPAN("all threads"));
}

static void add_pool_name(struct lane_maker *maker, const struct track *track)
{
	struct span name = profile_text(maker->table->view, track->thread), stem = name;
	while (stem.len && char_is_digit(stem.data[stem.len - 1]))
		stem.len--;
	buffer_add(&maker->text, name.len ? stem : SPAN("threads"));
	buffer_add_string(&maker->text, stem.len < name.len ? "*" : "");
	if (maker->has_processes && track->pid)
		buffer_printf(&maker->text, " (pid %" PRId64 ")", track->pid);
}

// Among processes, a main thread is better known by its command.
static str_id name_alone(struct lane_maker *maker, const struct track *track)
{
	if (!maker->has_processes || track->is_goroutine || track->id != track->pid ||
	    !track->process || track->is_base)
		return track->name;
	maker->text.len = 0;
	add_process_name(maker, track);
	return profile_intern(maker->table->view, buffer_span(&maker->text));
}

static str_id name_group(struct lane_maker *maker, const struct track *track)
{
	maker->text.len = 0;
	buffer_add_string(&maker->text, track->is_base ? "base: " : "");
	if (maker->lanes->grouping == LANES_BY_POOL)
		add_pool_name(maker, track);
	else if (maker->lanes->grouping == LANES_BY_PROGRAM)
		add_program_name(maker, track);
	else
		add_process_name(maker, track);
	return profile_intern(maker->table->view, buffer_span(&maker->text));
}

static uint64_t key_of(struct lane_maker *maker, uint32_t index)
{
	const struct track *track = &maker->table->tracks.items[index];
	if (maker->lanes->grouping == LANES_BY_THREAD)
		return index;
	// A process's threads can differ in their command, if it has changed.
	if (maker->lanes->grouping == LANES_BY_PROCESS && track->pid)
		return number_pair(1 + track->is_base, (uint32_t)track->pid);
	return number_pair(0, name_group(maker, track));
}

static void drop_lanes(struct lanes *lanes, size_t kept)
{
	while (lanes->items.len > kept) {
		struct lane *lane = &lanes->items.items[--lanes->items.len];
		vec_deinit(&lane->tracks);
		free(lane->buckets);
	}
}

static void group_tracks(struct lane_maker *maker, enum lane_grouping grouping)
{
	struct lanes *lanes = maker->lanes;
	drop_lanes(lanes, 0);
	lanes->grouping = grouping;
	CLEANUP(number_map_deinit) struct number_map lane_by_key = {0};
	for (uint32_t i = 0; i < maker->table->tracks.len; i++) {
		if (!is_busier(maker->by_track[i], (struct activity){0}))
			continue;
		struct time_range life = maker->table->tracks.items[i].life;
		life.from = MAX(life.from, lanes->range.from);
		life.until = MIN(life.until, lanes->range.until);
		uint32_t index = number_map_intern(&lane_by_key, key_of(maker, i),
						   (uint32_t)lanes->items.len);
		if (index == lanes->items.len)
			vec_push(&lanes->items, {.busiest = i, .life = life});
		struct lane *lane = &lanes->items.items[index];
		vec_push(&lane->tracks, i);
		lane->life.until = MAX(lane->life.until, life.until);
		add_activity(&lane->total, maker->by_track[i]);
		if (is_busier(maker->by_track[i], maker->by_track[lane->busiest]))
			lane->busiest = i;
	}
}

static uint64_t most_running(const void *lane, UNUSED void *maker)
{
	return sort_descending((uint64_t)((const struct lane *)lane)->total.running);
}

static uint64_t most_waiting(const void *lane, UNUSED void *maker)
{
	return sort_descending((uint64_t)((const struct lane *)lane)->total.waiting);
}

static uint64_t first_track(const void *lane, UNUSED void *maker)
{
	return ((const struct lane *)lane)->tracks.items[0];
}

static uint64_t first_of_process(const void *lane, void *context)
{
	struct lane_maker *maker = context;
	int64_t pid = maker->table->tracks.items[first_track(lane, NULL)].pid;
	return number_map_get(&maker->process_order, (uint64_t)pid);
}

static void keep_busiest(struct lanes *lanes, size_t limit)
{
	if (lanes->items.len <= limit)
		return;
	vec_sort_by(&lanes->items, NULL, {.number = most_running}, {.number = most_waiting});
	lanes->omitted_count = lanes->items.len - limit;
	for (size_t i = limit; i < lanes->items.len; i++)
		add_activity(&lanes->omitted, lanes->items.items[i].total);
	drop_lanes(lanes, limit);
}

// `edges` has the start of each bucket, and the end of the last.
static void fill_buckets(const struct lane_maker *maker, const struct track *track,
			 const int64_t *edges, struct activity *buckets)
{
	const struct track_table *table = maker->table;
	size_t count = maker->lanes->bucket_count, first = 0;
	for (size_t i = 0; i < track->count; i++) {
		struct interval interval = timed(table, table->intervals.items[track->first + i]);
		while (first < count && edges[first + 1] <= interval.start)
			first++;
		int64_t done = interval_weight_before(&interval, edges[first]);
		for (size_t at = first; at < count && done < interval.weight; at++) {
			int64_t more = interval_weight_before(&interval, edges[at + 1]) - done;
			add_time(&buckets[at], table->is_waiting[interval.sample], more);
			done += more;
		}
	}
}

static void complete_lanes(struct lane_maker *maker)
{
	struct lanes *lanes = maker->lanes;
	const struct track *tracks = maker->table->tracks.items;
	AUTO_FREE int64_t *edges = NEW_ARRAY(int64_t, lanes->bucket_count + 1);
	for (size_t i = 0; i <= lanes->bucket_count; i++)
		edges[i] = lanes_bucket_start(lanes, i);
	vec_for_each (lane, &lanes->items) {
		bool is_alone = lane->tracks.len == 1 && lanes->grouping < LANES_BY_PROCESS;
		lane->name = (is_alone ? name_alone : name_group)(maker, &tracks[lane->busiest]);
		lane->buckets = NEW_ARRAY(struct activity, lanes->bucket_count);
		vec_for_each (track, &lane->tracks)
			fill_buckets(maker, &tracks[*track], edges, lane->buckets);
	}
}

void lanes_init(struct lanes *lanes, const struct track_table *table,
		const struct lane_request *request)
{
	*lanes = (struct lanes){.range = times_within_axis(table->view, request->range),
				.bucket_count = request->bucket_count};
	AUTO_FREE struct activity *by_track = NEW_ARRAY(struct activity, table->tracks.len);
	struct lane_maker maker = {table, lanes, by_track};
	for (uint32_t i = 0; i < table->tracks.len; i++) {
		by_track[i] = measure_track(table, &table->tracks.items[i], lanes->range);
		number_map_intern(&maker.process_order, (uint64_t)table->tracks.items[i].pid, i);
	}
	maker.has_processes = maker.process_order.count > 1;

	size_t limit = request->lane_limit ? request->lane_limit : SIZE_MAX;
	bool is_auto = request->grouping == LANES_AUTO;
	group_tracks(&maker, is_auto ? LANES_BY_THREAD : request->grouping);
	if (is_auto && lanes->items.len > limit)
		group_tracks(&maker, LANES_BY_POOL);
	if (is_auto && lanes->items.len > limit && maker.has_processes)
		group_tracks(&maker, LANES_BY_PROCESS);
	keep_busiest(lanes, limit);
	vec_sort_by(&lanes->items, &maker, {.number = first_of_process}, {.number = first_track});
	complete_lanes(&maker);
	number_map_deinit(&maker.process_order);
	buffer_deinit(&maker.text);
}

void lanes_deinit(struct lanes *lanes)
{
	drop_lanes(lanes, 0);
	vec_deinit(&lanes->items);
}

void lanes_add_short_name(struct buffer *out, struct span name)
{
	bool is_command = span_contains(name, " (pid "), is_first = true;
	for (struct span word, rest; is_command && span_cut(name, " ", &word, &rest); name = rest) {
		// A title such as "kworker/0:1" is no path.
		buffer_add(out, is_first && !span_starts_with(word, "/") ? word : path_base(word));
		buffer_add_char(out, ' ');
		is_first = false;
	}
	buffer_add(out, name);
}
