#include "base/arena.h"

#include <stdalign.h>

#include "base/memory.h"

enum { FIRST_BLOCK_BYTES = 4 << 10, LARGEST_BLOCK_BYTES = 1 << 20 };

struct arena_block {
	struct arena_block *older;
	alignas(max_align_t) char bytes[];
};

void arena_deinit(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;
		arena->blocks = block->older;
		free(block);
	}
	*arena = (struct arena){0};
}

static char *take(struct arena *arena, size_t size, size_t alignment)
{
	size_t padding = -(uintptr_t)arena->next & (alignment - 1);
	if (size + padding >= arena->room) {
		arena->block_size = MAX(arena->block_size * 2, FIRST_BLOCK_BYTES);
		arena->block_size = MIN(arena->block_size, LARGEST_BLOCK_BYTES);
		size_t room = MAX(size, arena->block_size);
		struct arena_block *block = memory_array(sizeof(*block) + room, 1);
		arena->room = room;
		block->older = arena->blocks;
		arena->blocks = block;
		arena->next = block->bytes;
		padding = 0;
	}
	char *start = arena->next + padding;
	arena->next = start + size;
	arena->room -= size + padding;
	return start;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	return memset(take(arena, size, alignof(max_align_t)), 0, size);
}

struct span arena_copy(struct arena *arena, struct span text)
{
	char *copy = take(arena, text.len + 1, 1);
	if (text.len)
		memcpy(copy, text.data, text.len);
	copy[text.len] = '\0';
	return (struct span){copy, text.len};
}
