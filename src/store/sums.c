#include "store/sums.h"

#include "transform/values.h"

struct adder {
	const struct selection *selection;
	const uint32_t *groups;
	sum_vec *sums;
	struct hash_index index;
	bool by_series;
	uint64_t last_series;
	uint32_t place; // Of the last series.
	__int128_t total;
};

static struct error *add_sample(void *context, const struct stored_sample *sample)
{
	struct adder *adder = context;
	if (adder->by_series && sample->series != adder->last_series) {
		adder->last_series = sample->series;
		adder->place = number_map_get(&adder->selection->places, sample->series);
		if (adder->place == NO_INDEX)
			return backend_damaged("it gave a sample that was not asked for");
	}
	adder->total += sample->value;
	struct sum added = {sample->stack, sample->labels, adder->groups[adder->place]};
	int64_t factor = adder->selection->series.items[adder->place].factor;
	added.weighted = sample->weighted * (double)factor;
	if (__builtin_mul_overflow(sample->value, factor, &added.value))
		return selection_overflow(adder->selection);

	struct hash_probe probe = hash_index_probe(
		&adder->index, hash_mix(hash_mix(added.group, added.labels), added.stack));
	for (uint32_t i; hash_index_next(&adder->index, &probe, &i);) {
		struct sum *sum = &adder->sums->items[i];
		if (sum->stack != added.stack || sum->labels != added.labels ||
		    sum->group != added.group)
			continue;
		sum->weighted += added.weighted;
		return __builtin_add_overflow(sum->value, added.value, &sum->value)
			       ? selection_overflow(adder->selection)
			       : NULL;
	}
	hash_index_insert(&adder->index, &probe, (uint32_t)adder->sums->len);
	vec_push(adder->sums, added);
	return NULL;
}

static struct error *verify_total(const struct selection *selection, __int128_t found)
{
	__int128_t recorded = 0;
	vec_for_each (entry, &selection->entries)
		recorded += entry->total;
	if (found == recorded)
		return NULL;
	if ((uint64_t)found == (uint64_t)recorded) // The server's sums wrap around.
		return selection_overflow(selection);
	return backend_damaged("samples were lost, or are being pruned: they do not add up to the "
			       "totals of their profiles");
}

static int compare_sums(const void *left, const void *right, UNUSED void *context)
{
	const struct sum *a = left, *b = right;
	if (a->stack != b->stack)
		return COMPARE(a->stack, b->stack);
	return a->labels != b->labels ? COMPARE(a->labels, b->labels) : COMPARE(a->group, b->group);
}

static struct error *apply_weights(const struct selection *selection, sum_vec *sums)
{
	AUTO_FREE double *exact = NEW_ARRAY(double, sums->len);
	AUTO_FREE int64_t *rounded = NEW_ARRAY(int64_t, sums->len);
	for (size_t i = 0; i < sums->len; i++)
		exact[i] = sums->items[i].weighted;
	if (!values_round_together(exact, sums->len, rounded))
		return selection_overflow(selection);
	for (size_t i = 0; i < sums->len; i++)
		sums->items[i].value = rounded[i];
	return NULL;
}

struct time_range sums_range(const struct selection *selection)
{
	const entry_vec *entries = &selection->entries;
	return (struct time_range){entries->items[0].time, vec_last(entries).time + 1};
}

struct error *sums_read(struct store *store, const struct selection *selection,
			const uint32_t *groups, sum_vec *sums)
{
	struct adder adder = {selection, groups, sums};
	for (size_t i = 0; i < selection->series.len; i++)
		adder.by_series |= groups[i] != groups[0] || selection->series.items[i].factor != 1;
	struct error *err = store->backend->read_samples(
		store, &selection->entries,
		(struct lookup){&selection->keys, sums_range(selection)}, adder.by_series,
		&(struct visitor){&adder, .sample = add_sample});
	hash_index_deinit(&adder.index);
	TRY(err);
	TRY(verify_total(selection, adder.total));
	vec_sort(sums, compare_sums, NULL);
	if (selection->entries.items[0].weight != 0)
		TRY(apply_weights(selection, sums));

	size_t kept = 0;
	vec_for_each (sum, sums)
		if (sum->value)
			sums->items[kept++] = *sum;
	sums->len = kept;
	return NULL;
}
