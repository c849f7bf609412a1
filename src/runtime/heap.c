#include "runtime/heap.h"

#include "base/hash.h"

// Nothing is ever mapped this low, and a field of a null pointer is read often.
enum { LOWEST_ADDRESS = 4096 };

void heap_reset(struct heap *heap, struct target target)
{
	heap->target = target;
	memset(heap->addresses, 0, sizeof(heap->addresses));
}

static const char *find_block(struct heap *heap, uint64_t address)
{
	size_t slot = hash_mix(0, address) % HEAP_BLOCKS;
	if (heap->addresses[slot] != address) {
		bool is_read =
			target_read(heap->target, address, heap->blocks[slot], HEAP_BLOCK_SIZE);
		heap->addresses[slot] = is_read ? address : 0;
	}
	return heap->addresses[slot] ? heap->blocks[slot] : NULL;
}

bool heap_read(struct heap *heap, uint64_t address, void *out, size_t size)
{
	if (address < LOWEST_ADDRESS || address > INT64_MAX)
		return false;
	if (size > HEAP_BLOCK_SIZE)
		return target_read(heap->target, address, out, size);
	for (size_t done = 0; done < size;) {
		size_t offset = (address + done) % HEAP_BLOCK_SIZE;
		size_t len = MIN(size - done, HEAP_BLOCK_SIZE - offset);
		const char *block = find_block(heap, address + done - offset);
		if (!block)
			return false;
		memcpy((char *)out + done, block + offset, len);
		done += len;
	}
	return true;
}

bool heap_add_c_string(struct heap *heap, uint64_t address, size_t max_len, struct buffer *out)
{
	char c;
	for (size_t i = 0; i <= max_len && heap_read(heap, address + i, &c, 1); i++) {
		if (!c)
			return true;
		buffer_add_char(out, c);
	}
	return false;
}
