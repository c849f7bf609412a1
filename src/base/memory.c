#include "base/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, HUGE_BLOCK_BYTES = 4 << 20 };

void memory_exhausted(void)
{
	fputs("stacktop: out of memory\n", stderr);
	_exit(2);
}

static size_t block_size(size_t count, size_t size)
{
	size_t bytes;
	if (__builtin_mul_overflow(count, size, &bytes))
		memory_exhausted();
	return MAX(bytes, 1);
}

static void *checked_block(void *block, size_t bytes)
{
	if (!block)
		memory_exhausted();
	if (bytes >= HUGE_BLOCK_BYTES) {
		// Advise all of malloc's mapping: one that is split cannot grow without a copy.
		size_t lead = (uintptr_t)block % PAGE_BYTES;
		madvise((char *)block - lead, lead + malloc_usable_size(block), MADV_HUGEPAGE);
	}
	return block;
}

void *memory_array(size_t count, size_t size)
{
	size_t bytes = block_size(count, size);
	return checked_block(malloc(bytes), bytes);
}

void *memory_zeroed(size_t count, size_t size)
{
	size_t bytes = block_size(count, size);
	return checked_block(calloc(1, bytes), bytes);
}

void *memory_resize(void *block, size_t count, size_t size)
{
	size_t bytes = block_size(count, size);
	return checked_block(realloc(block, bytes), bytes);
}

uint32_t *memory_no_indexes(size_t count)
{
	return memset(memory_array(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

char *memory_string(const char *text)
{
	return checked_block(strdup(text), 0);
}

char *memory_printf(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text;
	if (vasprintf(&text, format, arguments) < 0)
		memory_exhausted();
	va_end(arguments);
	return text;
}
