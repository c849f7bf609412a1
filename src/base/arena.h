// base/arena.h: many allocations with one lifetime. All zeros is an empty arena.
#pragma once

#include "base/span.h"

struct arena {
	struct arena_block *blocks;
	char *next;
	size_t room, block_size;
};

// Frees all that came from the arena.
void arena_deinit(struct arena *arena);

// Zeroed, and aligned for any type. It never moves.
void *arena_alloc(struct arena *arena, size_t size);

// The copy is followed by a NUL, which its length leaves out.
struct span arena_copy(struct arena *arena, struct span text);
