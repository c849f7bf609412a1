#include "model/labels.h"

#include "base/sort.h"

static uint64_t texts_first(const void *label, UNUSED void *strings)
{
	return !((const struct label *)label)->text;
}

static struct span key_of(const void *label, void *strings)
{
	return strtab_text(strings, ((const struct label *)label)->key);
}

static bool is_in_order(const struct strtab *strings, const struct label *a, const struct label *b)
{
	return !a->text == !b->text ? strtab_compare(strings, a->key, b->key) <= 0 : a->text != 0;
}

// This runs for every sample, and most have a few labels.
static void sort_labels(struct strtab *strings, struct label *labels, size_t count)
{
	enum { FEW = 16 };
	if (count > FEW) {
		VEC(struct label) all = {labels, count};
		vec_sort_by(&all, strings, {.number = texts_first}, {.text = key_of});
		return;
	}
	for (size_t i = 1; i < count; i++) {
		struct label label = labels[i];
		size_t at = i;
		for (; at > 0 && !is_in_order(strings, &labels[at - 1], &label); at--)
			labels[at] = labels[at - 1];
		labels[at] = label;
	}
}

static uint64_t hash_labels(struct label_list labels)
{
	uint64_t hash = 0;
	vec_for_each (label, &labels) {
		hash = hash_mix(hash, number_pair(label->key, label->text ^ label->unit));
		hash = hash_mix(hash, (uint64_t)label->number);
	}
	return hash;
}

static bool equal_labels(struct label_list a, struct label_list b)
{
	if (a.len != b.len)
		return false;
	for (size_t i = 0; i < a.len; i++)
		if (a.items[i].key != b.items[i].key || a.items[i].text != b.items[i].text ||
		    a.items[i].unit != b.items[i].unit || a.items[i].number != b.items[i].number)
			return false;
	return true;
}

// A view starts without an index, since most never gain a set.
static void complete_index(struct profile *profile)
{
	struct hash_index *index = &profile->label_set_index;
	for (uint32_t set = (uint32_t)index->count + 1; set < profile->label_sets.len; set++) {
		struct hash_probe probe =
			hash_index_probe(index, hash_labels(labels_of(profile, set)));
		hash_index_insert(index, &probe, set);
	}
}

uint32_t labels_intern(struct profile *profile, struct label *labels, size_t count)
{
	assert(!profile->is_frozen);
	if (count == 0)
		return 0;
	sort_labels(profile->strings, labels, count);
	complete_index(profile);

	struct label_list wanted = {labels, count};
	struct hash_index *index = &profile->label_set_index;
	struct hash_probe probe = hash_index_probe(index, hash_labels(wanted));
	for (uint32_t set; hash_index_next(index, &probe, &set);)
		if (equal_labels(labels_of(profile, set), wanted))
			return set;

	uint32_t set = (uint32_t)profile->label_sets.len;
	hash_index_insert(index, &probe, set);
	vec_push(&profile->label_sets, {(uint32_t)profile->labels.len, (uint32_t)count});
	vec_append(&profile->labels, labels, count);
	return set;
}

void labels_prefetch(const struct profile *profile, struct label_list labels)
{
	hash_index_prefetch(&profile->label_set_index, hash_labels(labels));
}

static bool same_key_and_kind(const struct label *a, const struct label *b)
{
	return a->key == b->key && !a->text == !b->text;
}

bool labels_next_group(struct label_list *rest, struct label_list *group_out)
{
	if (rest->len == 0)
		return false;
	size_t len = 1;
	while (len < rest->len && same_key_and_kind(&rest->items[0], &rest->items[len]))
		len++;
	*group_out = (struct label_list){rest->items, len};
	*rest = (struct label_list){rest->items + len, rest->len - len};
	return true;
}

const struct label *labels_find_text(struct label_list labels, str_id key)
{
	vec_for_each (label, &labels)
		if (label->key == key && label->text)
			return label;
	return NULL;
}

const struct label *labels_find_number(struct label_list labels, str_id key)
{
	vec_for_each (label, &labels)
		if (label->key == key && !label->text)
			return label;
	return NULL;
}

uint8_t *labels_find_marks(const struct profile *profile)
{
	str_id base_key = strtab_find(profile->strings, SPAN(BASE_LABEL_KEY));
	str_id base_text = strtab_find(profile->strings, SPAN(BASE_LABEL_TEXT));
	str_id table_key = strtab_find(profile->strings, SPAN(TABLE_LABEL_KEY));
	str_id cum_text = strtab_find(profile->strings, SPAN(TABLE_LABEL_CUM));

	uint8_t *marks = NEW_ARRAY(uint8_t, profile->label_sets.len);
	for (uint32_t set = 0; set < profile->label_sets.len; set++) {
		struct label_list labels = labels_of(profile, set);
		vec_for_each (label, &labels) {
			if (label->key == base_key && label->text == base_text)
				marks[set] |= MARK_BASE;
			if (label->key == table_key)
				marks[set] |=
					MARK_TABLE | (label->text == cum_text ? MARK_CUM_ONLY : 0);
		}
	}
	return marks;
}

bool labels_have_mark(const struct profile *profile, enum label_mark mark)
{
	AUTO_FREE uint8_t *marks = labels_find_marks(profile);
	for (size_t set = 0; set < profile->label_sets.len; set++)
		if (marks[set] & mark)
			return true;
	return false;
}

// Each distinct set is rewritten once. `added` may be NULL.
static void rewrite_sets(struct profile *profile,
			 bool (*keep)(void *context, const struct label *label), void *context,
			 const struct label *added)
{
	assert(!profile->is_frozen);
	AUTO_FREE uint32_t *rewritten = memory_no_indexes(profile->label_sets.len);
	CLEANUP(vec_deinit) label_vec kept = {0};
	vec_own(&profile->samples);
	vec_for_each (sample, &profile->samples) {
		uint32_t *set = &rewritten[sample->label_set];
		if (*set == NO_INDEX) {
			struct label_list labels = labels_of(profile, sample->label_set);
			kept.len = 0;
			vec_for_each (label, &labels)
				if (keep(context, label))
					vec_push(&kept, *label);
			if (added)
				vec_push(&kept, *added);
			*set = labels_intern(profile, kept.items, kept.len);
		}
		sample->label_set = *set;
	}
}

static bool is_not_replaced(void *replacement, const struct label *label)
{
	return !same_key_and_kind(replacement, label);
}

void labels_set_on_all(struct profile *profile, struct label label)
{
	rewrite_sets(profile, is_not_replaced, &label, &label);
}

void labels_retain(struct profile *profile, bool (*keep)(void *context, const struct label *label),
		   void *context)
{
	rewrite_sets(profile, keep, context, NULL);
}

bool *labels_sets_in_use(const struct profile *profile)
{
	bool *in_use = NEW_ARRAY(bool, profile->label_sets.len);
	vec_for_each (sample, &profile->samples)
		in_use[sample->label_set] = true;
	return in_use;
}

static void note_unit(struct label_units *units, struct number_map *seen, const struct label *label)
{
	if (number_map_intern(&units->unit_by_key, label->key, label->unit) == label->unit)
		return;
	uint32_t next = (uint32_t)units->clashes.len;
	if (number_map_intern(seen, number_pair(label->key, label->unit), next) == next)
		vec_push(&units->clashes, {label->key, label->unit});
}

void label_units_init(struct label_units *units, struct profile *profile)
{
	*units = (struct label_units){0};
	if (profile->labels.len == 0)
		return;
	CLEANUP(number_map_deinit) struct number_map clashes_seen = {0};
	AUTO_FREE bool *is_done = NEW_ARRAY(bool, profile->label_sets.len);
	vec_for_each (sample, &profile->samples) {
		if (is_done[sample->label_set])
			continue;
		is_done[sample->label_set] = true;
		struct label_list labels = labels_of(profile, sample->label_set);
		vec_for_each (label, &labels)
			if (label->unit)
				note_unit(units, &clashes_seen, label);
	}

	static const char *const keys_in_bytes[] = {"request", "alignment"};
	for (size_t i = 0; i < ARRAY_LEN(keys_in_bytes); i++) {
		str_id key = strtab_find(profile->strings, span_of(keys_in_bytes[i]));
		if (key != NO_INDEX)
			number_map_intern(&units->unit_by_key, key,
					  profile_intern(profile, SPAN("bytes")));
	}
}

void label_units_deinit(struct label_units *units)
{
	number_map_deinit(&units->unit_by_key);
	vec_deinit(&units->clashes);
}
