#include "analysis/waits/holders.h"

#include "analysis/waits/place.h"
#include "base/sort.h"
#include "model/holder_stacks.h"

// A sum for each pair of a holder's row and something else, and for each row the largest.
struct tallies {
	struct number_map pairs;
	i64_vec sums;
	i64_vec most; // By row.
};

static void tallies_deinit(struct tallies *tallies)
{
	number_map_deinit(&tallies->pairs);
	vec_deinit(&tallies->sums);
	vec_deinit(&tallies->most);
}

// Returns whether the item now has the row's largest sum. `count` goes up if it is new to the row.
static bool tally(struct tallies *tallies, uint32_t row, uint32_t item, int64_t value,
		  size_t *count)
{
	uint32_t at = number_map_intern(&tallies->pairs, number_pair(row, item),
					(uint32_t)tallies->sums.len);
	if (at == tallies->sums.len) {
		vec_push(&tallies->sums, 0);
		++*count;
	}
	while (tallies->most.len <= row)
		vec_push(&tallies->most, 0);
	int64_t sum = tallies->sums.items[at] += value;
	bool is_largest = sum > tallies->most.items[row];
	tallies->most.items[row] = MAX(sum, tallies->most.items[row]);
	return is_largest;
}

// A dump has a row for each holder. A recording has one for each lock and pool, which is the
// threads whose names differ only in their digits.
static uint64_t key_of_row(const struct wait_table *table, const struct table_wait *wait)
{
	if (table->counts_threads)
		return number_pair(wait->holder, wait->is_join);
	struct span name = profile_text(table->view, table->threads.items[wait->holder].name);
	uint64_t key = wait->lock;
	for (size_t i = 0; i < name.len; i++)
		key = char_is_digit(name.data[i]) ? key : hash_mix(key, (uint8_t)name.data[i]);
	return key;
}

// Returns each wait's row, or NO_INDEX.
static uint32_t *add_rows(holder_vec *holders, const struct wait_table *table,
			  const struct node_table *nodes, const bool *is_in_cycle)
{
	uint32_t *row_of = memory_no_indexes(table->waits.len);
	CLEANUP(number_map_deinit) struct number_map rows = {0};
	CLEANUP(tallies_deinit) struct tallies waiters = {0}, locks = {0}, threads = {0};
	for (uint32_t i = 0; i < table->waits.len; i++) {
		const struct table_wait *wait = &table->waits.items[i];
		if (is_in_cycle[i])
			continue;
		uint32_t row = row_of[i] =
			number_map_intern(&rows, key_of_row(table, wait), (uint32_t)holders->len);
		const struct table_thread *thread = &table->threads.items[wait->holder];
		if (row == holders->len) {
			struct place place = place_of_sample(nodes, thread->sample);
			vec_push(holders, {{.frame = place.frame, .caller = place.caller},
					   .is_only_joined = wait->is_join});
		}
		struct lock_holder *holder = &holders->items[row];
		holder->sum += wait->sum;
		// Without ids, only their count tells namesakes apart.
		if (table->counts_threads && !table->threads.items[wait->waiter].tid)
			holder->waiter_count += (size_t)wait->sum;
		else
			tally(&waiters, row, wait->waiter, wait->sum, &holder->waiter_count);
		if (tally(&locks, row, wait->lock, wait->sum, &holder->lock_count))
			holder->lock = wait->lock;
		if (tally(&threads, row, wait->holder, wait->sum, &holder->thread.others)) {
			holder->thread.name = thread->name;
			holder->thread.tid = thread->tid;
		}
	}
	vec_for_each (holder, holders)
		if (--holder->thread.others)
			holder->thread.frame = holder->thread.caller = NO_INDEX;
	return row_of;
}

// A recording has each holder's stack at the time of each wait.
static void add_usual_places(holder_vec *holders, const struct wait_table *table,
			     const struct node_table *nodes, const uint32_t *row_of)
{
	const struct profile *view = table->view;
	CLEANUP(number_map_deinit) struct number_map index = {0};
	CLEANUP(tallies_deinit) struct tallies frames = {0}, callers = {0};
	AUTO_FREE struct place *usual = NEW_ARRAY(struct place, holders->len);
	size_t count = 0;
	for (size_t i = 0; i < view->samples.len; i++) {
		uint32_t set = view->samples.items[i].label_set, wait = table->wait_of[set];
		uint32_t row = wait == NO_INDEX ? NO_INDEX : row_of[wait];
		int64_t value = profile_values(view, i)[table->column];
		const struct holder_stack *stack =
			row != NO_INDEX && value > 0
				? holder_stacks_of(view, &index, labels_of(view, set))
				: NULL;
		if (!stack)
			continue;
		struct place place = place_of_holder(nodes, stack);
		if (tally(&frames, row, place.frame, value, &count))
			usual[row].frame = place.frame;
		if (tally(&callers, row, place.caller, value, &count))
			usual[row].caller = place.caller;
	}
	for (size_t row = 0; row < frames.most.len; row++) {
		struct lock_holder *holder = &holders->items[row];
		if (frames.most.items[row] <= holder->sum / 2 || usual[row].frame == NO_INDEX)
			continue;
		holder->thread.frame = usual[row].frame;
		holder->thread.caller =
			callers.most.items[row] > holder->sum / 2 ? usual[row].caller : NO_INDEX;
		holder->thread.was_elsewhere = frames.most.items[row] < holder->sum;
	}
}

static uint64_t joins_last(const void *holder, UNUSED void *context)
{
	return ((const struct lock_holder *)holder)->is_only_joined;
}

static uint64_t most_awaited_first(const void *holder, UNUSED void *context)
{
	return sort_descending(sort_signed(((const struct lock_holder *)holder)->sum));
}

holder_vec holders_find(const struct wait_table *table, const struct node_table *nodes,
			const bool *is_in_cycle)
{
	holder_vec holders = {0};
	AUTO_FREE uint32_t *row_of = add_rows(&holders, table, nodes, is_in_cycle);
	add_usual_places(&holders, table, nodes, row_of);
	vec_sort_by(&holders, NULL, {.number = joins_last}, {.number = most_awaited_first});
	return holders;
}
