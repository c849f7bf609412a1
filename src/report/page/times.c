// The page gets every interval once, so that a zoom, a pan or a drag needs no server.
// ui/data/times.js reads them.
#include "analysis/time/lanes.h"
#include "model/labels.h"
#include "model/units.h"
#include "report/page/parts.h"

static void write_indexes(struct page *page, const char *key, const index_vec *indexes)
{
	json_write_open(json_write_key(&page->json, key), '[');
	vec_for_each (index, indexes)
		json_write_integer(&page->json, *index);
	json_write_close(&page->json, ']');
}

// Stacks share their callers. Frame 0 is the empty stack, and each other is written as how far
// back its caller is, its function, and whether it was inlined.
static void write_stacks(struct page *page)
{
	const struct profile *view = page->nodes.profile;
	CLEANUP(number_map_deinit) struct number_map frames = {0};
	CLEANUP(vec_deinit) path_vec path = {0};
	CLEANUP(vec_deinit) index_vec leaves = {0};
	json_write_open(json_write_key(&page->json, "frames"), '[');
	vec_for_each (sample, &view->samples) {
		node_table_path(&page->nodes, sample, &path);
		uint32_t frame = 0;
		vec_for_each (step, &path) {
			uint32_t caller = frame, next = (uint32_t)frames.count + 1;
			frame = number_map_intern(&frames, number_pair(caller, *step), next);
			if (frame != next)
				continue;
			json_write_integer(&page->json,
					   (int64_t)(frame - caller) * 2 + step_is_inlined(*step));
			page_mention(page, step_node(*step));
		}
		vec_push(&leaves, frame);
	}
	json_write_close(&page->json, ']');
	write_indexes(page, "leaves", &leaves);
}

// As the summary names it.
static void write_label(struct page *page, const struct label *label)
{
	const struct report *report = page->report;
	CLEANUP(buffer_deinit) struct buffer value = {0};
	struct span unit =
		profile_text(report->view, label_units_get(&report->label_units, label->key));
	if (label->text)
		buffer_add(&value, profile_text(report->view, label->text));
	else
		scale_add_label(&value, scale_between(unit, SPAN("auto")), label->number);
	json_write_text(&page->json, profile_text(report->view, label->key));
	json_write_text(&page->json, buffer_span(&value));
}

static void write_label_sets(struct page *page)
{
	const struct profile *view = page->report->view;
	AUTO_FREE uint32_t *numbers = memory_no_indexes(view->label_sets.len);
	CLEANUP(vec_deinit) index_vec by_sample = {0};
	uint32_t count = 0;
	json_write_open(json_write_key(&page->json, "labelSets"), '[');
	vec_for_each (sample, &view->samples) {
		if (numbers[sample->label_set] == NO_INDEX) {
			numbers[sample->label_set] = count++;
			struct label_list labels = labels_of(view, sample->label_set);
			json_write_open(&page->json, '[');
			vec_for_each (label, &labels)
				write_label(page, label);
			json_write_close(&page->json, ']');
		}
		vec_push(&by_sample, numbers[sample->label_set]);
	}
	json_write_close(&page->json, ']');
	write_indexes(page, "labelSetOf", &by_sample);
}

void page_write_samples(struct page *page)
{
	json_write_open(&page->json, '{');
	write_stacks(page);
	write_label_sets(page);
	json_write_close(&page->json, '}');
}

// Most intervals begin where the last one ended, and weigh what they last, which makes two zeros.
void page_write_intervals(struct page *page, const interval_vec *intervals)
{
	int64_t end = 0;
	json_write_open(&page->json, '[');
	vec_for_each (interval, intervals) {
		int64_t numbers[] = {interval->start - end, interval->duration,
				     interval->weight - interval->duration, interval->sample};
		page_write_integers(page, numbers, ARRAY_LEN(numbers));
		end = interval_end(interval);
	}
	json_write_close(&page->json, ']');
}

static void write_tracks(struct page *page, const struct track_table *table)
{
	struct json_writer *json = &page->json;
	json_write_open(json_write_key(json, "tracks"), '[');
	vec_for_each (track, &table->tracks) {
		json_write_open(json, '{');
		json_write_text(json_write_key(json, "name"),
				profile_text(table->view, track->name));
		json_write_integer(json_write_key(json, "first"), (int64_t)track->first);
		json_write_integer(json_write_key(json, "count"), (int64_t)track->count);
		json_write_bool(json_write_key(json, "isCrowd"), track->is_crowd);
		json_write_close(json, '}');
	}
	json_write_close(json, ']');
}

static void write_lanes(struct page *page, const char *key, const struct track_table *table,
			enum lane_grouping grouping)
{
	struct json_writer *json = &page->json;
	CLEANUP(lanes_deinit) struct lanes lanes;
	lanes_init(&lanes, table, &(struct lane_request){grouping, ALL_TIME, .bucket_count = 1});
	json_write_open(json_write_key(json, key), '[');
	vec_for_each (lane, &lanes.items) {
		json_write_open(json, '{');
		json_write_text(json_write_key(json, "name"),
				profile_text(table->view, lane->name));
		json_write_integer(json_write_key(json, "from"), lane->life.from);
		json_write_integer(json_write_key(json, "until"), lane->life.until);
		json_write_integer(json_write_key(json, "running"), lane->total.running);
		json_write_integer(json_write_key(json, "busiest"), lane->busiest);
		write_indexes(page, "tracks", &lane->tracks);
		json_write_close(json, '}');
	}
	json_write_close(json, ']');
}

void page_write_times(struct page *page)
{
	struct profile *view = page->report->view;
	struct json_writer *json = &page->json;
	CLEANUP(track_table_deinit) struct track_table table;
	track_table_init(&table, view);
	json_write_open(json, '{');
	json_write_integer(json_write_key(json, "from"), view->axis.from);
	json_write_integer(json_write_key(json, "until"), view->axis.until);
	json_write_integer(json_write_key(json, "origin"), view->axis.origin / NANOS_PER_MILLI);
	json_write_integer(json_write_key(json, "resolution"), view->axis.resolution);
	json_write_bool(json_write_key(json, "countsEvents"), view->axis.counts_events);
	json_write_key(json, "intervals");
	page_write_intervals(page, &table.intervals);
	json_write_open(json_write_key(json, "isWaiting"), '[');
	for (size_t i = 0; i < view->samples.len; i++)
		json_write_integer(json, table.is_waiting[i]);
	json_write_close(json, ']');
	write_tracks(page, &table);

	json_write_open(json_write_key(json, "lanes"), '{');
	write_lanes(page, "threads", &table, LANES_BY_THREAD);
	write_lanes(page, "pools", &table, LANES_BY_POOL);
	write_lanes(page, "processes", &table, LANES_BY_PROCESS);
	json_write_close(json, '}');
	json_write_close(json, '}');
}
