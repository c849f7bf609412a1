#include "analysis/waits/wait_table.h"

#include "model/labels.h"

struct table_maker {
	struct wait_table *table;
	str_id thread_key, tid_key, lock_key, holder_key, holder_tid_key, deadlock_key;
	struct number_map threads, pairs, waits;
};

static str_id text_of(struct label_list labels, str_id key)
{
	const struct label *label = labels_find_text(labels, key);
	return label ? label->text : 0;
}

// Returns NO_INDEX if the labels name none.
static uint32_t find_thread(struct table_maker *maker, struct label_list labels, str_id name_key,
			    str_id tid_key)
{
	const struct label *tid = labels_find_number(labels, tid_key);
	struct table_thread thread = {text_of(labels, name_key), tid ? tid->number : 0, NO_INDEX};
	if (!thread.name && !thread.tid)
		return NO_INDEX;
	struct wait_table *table = maker->table;
	uint64_t key = thread.tid ? (uint64_t)thread.tid << 1 : (uint64_t)thread.name << 1 | 1;
	uint32_t index = number_map_intern(&maker->threads, key, (uint32_t)table->threads.len);
	if (index == table->threads.len)
		vec_push(&table->threads, thread);
	else if (thread.name &&
		 (name_key == maker->thread_key || !table->threads.items[index].name))
		table->threads.items[index].name = thread.name; // A thread names itself soon.
	return index;
}

static uint32_t find_wait(struct table_maker *maker, struct label_list labels, uint32_t waiter)
{
	struct wait_table *table = maker->table;
	uint32_t holder = find_thread(maker, labels, maker->holder_key, maker->holder_tid_key);
	if (waiter == NO_INDEX || holder == NO_INDEX)
		return NO_INDEX;
	str_id lock = text_of(labels, maker->lock_key);
	uint32_t pair = number_map_intern(&maker->pairs, number_pair(waiter, holder),
					  (uint32_t)maker->pairs.count);
	uint32_t index = number_map_intern(&maker->waits, number_pair(pair, lock),
					   (uint32_t)table->waits.len);
	struct span name = profile_text(table->view, lock);
	if (index == table->waits.len)
		vec_push(&table->waits,
			 {waiter, holder, lock, NO_INDEX,
			  .is_join = span_is(name, "pthread_join") || span_is(name, "waitpid")});
	table->waits.items[index].is_proven |= text_of(labels, maker->deadlock_key) != 0;
	return index;
}

static void add_sample(struct table_maker *maker, uint32_t sample, int64_t value)
{
	struct wait_table *table = maker->table;
	uint32_t set = table->view->samples.items[sample].label_set;
	if (table->thread_of[set] == NO_INDEX) {
		struct label_list labels = labels_of(table->view, set);
		table->thread_of[set] =
			find_thread(maker, labels, maker->thread_key, maker->tid_key);
		table->wait_of[set] = find_wait(maker, labels, table->thread_of[set]);
	}
	if (table->thread_of[set] == NO_INDEX)
		return;
	struct table_thread *thread = &table->threads.items[table->thread_of[set]];
	if (value == thread->life && (table->counts_threads || table->is_wall_time))
		thread->sample = sample;
	if (table->wait_of[set] == NO_INDEX)
		return;
	struct table_wait *wait = &table->waits.items[table->wait_of[set]];
	wait->sum += value;
	if (wait->sample == NO_INDEX ||
	    value > profile_values(table->view, wait->sample)[table->column])
		wait->sample = sample;
}

// A filter may hide where else a thread was, which shows that its wait did not last.
static void measure_lives(struct table_maker *maker)
{
	const struct profile *whole = maker->table->view;
	while (whole->parent)
		whole = whole->parent;
	AUTO_FREE uint8_t *marks = labels_find_marks(whole);
	for (size_t i = 0; i < whole->samples.len; i++) {
		uint32_t set = whole->samples.items[i].label_set;
		int64_t value = profile_values(whole, i)[maker->table->column];
		uint32_t thread = marks[set] & MARK_BASE || value <= 0
					  ? NO_INDEX
					  : find_thread(maker, labels_of(whole, set),
							maker->thread_key, maker->tid_key);
		if (thread != NO_INDEX)
			maker->table->threads.items[thread].life += value;
	}
}

void wait_table_init(struct wait_table *table, const struct profile *view, size_t column)
{
	struct span type = profile_text(view, view->sample_types.items[column].type);
	*table = (struct wait_table){
		view, column,
		.counts_threads = span_is(type, "thread") || span_is(type, "goroutine"),
		.is_wall_time = span_is(type, "wall") ||
				(span_is(type, "samples") &&
				 span_is(profile_text(view, view->period_type.type), "wall"))};
	struct table_maker maker = {
		table,
		.thread_key = strtab_find(view->strings, SPAN("thread")),
		.tid_key = strtab_find(view->strings, SPAN("tid")),
		.lock_key = strtab_find(view->strings, SPAN(LOCK_LABEL_KEY)),
		.holder_key = strtab_find(view->strings, SPAN(HOLDER_LABEL_KEY)),
		.holder_tid_key = strtab_find(view->strings, SPAN(HOLDER_TID_LABEL_KEY)),
		.deadlock_key = strtab_find(view->strings, SPAN("deadlock")),
	};
	bool has_holders = false;
	vec_for_each (label, &view->labels)
		has_holders |= label->key == maker.holder_key || label->key == maker.holder_tid_key;
	if (!has_holders)
		return;
	table->thread_of = memory_no_indexes(view->label_sets.len);
	table->wait_of = memory_no_indexes(view->label_sets.len);
	measure_lives(&maker);
	AUTO_FREE uint8_t *marks = labels_find_marks(view);
	for (uint32_t i = 0; i < view->samples.len; i++) {
		int64_t value = profile_values(view, i)[column];
		if (value > 0 && !(marks[view->samples.items[i].label_set] & MARK_BASE))
			add_sample(&maker, i, value);
	}
	number_map_deinit(&maker.threads);
	number_map_deinit(&maker.pairs);
	number_map_deinit(&maker.waits);
}

void wait_table_deinit(struct wait_table *table)
{
	vec_deinit(&table->threads);
	vec_deinit(&table->waits);
	free(table->thread_of);
	free(table->wait_of);
}
