#include "analysis/waits/wait_graph.h"

#include <inttypes.h>

#include "analysis/waits/cycles.h"
#include "base/sort.h"

// Below a wait, -blame puts the frames of the holder.
static void cut_blame(const struct node_table *nodes, path_vec *path)
{
	for (size_t i = 0; i < path->len; i++) {
		str_id name = nodes->nodes.items[step_node(path->items[i])].name;
		if (span_starts_with(profile_text(nodes->profile, name), "[held by "))
			path->len = i;
	}
}

// `sample` may be NO_INDEX.
static struct waiting_thread describe(const struct node_table *nodes,
				      const struct table_thread *thread, uint32_t sample)
{
	struct waiting_thread described = {thread->name, thread->tid, NO_INDEX, NO_INDEX};
	CLEANUP(vec_deinit) path_vec path = {0};
	if (sample != NO_INDEX)
		node_table_path(nodes, &nodes->profile->samples.items[sample], &path);
	cut_blame(nodes, &path);
	if (!path.len)
		return described;
	path.len = node_table_first_own_frame(nodes, &path);
	described.frame = step_node(path.items[path.len]);
	uint32_t caller = path.len ? step_node(path.items[node_table_first_own_frame(nodes, &path)])
				   : NO_INDEX;
	if (caller != NO_INDEX && node_table_origin(nodes, caller) == ORIGIN_PROGRAM)
		described.caller = caller;
	return described;
}

static void add_deadlocks(struct wait_graph *graph, const struct wait_table *table,
			  const struct node_table *nodes, bool *is_in_cycle)
{
	CLEANUP(vec_deinit) index_vec cycles = cycles_find(table);
	size_t first = 0;
	vec_for_each (index, &cycles) {
		if (*index == NO_INDEX) {
			vec_push(&graph->deadlocks, {first, graph->steps.len - first});
			first = graph->steps.len;
			continue;
		}
		const struct table_wait *wait = &table->waits.items[*index];
		vec_push(&graph->steps,
			 {describe(nodes, &table->threads.items[wait->waiter], wait->sample),
			  wait->lock});
		is_in_cycle[*index] = true;
	}
	if (!cycles.len)
		return;
	graph->is_deadlocked = NEW_ARRAY(bool, table->view->label_sets.len);
	for (size_t set = 0; set < table->view->label_sets.len; set++)
		graph->is_deadlocked[set] =
			table->wait_of[set] != NO_INDEX && is_in_cycle[table->wait_of[set]];
}

static uint64_t most_awaited_first(const void *holder, UNUSED void *context)
{
	return sort_descending(sort_signed(((const struct lock_holder *)holder)->sum));
}

static void add_holders(struct wait_graph *graph, const struct wait_table *table,
			const struct node_table *nodes, const bool *is_in_cycle)
{
	CLEANUP(number_map_deinit) struct number_map rows = {0}, waiters = {0}, locks = {0};
	AUTO_FREE int64_t *lock_sums = NEW_ARRAY(int64_t, table->waits.len);
	AUTO_FREE int64_t *most = NEW_ARRAY(int64_t, table->waits.len); // By row.
	for (uint32_t i = 0; i < table->waits.len; i++) {
		const struct table_wait *wait = &table->waits.items[i];
		if (is_in_cycle[i])
			continue;
		const struct table_thread *thread = &table->threads.items[wait->holder];
		uint32_t row = number_map_intern(&rows, wait->holder, (uint32_t)graph->holders.len);
		if (row == graph->holders.len)
			vec_push(&graph->holders, {describe(nodes, thread, thread->sample)});
		struct lock_holder *holder = &graph->holders.items[row];
		holder->sum += wait->sum;
		// Without ids, only their count tells namesakes apart.
		if (graph->counts_threads && !table->threads.items[wait->waiter].tid)
			holder->waiter_count += (size_t)wait->sum;
		else if (number_map_intern(&waiters, number_pair(row, wait->waiter), i) == i)
			holder->waiter_count++;
		uint32_t lock = number_map_intern(&locks, number_pair(row, wait->lock), i);
		holder->lock_count += lock == i;
		lock_sums[lock] += wait->sum;
		if (lock_sums[lock] > most[row]) {
			most[row] = lock_sums[lock];
			holder->lock = wait->lock;
		}
	}
	vec_sort_by(&graph->holders, NULL, {.number = most_awaited_first});
}

void wait_graph_init(struct wait_graph *graph, const struct node_table *nodes, size_t column)
{
	CLEANUP(wait_table_deinit) struct wait_table table;
	wait_table_init(&table, nodes->profile, column);
	*graph = (struct wait_graph){.counts_threads = table.counts_threads};
	if (!table.waits.len)
		return;
	AUTO_FREE bool *is_in_cycle = NEW_ARRAY(bool, table.waits.len);
	add_deadlocks(graph, &table, nodes, is_in_cycle);
	add_holders(graph, &table, nodes, is_in_cycle);
}

void wait_graph_deinit(struct wait_graph *graph)
{
	vec_deinit(&graph->deadlocks);
	vec_deinit(&graph->steps);
	vec_deinit(&graph->holders);
	free(graph->is_deadlocked);
}

void waiting_thread_add_name(struct buffer *out, const struct profile *profile,
			     const struct waiting_thread *thread)
{
	AUTO_FREE char *tid = memory_printf(" %" PRId64, thread->tid);
	struct span name = thread->name ? profile_text(profile, thread->name) : SPAN("a thread");
	buffer_add(out, name);
	if (thread->tid && !span_ends_with(name, tid))
		buffer_printf(out, " (tid%s)", tid);
}
