// base/macros.h: the few language extensions that every file uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))

// Calls release(&variable) when the variable goes out of scope. To clang that is no use of it.
#define CLEANUP(release) __attribute__((cleanup(release), unused))

// Yields a guarded pointer and clears it, so that its guard releases nothing.
#define TAKE(pointer)                                                                              \
	({                                                                                         \
		__auto_type taken_ = (pointer);                                                    \
		(pointer) = NULL;                                                                  \
		taken_;                                                                            \
	})

// Returns from the caller with the error of a call that fails. Guards still run.
#define TRY(call)                                                                                  \
	do {                                                                                       \
		struct error *failure_ = (call);                                                   \
		if (failure_)                                                                      \
			return failure_;                                                           \
	} while (0)

// These evaluate an argument twice.
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define MUST_USE __attribute__((warn_unused_result))
#define UNUSED __attribute__((unused))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))

enum { CACHE_LINE_BYTES = 64 };

// Starts loading memory that will soon be read. The address need not be valid.
static inline void prefetch_at(const void *base, size_t offset)
{
	__builtin_prefetch(
		(const void *)((uintptr_t)base + offset)); // NOLINT(performance-no-int-to-ptr)
	__asm__ volatile(""); // Or GCC takes a caller that only prefetches for idle, and drops it.
}

static inline void prefetch(const void *address)
{
	prefetch_at(address, 0);
}

// An index that refers to nothing.
#define NO_INDEX UINT32_MAX

// The absolute value, exact for INT64_MIN too.
static inline uint64_t magnitude(int64_t value)
{
	return value < 0 ? -(uint64_t)value : (uint64_t)value;
}
