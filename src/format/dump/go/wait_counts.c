#include "format/dump/go/wait_counts.h"

#include "model/labels.h"

enum { AHEAD = 16 };

void wait_counts_deinit(struct wait_counts *waits)
{
	vec_deinit(&waits->counts);
	vec_deinit(&waits->pending);
	number_map_deinit(&waits->index_by_pair);
}

static void count_pending(struct wait_counts *waits)
{
	const struct number_map *map = &waits->index_by_pair;
	vec_for_each (pair, &waits->pending) {
		if (pair + AHEAD < waits->pending.items + waits->pending.len)
			number_map_prefetch(map, pair[AHEAD]);
		uint32_t next = (uint32_t)waits->counts.len;
		uint32_t index = number_map_intern(&waits->index_by_pair, *pair, next);
		if (index == next)
			vec_push(&waits->counts, {(uint32_t)(*pair >> 32), (uint32_t)*pair});
		waits->counts.items[index].count++;
	}
	waits->pending.len = 0;
}

void wait_counts_add(struct wait_counts *waits, uint32_t sample, uint32_t minutes)
{
	enum { BATCH = 16 * 1024 };
	vec_push(&waits->pending, number_pair(sample, minutes));
	if (waits->pending.len == BATCH)
		count_pending(waits);
}

static void list_labels(const struct profile *profile, const struct wait_count *wait,
			struct label wait_label, label_vec *labels)
{
	struct label_list others =
		labels_of(profile, profile->samples.items[wait->sample].label_set);
	labels->len = 0;
	vec_append(labels, others.items, others.len);
	vec_push(labels, {wait_label.key, 0, wait_label.unit, (int64_t)wait->minutes * 60});
}

void wait_counts_finish(struct wait_counts *waits, struct profile *profile)
{
	count_pending(waits);
	struct label label = {.key = profile_intern(profile, SPAN("wait")),
			      .unit = profile_intern(profile, SPAN("seconds"))};
	CLEANUP(vec_deinit) label_vec labels = {0};
	hash_index_reserve(&profile->label_set_index, profile->label_sets.len + waits->counts.len);
	vec_reserve(&profile->labels, 3 * waits->counts.len);
	vec_for_each (wait, &waits->counts) {
		if (&vec_last(&waits->counts) - wait >= AHEAD) {
			list_labels(profile, wait + AHEAD, label, &labels);
			labels_prefetch(profile, (struct label_list){labels.items, labels.len});
		}
		list_labels(profile, wait, label, &labels);
		struct sample sample = profile->samples.items[wait->sample];
		sample.label_set = labels_intern(profile, labels.items, labels.len);
		vec_push(&profile->samples, sample);
		vec_push(&profile->values, wait->count);
	}
}
