// model/strtab.h: interned strings. Equal text has equal ids, so nothing above compares bytes.
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "base/vec.h"

typedef uint32_t str_id; // 0 is the empty string, as in profile.proto. Ids are dense.

struct strtab {
	const struct strtab *parent;
	str_id first_id; // Lower ids belong to the parent.
	VEC(struct span) texts;
	struct hash_index index;
	struct arena bytes;
};

// A table with a parent knows the parent's strings by the same ids, and keeps new ones to itself.
// The parent, which may be NULL, must outlive it and gain no strings meanwhile.
struct strtab *strtab_create(const struct strtab *parent);
void strtab_destroy(struct strtab *tab);

static inline void strtab_destroyp(struct strtab **tab)
{
	strtab_destroy(*tab);
}

// Copies text, which may hold any bytes. Needs exclusive use of tab.
str_id strtab_intern(struct strtab *tab, struct span text);

// The same for many, and faster.
void strtab_intern_all(struct strtab *tab, const struct span *texts, size_t count, str_id *ids_out);

// Returns NO_INDEX for text that was never interned.
str_id strtab_find(const struct strtab *tab, struct span text);

// Borrowed: valid until strtab_destroy(), however much is interned meanwhile. A NUL follows it.
static inline struct span strtab_text(const struct strtab *tab, str_id id)
{
	while (id < tab->first_id)
		tab = tab->parent;
	return tab->texts.items[id - tab->first_id];
}

static inline size_t strtab_count(const struct strtab *tab)
{
	return tab->first_id + tab->texts.len;
}

// Bytewise order.
static inline int strtab_compare(const struct strtab *tab, str_id a, str_id b)
{
	return a == b ? 0 : span_compare(strtab_text(tab, a), strtab_text(tab, b));
}
