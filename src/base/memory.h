// base/memory.h: allocation that cannot fail. Running out of memory ends the program with status 2,
// except under memory_suffices(). Everything here is released with free().
#pragma once

#include <stdlib.h>

#include "base/macros.h"

#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

_Noreturn void memory_exhausted(void);

// Runs a task whose need of memory an input decides. If that runs out, the task is unwound, its
// CLEANUP guards run, and the result is false. The task must hold no lock while it allocates,
// and what it was changing is then only fit to be destroyed.
bool memory_suffices(void (*task)(void *context), void *context);

// For code that must not be unwound. It returns what to pass when that code has ended.
bool memory_allow_unwinding(bool is_allowed);

// Large blocks are placed on huge pages, which saves a fifth of the time on a large profile.
ALLOCATES void *memory_array(size_t count, size_t size);
ALLOCATES void *memory_zeroed(size_t count, size_t size);
ALLOCATES void *memory_resize(void *block, size_t count, size_t size);

// Gives the pages of a block's first bytes back. Their content is lost.
void memory_discard(void *block, size_t bytes);

// Gives the pages of all freed blocks back.
void memory_trim(void);

// An array of indexes, each NO_INDEX.
ALLOCATES uint32_t *memory_no_indexes(size_t count);

ALLOCATES char *memory_string(const char *text);
ALLOCATES PRINTF(1, 2) char *memory_printf(const char *format, ...);

#define NEW(type) ((type *)memory_zeroed(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)memory_zeroed(count, sizeof(type)))

static inline void memory_freep(void *variable)
{
	free(*(void **)variable);
}

// Marks a pointer variable whose block is freed at the end of its scope.
#define AUTO_FREE CLEANUP(memory_freep)
