#include "analysis/waits/wait_graph.h"

#include <inttypes.h>

#include "analysis/waits/cycles.h"
#include "analysis/waits/place.h"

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
		const struct table_thread *waiter = &table->threads.items[wait->waiter];
		struct place place = place_of_sample(nodes, wait->sample);
		vec_push(&graph->steps,
			 {{waiter->name, waiter->tid, place.frame, place.caller}, wait->lock});
		is_in_cycle[*index] = true;
	}
	if (!cycles.len)
		return;
	graph->is_deadlocked = NEW_ARRAY(bool, table->view->label_sets.len);
	for (size_t set = 0; set < table->view->label_sets.len; set++)
		graph->is_deadlocked[set] =
			table->wait_of[set] != NO_INDEX && is_in_cycle[table->wait_of[set]];
}

static void mark_threads_at_locks(struct wait_graph *graph, const struct wait_table *table)
{
	AUTO_FREE bool *by_thread = NEW_ARRAY(bool, table->threads.len);
	vec_for_each (wait, &table->waits)
		if (!wait->is_join && table->threads.items[wait->holder].life)
			by_thread[wait->waiter] = by_thread[wait->holder] = true;
	graph->is_at_lock = NEW_ARRAY(bool, table->view->label_sets.len);
	for (size_t set = 0; set < table->view->label_sets.len; set++)
		graph->is_at_lock[set] =
			table->thread_of[set] != NO_INDEX && by_thread[table->thread_of[set]];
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
	graph->holders = holders_find(&table, nodes, is_in_cycle);
	if (table.counts_threads)
		mark_threads_at_locks(graph, &table);
}

void wait_graph_deinit(struct wait_graph *graph)
{
	vec_deinit(&graph->deadlocks);
	vec_deinit(&graph->steps);
	vec_deinit(&graph->holders);
	free(graph->is_deadlocked);
	free(graph->is_at_lock);
}

void waiting_thread_add_name(struct buffer *out, const struct profile *profile,
			     const struct waiting_thread *thread)
{
	AUTO_FREE char *tid = memory_printf(" %" PRId64, thread->tid);
	struct span name = thread->name ? profile_text(profile, thread->name) : SPAN("a thread");
	buffer_add(out, name);
	if (thread->tid && !span_ends_with(name, tid))
		buffer_printf(out, " (tid%s)", tid);
	if (thread->others)
		buffer_printf(out, " and %zu other%s", thread->others,
			      thread->others > 1 ? "s" : "");
}
