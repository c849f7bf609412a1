// runtime/heap.h: reads a runtime's objects. Each read of a live process is a system call, so the
// memory around it is kept for the rest of one walk.
#pragma once

#include "target/target.h"

enum { HEAP_BLOCK_SIZE = 1024, HEAP_BLOCKS = 128 };

struct heap {
	struct target target;
	uint64_t addresses[HEAP_BLOCKS];
	char blocks[HEAP_BLOCKS][HEAP_BLOCK_SIZE];
};

// Forgets what was read. Call it before each walk.
void heap_reset(struct heap *heap, struct target target);

bool heap_read(struct heap *heap, uint64_t address, void *out, size_t size);

// Appends text that ends in a NUL. False if it cannot be read, or is longer than `max_len`.
bool heap_add_c_string(struct heap *heap, uint64_t address, size_t max_len, struct buffer *out);

// A number of up to 8 bytes, or 0 if it cannot be read. So a chain of pointers needs one check.
static inline uint64_t heap_number(struct heap *heap, uint64_t address, size_t size)
{
	uint64_t number = 0;
	return heap_read(heap, address, &number, size) ? number : 0;
}

static inline uint64_t heap_word(struct heap *heap, uint64_t address)
{
	return heap_number(heap, address, sizeof(uint64_t));
}
