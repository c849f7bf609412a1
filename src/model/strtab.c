#include "model/strtab.h"

struct strtab *strtab_create(const struct strtab *parent)
{
	struct strtab *tab = NEW(struct strtab);
	tab->parent = parent;
	if (parent)
		tab->first_id = (str_id)strtab_count(parent);
	else
		vec_push(&tab->texts, SPAN(""));
	return tab;
}

void strtab_destroy(struct strtab *tab)
{
	if (!tab)
		return;
	vec_deinit(&tab->texts);
	hash_index_deinit(&tab->index);
	arena_deinit(&tab->bytes);
	free(tab);
}

static str_id find(const struct strtab *tab, struct span text, uint64_t hash)
{
	if (text.len == 0)
		return 0;
	do {
		struct hash_probe probe = hash_index_probe(&tab->index, hash);
		for (uint32_t i; hash_index_next(&tab->index, &probe, &i);)
			if (span_equal(tab->texts.items[i], text))
				return tab->first_id + i;
	} while ((tab = tab->parent));
	return NO_INDEX;
}

str_id strtab_find(const struct strtab *tab, struct span text)
{
	return find(tab, text, hash_bytes(text.data, text.len));
}

static str_id intern(struct strtab *tab, struct span text, uint64_t hash)
{
	str_id id = find(tab, text, hash);
	if (id != NO_INDEX)
		return id;
	// In this order the table stays sound if memory runs out: other sources share it.
	struct span copy = arena_copy(&tab->bytes, text);
	vec_push(&tab->texts, copy);
	struct hash_probe probe = hash_index_probe(&tab->index, hash);
	hash_index_insert(&tab->index, &probe, (uint32_t)tab->texts.len - 1);
	return (str_id)strtab_count(tab) - 1;
}

str_id strtab_intern(struct strtab *tab, struct span text)
{
	return intern(tab, text, hash_bytes(text.data, text.len));
}

static void intern_batch(struct strtab *tab, const struct span *texts, size_t count,
			 str_id *ids_out)
{
	uint64_t hashes[HASH_BATCH];
	uint32_t guesses[HASH_BATCH];
	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_bytes(texts[i].data, texts[i].len);
		hash_index_prefetch(&tab->index, hashes[i]);
	}
	for (size_t i = 0; i < count; i++) {
		guesses[i] = hash_index_guess(&tab->index, hashes[i]);
		prefetch_at(tab->texts.items, guesses[i] * sizeof(struct span));
	}
	for (size_t i = 0; i < count; i++) {
		if (guesses[i] == NO_INDEX)
			continue;
		prefetch(tab->texts.items[guesses[i]].data);
		prefetch_at(tab->texts.items[guesses[i]].data, texts[i].len);
	}
	for (size_t i = 0; i < count; i++) {
		bool is_guessed = guesses[i] != NO_INDEX &&
				  span_equal(tab->texts.items[guesses[i]], texts[i]);
		ids_out[i] =
			is_guessed ? tab->first_id + guesses[i] : intern(tab, texts[i], hashes[i]);
	}
}

void strtab_intern_all(struct strtab *tab, const struct span *texts, size_t count, str_id *ids_out)
{
	hash_index_reserve(&tab->index, count);
	for (size_t done = 0; done < count; done += HASH_BATCH)
		intern_batch(tab, texts + done, MIN(count - done, HASH_BATCH), ids_out + done);
}
