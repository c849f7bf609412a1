// base/vec.h: growable arrays of any type. All zeros is an empty vector.
//
// A vector with items but no capacity borrows them from another, which must outlive it and stay
// unchanged. It copies them when it grows or at vec_own(), and never frees them.
// The macros evaluate their vector argument more than once.
#pragma once

#include <string.h>

#include "base/memory.h"

#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t len, cap;                                                                   \
	}

typedef VEC(uint32_t) index_vec;
typedef VEC(uint64_t) u64_vec;
typedef VEC(int64_t) i64_vec;
typedef VEC(const char *) text_list; // It borrows its strings.

// For the macros alone. `vec` points at any VEC.
void vec_grow(void *vec, size_t extra, size_t item_size);

// Frees any VEC and leaves it empty. Serves as a guard: CLEANUP(vec_deinit) index_vec v = {0};
void vec_deinit(void *vec);

#define VEC_ITEM_SIZE(vec) sizeof(__typeof__(*(vec)->items))

// Makes room for `extra` more items. Pointers to the items may become invalid.
#define vec_reserve(vec, extra)                                                                    \
	(UNLIKELY((vec)->len + (extra) > (vec)->cap) ? vec_grow(vec, extra, VEC_ITEM_SIZE(vec))    \
						     : (void)0)

#define vec_push(vec, ...)                                                                         \
	({                                                                                         \
		__typeof__(*(vec)->items) pushed_ = __VA_ARGS__;                                   \
		vec_reserve(vec, 1);                                                               \
		(vec)->items[(vec)->len++] = pushed_;                                              \
		(void)0;                                                                           \
	})

// `source` must not point into the vector.
#define vec_append(vec, source, count)                                                             \
	({                                                                                         \
		size_t appended_ = (count);                                                        \
		if (appended_) {                                                                   \
			vec_reserve(vec, appended_);                                               \
			memcpy((vec)->items + (vec)->len, source, VEC_ITEM_SIZE(vec) * appended_); \
			(vec)->len += appended_;                                                   \
		}                                                                                  \
	})

// Stops borrowing, so that the items may be changed.
#define vec_own(vec) vec_reserve(vec, 0)

#define vec_last(vec) ((vec)->items[(vec)->len - 1])

// Loops with `item` pointing at each element. The vector must not grow meanwhile.
#define vec_for_each(item, vec)                                                                    \
	for (__typeof__(*(vec)->items) *item = (vec)->items;                                       \
	     (item) && (item) < (vec)->items + (vec)->len; (item)++)

// Sorts with compare(left, right, context), which must order all items that differ.
// For long lists whose order lies behind pointers, base/sort.h is faster.
#define vec_sort(vec, compare, context)                                                            \
	((vec)->len > 1 ? qsort_r((vec)->items, (vec)->len, VEC_ITEM_SIZE(vec), compare, context)  \
			: (void)0)
