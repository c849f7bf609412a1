#include "analysis/time/longest_calls.h"

#include "base/sort.h"

enum { LEAST_CALLEE_PART = 3 };

static slice_vec chart_of(const struct track_table *table, const struct node_table *nodes,
			  uint32_t track)
{
	return flame_chart_build(table, &(struct flame_chart_request){nodes, track, ALL_TIME});
}

static uint64_t longest_first(const void *call, UNUSED void *context)
{
	return sort_descending((uint64_t)((const struct long_call *)call)->slice.duration);
}

static uint64_t by_start(const void *call, UNUSED void *context)
{
	return sort_signed(((const struct long_call *)call)->slice.start);
}

static uint64_t by_track(const void *call, UNUSED void *context)
{
	return ((const struct long_call *)call)->track;
}

// Follows the heaviest callees. `callers` holds the places of the slices that have led there.
// `times` is by node, and all 0.
static void find_callees(struct long_call *call, const slice_vec *chart, int64_t *times)
{
	CLEANUP(vec_deinit) index_vec callers = {0}, callees = {0};
	vec_push(&callers, call->place);
	call->callee_time = call->slice.duration;
	for (uint32_t depth = call->slice.depth + 1;; depth++) {
		callees.len = 0;
		vec_for_each (caller, &callers)
			for (uint32_t i = *caller + 1;
			     i < chart->len && chart->items[i].depth >= depth; i++)
				if (chart->items[i].depth == depth)
					vec_push(&callees, i);
		int64_t own = call->callee_time, most = 0;
		uint32_t heaviest = NO_INDEX;
		vec_for_each (callee, &callees) {
			const struct slice *slice = &chart->items[*callee];
			own -= slice->duration;
			if ((times[slice->node] += slice->duration) > most) {
				most = times[slice->node];
				heaviest = slice->node;
			}
		}
		callers.len = 0;
		vec_for_each (callee, &callees) {
			times[chart->items[*callee].node] = 0;
			if (chart->items[*callee].node == heaviest)
				vec_push(&callers, *callee);
		}
		if (most <= own || most < call->slice.duration / LEAST_CALLEE_PART)
			return;
		vec_push(&call->callees, heaviest);
		call->callee_time = most;
	}
}

static void list_calls(struct longest_calls *calls, const struct track_table *table,
		       const struct node_table *nodes, const bool *is_chosen)
{
	AUTO_FREE int64_t *open_until = NEW_ARRAY(int64_t, nodes->nodes.len);
	for (uint32_t track = 0; track < table->tracks.len; track++) {
		if (table->tracks.items[track].is_crowd)
			continue;
		CLEANUP(vec_deinit) slice_vec chart = chart_of(table, nodes, track);
		vec_for_each (slice, &chart)
			open_until[slice->node] = INT64_MIN;
		for (uint32_t i = 0; i < chart.len; i++) {
			struct slice slice = chart.items[i];
			if (!is_chosen[slice.node] || slice.start < open_until[slice.node])
				continue;
			open_until[slice.node] = slice.start + slice.duration;
			vec_push(&calls->items, {track, i, slice});
		}
	}
}

void longest_calls_init(struct longest_calls *calls, const struct track_table *table,
			const struct node_table *nodes, const bool *is_chosen, size_t limit)
{
	*calls = (struct longest_calls){0};
	list_calls(calls, table, nodes, is_chosen);
	vec_sort_by(&calls->items, NULL, {.number = longest_first}, {.number = by_start});
	calls->count = calls->items.len;
	calls->median = calls->count ? calls->items.items[calls->count / 2].slice.duration : 0;
	calls->items.len = limit ? MIN(limit, calls->count) : calls->count;

	// Only one chart is held at a time.
	vec_sort_by(&calls->items, NULL, {.number = by_track});
	AUTO_FREE int64_t *times = NEW_ARRAY(int64_t, nodes->nodes.len);
	for (size_t i = 0; i < calls->items.len;) {
		uint32_t track = calls->items.items[i].track;
		CLEANUP(vec_deinit) slice_vec chart = chart_of(table, nodes, track);
		for (; i < calls->items.len && calls->items.items[i].track == track; i++)
			find_callees(&calls->items.items[i], &chart, times);
	}
	vec_sort_by(&calls->items, NULL, {.number = longest_first}, {.number = by_start});
}

void longest_calls_deinit(struct longest_calls *calls)
{
	vec_for_each (call, &calls->items)
		vec_deinit(&call->callees);
	vec_deinit(&calls->items);
}
