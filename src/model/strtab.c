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

str_id strtab_intern(struct strtab *tab, struct span text)
{
	uint64_t hash = hash_bytes(text.data, text.len);
	str_id id = find(tab, text, hash);
	if (id != NO_INDEX)
		return id;
	struct hash_probe probe = hash_index_probe(&tab->index, hash);
	hash_index_insert(&tab->index, &probe, (uint32_t)tab->texts.len);
	vec_push(&tab->texts, arena_copy(&tab->bytes, text));
	return (str_id)strtab_count(tab) - 1;
}
