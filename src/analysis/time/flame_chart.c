#include "analysis/time/flame_chart.h"

// A stretch that is shown as one stack.
struct step {
	int64_t from, until, waiting;
	uint32_t sample;
};

struct charter {
	const struct track_table *table;
	const struct flame_chart_request *request;
	slice_vec slices;
	index_vec open; // The slices of the last step, by depth.
	int64_t open_until;
	path_vec path;
	int64_t *time_by_sample; // All 0 between steps.
};

// Takes one interval, or as many short ones as make up the resolution. Returns how many.
static size_t take_step(struct charter *charter, const struct interval *next, size_t left,
			struct step *step_out)
{
	int64_t resolution = charter->request->resolution, *times = charter->time_by_sample;
	struct step step = {.from = next->start, .sample = next->sample};
	size_t count = 0;
	do {
		const struct interval *interval = &next[count++];
		step.until = interval_end(interval);
		step.waiting +=
			charter->table->is_waiting[interval->sample] ? interval->duration : 0;
		if (times && (times[interval->sample] += interval->duration) > times[step.sample])
			step.sample = interval->sample;
	} while (count < left && next[count].start - step.from < resolution &&
		 next[count].duration < resolution);
	for (size_t i = 0; times && i < count; i++)
		times[next[i].sample] = 0;
	*step_out = step;
	return count;
}

static void add_step(struct charter *charter, struct step step)
{
	node_table_path(charter->request->nodes, &charter->table->view->samples.items[step.sample],
			&charter->path);
	if (step.from - charter->open_until > charter->request->resolution / 2)
		charter->open.len = 0;
	charter->open_until = step.until;
	for (uint32_t depth = 0; depth < charter->path.len; depth++) {
		uint32_t node = step_node(charter->path.items[depth]);
		if (depth >= charter->open.len ||
		    charter->slices.items[charter->open.items[depth]].node != node) {
			charter->open.len = depth;
			vec_push(&charter->open, (uint32_t)charter->slices.len);
			vec_push(&charter->slices, {step.from, .node = node, .depth = depth});
		}
		struct slice *slice = &charter->slices.items[charter->open.items[depth]];
		slice->duration = step.until - slice->start;
		slice->waiting += step.waiting;
	}
	charter->open.len = charter->path.len;
}

slice_vec flame_chart_build(const struct track_table *table,
			    const struct flame_chart_request *request)
{
	CLEANUP(vec_deinit) interval_vec sequence = {0};
	track_sequence(table, request->track, request->range, &sequence);
	AUTO_FREE int64_t *time_by_sample =
		request->resolution ? NEW_ARRAY(int64_t, table->view->samples.len) : NULL;
	struct charter charter = {table, request, .time_by_sample = time_by_sample};
	for (size_t done = 0; done < sequence.len;) {
		struct step step;
		done += take_step(&charter, sequence.items + done, sequence.len - done, &step);
		add_step(&charter, step);
	}
	vec_deinit(&charter.open);
	vec_deinit(&charter.path);
	return charter.slices;
}
