#include "base/vec.h"

#include "base/invariant.h"

// The layout of every VEC. It is copied in and out, since the real types differ.
struct any_vec {
	void *items;
	size_t len, cap;
};

void vec_grow(void *vec, size_t extra, size_t item_size)
{
	struct any_vec old;
	memcpy(&old, vec, sizeof(old));

	assert(old.cap == 0 || old.len <= old.cap);

	struct any_vec grown = {.len = old.len};
	if (__builtin_add_overflow(old.len, extra, &grown.cap))
		memory_exhausted();
	grown.cap = MAX(grown.cap, MAX(old.cap * 2, 8));

	bool is_borrowed = old.cap == 0;
	grown.items = memory_resize(is_borrowed ? NULL : old.items, grown.cap, item_size);
	if (is_borrowed && old.len)
		memcpy(grown.items, old.items, old.len * item_size);
	memcpy(vec, &grown, sizeof(grown));
}

void vec_deinit(void *vec)
{
	struct any_vec old;
	memcpy(&old, vec, sizeof(old));
	if (old.cap)
		free(old.items);
	memset(vec, 0, sizeof(old));
}
