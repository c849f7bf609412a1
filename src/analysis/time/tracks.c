#include "analysis/time/tracks.h"

#include <inttypes.h>

#include "base/sort.h"
#include "model/labels.h"

// What tells tracks apart. A thread keeps its track when it is renamed, or its process runs exec.
struct track_key {
	int64_t pid, id, run;
	str_id nameless; // Without an id, the name has to do.
	uint16_t is_goroutine, is_base;
};

struct track_finder {
	struct track_table *table;
	struct {
		str_id thread, process, command, pid, tid, goroutine, run;
	} keys;
	VEC(struct track_key) found;
	struct hash_index index;
	i64_vec name_weights; // By track: that of the label set which names it.
};

static str_id text_of(struct label_list labels, str_id key)
{
	const struct label *label = labels_find_text(labels, key);
	return label ? label->text : 0;
}

// Some formats give ids as text.
static int64_t number_of(const struct profile *view, struct label_list labels, str_id key)
{
	const struct label *label = labels_find_number(labels, key);
	int64_t number;
	if (label)
		return label->number;
	return span_to_i64(profile_text(view, text_of(labels, key)), &number) ? number : 0;
}

static struct track describe(const struct track_finder *finder, struct label_list labels)
{
	const struct profile *view = finder->table->view;
	int64_t tid = number_of(view, labels, finder->keys.tid);
	int64_t goroutine = number_of(view, labels, finder->keys.goroutine);
	str_id command = text_of(labels, finder->keys.command);
	return (struct track){
		.thread = text_of(labels, finder->keys.thread),
		.process = command ? command : text_of(labels, finder->keys.process),
		.pid = number_of(view, labels, finder->keys.pid),
		.id = tid ? tid : goroutine,
		.is_goroutine = goroutine && !tid,
	};
}

// A track is named by the labels that have most of its weight.
static uint32_t find_track(struct track_finder *finder, uint32_t label_set, bool is_base,
			   int64_t weight)
{
	struct track_table *table = finder->table;
	struct label_list labels = labels_of(table->view, label_set);
	struct track track = describe(finder, labels);
	track.is_base = is_base;
	struct track_key key = {track.pid,
				track.id,
				number_of(table->view, labels, finder->keys.run),
				track.id ? 0 : track.thread,
				track.is_goroutine,
				is_base};
	struct hash_probe probe = hash_index_probe(&finder->index, hash_bytes(&key, sizeof(key)));
	for (uint32_t i; hash_index_next(&finder->index, &probe, &i);) {
		if (memcmp(&finder->found.items[i], &key, sizeof(key)) != 0)
			continue;
		if (weight > finder->name_weights.items[i]) {
			finder->name_weights.items[i] = weight;
			table->tracks.items[i] = track;
		}
		return i;
	}
	hash_index_insert(&finder->index, &probe, (uint32_t)table->tracks.len);
	vec_push(&finder->found, key);
	vec_push(&finder->name_weights, weight);
	vec_push(&table->tracks, track);
	return (uint32_t)table->tracks.len - 1;
}

// Returns the track of each label set that has intervals. The caller frees it.
static uint32_t *find_tracks(struct track_table *table)
{
	const struct profile *view = table->view;
	const struct strtab *strings = view->strings;
	struct track_finder finder = {
		table,
		{strtab_find(strings, SPAN("thread")), strtab_find(strings, SPAN("process")),
		 strtab_find(strings, SPAN("command")), strtab_find(strings, SPAN("pid")),
		 strtab_find(strings, SPAN("tid")), strtab_find(strings, SPAN("goroutine")),
		 strtab_find(strings, SPAN(RUN_LABEL_KEY))},
	};
	AUTO_FREE int64_t *weights = NEW_ARRAY(int64_t, view->label_sets.len);
	vec_for_each (interval, &view->intervals) {
		int64_t *sum = &weights[view->samples.items[interval->sample].label_set];
		*sum = times_add(*sum, interval->weight);
	}
	AUTO_FREE uint8_t *marks = labels_find_marks(view);
	uint32_t *track_by_set = memory_no_indexes(view->label_sets.len);
	for (uint32_t set = 0; set < view->label_sets.len; set++)
		if (weights[set])
			track_by_set[set] =
				find_track(&finder, set, marks[set] & MARK_BASE, weights[set]);
	vec_deinit(&finder.found);
	vec_deinit(&finder.name_weights);
	hash_index_deinit(&finder.index);
	return track_by_set;
}

static uint64_t start_of(const void *interval, UNUSED void *context)
{
	return sort_signed(((const struct interval *)interval)->start);
}

static void distribute_intervals(struct track_table *table, const uint32_t *track_by_set)
{
	const struct profile *view = table->view;
	struct track *tracks = table->tracks.items;
	vec_for_each (interval, &view->intervals)
		tracks[track_by_set[view->samples.items[interval->sample].label_set]].count++;
	size_t total = 0;
	vec_for_each (track, &table->tracks) {
		track->first = total;
		total += track->count;
		track->count = 0;
		track->life = (struct time_range){INT64_MAX, INT64_MIN};
	}
	vec_reserve(&table->intervals, total);
	table->intervals.len = total;
	vec_for_each (interval, &view->intervals) {
		struct track *track =
			&tracks[track_by_set[view->samples.items[interval->sample].label_set]];
		table->intervals.items[track->first + track->count++] = *interval;
		track->life.from = MIN(track->life.from, interval->start);
		track->life.until = MAX(track->life.until, interval_end(interval));
	}
	vec_for_each (track, &table->tracks)
		sort_by_keys(table->intervals.items + track->first, track->count,
			     sizeof(struct interval), &(struct sort_key){start_of}, 1, NULL);
}

static void name_track(struct profile *view, struct track *track)
{
	CLEANUP(buffer_deinit) struct buffer name = {0};
	buffer_add_string(&name, track->is_base ? "base: " : "");
	buffer_add(&name, profile_text(view, track->thread));
	const char *kind = track->is_goroutine ? "goroutine" : "tid";
	if (track->id)
		buffer_printf(&name, track->thread ? " (%s %" PRId64 ")" : "%s %" PRId64, kind,
			      track->id);
	else if (!track->thread)
		buffer_add_string(&name, "all threads");
	track->name = profile_intern(view, buffer_span(&name));
}

static bool is_crowd(const struct track_table *table, const struct track *track)
{
	if (track->id)
		return false;
	int64_t resolution = table->view->axis.resolution, end = track->life.from;
	for (size_t i = track->first; i < track->first + track->count; i++) {
		const struct interval *interval = &table->intervals.items[i];
		bool is_overfull = !table->view->axis.counts_events &&
				   interval->weight - interval->duration > resolution;
		if (is_overfull || end - interval->start > resolution)
			return true;
		end = MAX(end, interval_end(interval));
	}
	return false;
}

static void find_waiting(struct track_table *table)
{
	const struct profile *view = table->view;
	str_id state = strtab_find(view->strings, SPAN("state"));
	str_id blocked = strtab_find(view->strings, SPAN("blocked"));
	table->is_waiting = NEW_ARRAY(bool, view->samples.len);
	for (size_t i = 0; i < view->samples.len; i++) {
		str_id text = text_of(labels_of(view, view->samples.items[i].label_set), state);
		table->is_waiting[i] = text && text == blocked;
	}
}

static uint64_t birth_of(const void *track, UNUSED void *context)
{
	return sort_signed(((const struct track *)track)->life.from);
}

static uint64_t pid_of(const void *track, UNUSED void *context)
{
	return sort_signed(((const struct track *)track)->pid);
}

static uint64_t id_of(const void *track, UNUSED void *context)
{
	return sort_signed(((const struct track *)track)->id);
}

static struct span name_of(const void *track, void *view)
{
	return profile_text(view, ((const struct track *)track)->name);
}

void track_table_init(struct track_table *table, struct profile *view)
{
	*table = (struct track_table){view};
	AUTO_FREE uint32_t *track_by_set = find_tracks(table);
	distribute_intervals(table, track_by_set);
	find_waiting(table);
	vec_for_each (track, &table->tracks) {
		name_track(view, track);
		track->is_crowd = is_crowd(table, track);
	}
	vec_sort_by(&table->tracks, view, {.number = birth_of}, {.number = pid_of},
		    {.number = id_of}, {.text = name_of});
}

void track_table_deinit(struct track_table *table)
{
	vec_deinit(&table->tracks);
	vec_deinit(&table->intervals);
	free(table->is_waiting);
}
