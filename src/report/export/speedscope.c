#include "report/export/speedscope.h"

#include "analysis/stacks/thread_groups.h"
#include "analysis/time/tracks.h"
#include "base/path.h"
#include "base/sort.h"
#include "codec/json_writer.h"

// A sample, or one stay in it.
struct entry {
	uint32_t sample;
	int64_t value;
};

// What speedscope calls a profile.
struct tab {
	str_id name; // Or 0.
	VEC(struct entry) entries;
	int64_t sum;
};

struct speedscope {
	struct report *report;
	struct json_writer json;
	struct node_table nodes;
	uint32_t *frame_numbers; // By node; NO_INDEX until used.
	index_vec frames;
	VEC(struct tab) tabs;
	const char *unit;
	double factor; // From a value to a weight.
};

static void speedscope_deinit(struct speedscope *writer)
{
	node_table_deinit(&writer->nodes);
	free(writer->frame_numbers);
	vec_deinit(&writer->frames);
	vec_for_each (tab, &writer->tabs)
		vec_deinit(&tab->entries);
	vec_deinit(&writer->tabs);
}

static int64_t value_of(const struct report *report, uint32_t sample)
{
	return measure_sample(report->measure, report->view, sample).sum;
}

static void add_entry(struct tab *tab, uint32_t sample, int64_t value)
{
	if (value)
		vec_push(&tab->entries, {sample, value});
	tab->sum += value;
}

static void list_groups(struct speedscope *writer)
{
	struct report *report = writer->report;
	CLEANUP(thread_groups_deinit)
	thread_group_vec threads =
		thread_groups_find(report->view, report->measure, report->settings.split_threads);
	vec_for_each (thread, &threads) {
		struct tab tab = {thread->name};
		vec_for_each (sample, &thread->samples)
			add_entry(&tab, *sample, value_of(report, *sample));
		vec_push(&writer->tabs, tab);
	}
}

static uint64_t largest_first(const void *tab, UNUSED void *context)
{
	return sort_descending((uint64_t)((const struct tab *)tab)->sum);
}

// Each interval gets its share of the sample's value, so the sums are those of any other report.
static void list_tracks(struct speedscope *writer)
{
	struct profile *view = writer->report->view;
	CLEANUP(track_table_deinit) struct track_table table;
	track_table_init(&table, view);
	AUTO_FREE __int128_t *whole = NEW_ARRAY(__int128_t, view->samples.len);
	AUTO_FREE __int128_t *done = NEW_ARRAY(__int128_t, view->samples.len);
	vec_for_each (interval, &table.intervals)
		whole[interval->sample] += interval->weight;
	vec_for_each (track, &table.tracks) {
		struct tab tab = {track->thread || track->id ? track->name : 0};
		for (size_t i = track->first; i < track->first + track->count; i++) {
			uint32_t sample = table.intervals.items[i].sample;
			int64_t value = value_of(writer->report, sample);
			int64_t before = times_share(value, done[sample], whole[sample]);
			done[sample] += table.intervals.items[i].weight;
			add_entry(&tab, sample,
				  times_share(value, done[sample], whole[sample]) - before);
		}
		if (tab.sum)
			vec_push(&writer->tabs, tab);
	}
	vec_sort_by(&writer->tabs, NULL, {.number = largest_first});
}

// Fractions stay, since the viewer adds the weights up.
static void write_weight(struct speedscope *writer, int64_t value)
{
	double weight = (double)value * writer->factor;
	int64_t whole = writer->factor == 1 ? value : number_truncate(weight);
	if ((double)whole == weight)
		json_write_integer(&writer->json, whole);
	else
		json_write_real(&writer->json, weight);
}

static void write_stack(struct speedscope *writer, const path_vec *path)
{
	json_write_open(&writer->json, '[');
	vec_for_each (step, path) {
		uint32_t *number = &writer->frame_numbers[step_node(*step)];
		if (*number == NO_INDEX) {
			*number = (uint32_t)writer->frames.len;
			vec_push(&writer->frames, step_node(*step));
		}
		json_write_integer(&writer->json, *number);
	}
	json_write_close(&writer->json, ']');
}

static void write_tab(struct speedscope *writer, const struct tab *tab)
{
	struct json_writer *json = &writer->json;
	const struct profile *view = writer->report->view;
	json_write_line_break(json);
	json_write_open(json, '{');
	json_write_text(json_write_key(json, "type"), SPAN("sampled"));
	json_write_text(json_write_key(json, "name"),
			tab->name ? profile_text(view, tab->name) : writer->report->sample_type);
	json_write_text(json_write_key(json, "unit"), span_of(writer->unit));

	CLEANUP(vec_deinit) path_vec path = {0};
	json_write_open(json_write_key(json, "samples"), '[');
	vec_for_each (entry, &tab->entries) {
		node_table_path(&writer->nodes, &view->samples.items[entry->sample], &path);
		write_stack(writer, &path);
	}
	json_write_close(json, ']');

	json_write_open(json_write_key(json, "weights"), '[');
	vec_for_each (entry, &tab->entries)
		write_weight(writer, entry->value);
	json_write_close(json, ']');
	json_write_integer(json_write_key(json, "startValue"), 0);
	json_write_key(json, "endValue");
	write_weight(writer, tab->sum);
	json_write_close(json, '}');
}

static void write_frames(struct speedscope *writer)
{
	struct json_writer *json = &writer->json;
	json_write_open(json_write_key(json, "shared"), '{');
	json_write_open(json_write_key(json, "frames"), '[');
	vec_for_each (index, &writer->frames) {
		const struct node *node = &writer->nodes.nodes.items[*index];
		json_write_line_break(json);
		json_write_open(json, '{');
		json_write_text(json_write_key(json, "name"),
				node->name && !node->address
					? profile_text(writer->report->view, node->name)
					: node_table_name(&writer->nodes, *index));
		if (node->file)
			json_write_text(json_write_key(json, "file"),
					profile_text(writer->report->view, node->file));
		if (node->line)
			json_write_integer(json_write_key(json, "line"), node->line);
		json_write_close(json, '}');
	}
	json_write_close(json, ']');
	json_write_close(json, '}');
}

static void choose_unit(struct speedscope *writer)
{
	const struct report *report = writer->report;
	writer->unit = units_are_convertible(report->sample_unit, SPAN("ns"))  ? "nanoseconds"
		       : units_are_convertible(report->sample_unit, SPAN("b")) ? "bytes"
									       : "none";
	struct span from = strcmp(writer->unit, "none") ? report->sample_unit : SPAN("");
	writer->factor = scale_apply(scale_between(from, span_of(writer->unit)), 1).number *
			 report_factor(report);
}

static struct error *check_values(const struct report *report)
{
	if (report->measure.is_mean)
		return error_new("speedscope shows sums, so it does not take mean");
	for (uint32_t i = 0; i < report->view->samples.len; i++)
		if (value_of(report, i) < 0)
			return error_new(
				"speedscope cannot show negative values, which a diff has; use "
				"-flamegraph or -html");
	return NULL;
}

struct error *speedscope_write(struct report *report, struct buffer *out)
{
	CLEANUP(speedscope_deinit) struct speedscope writer = {report, {.out = out}};
	TRY(check_values(report));
	choose_unit(&writer);
	struct node_detail detail = report_node_detail(report);
	if (detail.granularity == GRANULARITY_DEFAULT)
		detail.granularity = GRANULARITY_FILE_FUNCTIONS;
	node_table_init(&writer.nodes, report->view, &detail);
	writer.frame_numbers = memory_no_indexes(writer.nodes.nodes.len);
	if (times_are_known(report->view))
		list_tracks(&writer);
	else
		list_groups(&writer);
	if (writer.tabs.len == 0)
		vec_push(&writer.tabs, {0});

	struct json_writer *json = &writer.json;
	json_write_open(json, '{');
	json_write_text(json_write_key(json, "$schema"),
			SPAN("https://www.speedscope.app/file-format-schema.json"));
	json_write_text(json_write_key(json, "exporter"), SPAN("stacktop@" STACKTOP_VERSION));
	json_write_text(json_write_key(json, "name"),
			path_base(profile_text(report->view, report->view->source_name)));
	json_write_open(json_write_key(json, "profiles"), '[');
	vec_for_each (tab, &writer.tabs)
		write_tab(&writer, tab);
	json_write_close(json, ']');
	write_frames(&writer);
	json_write_close(json, '}');
	buffer_add_char(out, '\n');
	return NULL;
}
