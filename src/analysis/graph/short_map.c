#include "analysis/graph/short_map.h"

// A word has a code plus 1 in each of its low lanes, and 0 in the others. If there are more codes
// than lanes, the top lane is all ones, and the rest says where they are.
enum { LANES = 4, LANE_BITS = 16, GROUP = 8, BATCH_SAMPLES = 16 };
#define LONG_WORD (UINT64_C(0xffff) << 48)

void short_map_deinit(struct short_map *map)
{
	vec_deinit(&map->words);
	vec_deinit(&map->long_runs);
}

void short_map_add(struct short_map *map, const uint32_t *codes, size_t count)
{
	uint64_t word = 0;
	if (count > LANES) {
		word = LONG_WORD | map->long_runs.len;
		vec_push(&map->long_runs, (uint32_t)count);
		vec_append(&map->long_runs, codes, count);
	}
	while (count <= LANES && count)
		word = word << LANE_BITS | (codes[--count] + 1);
	vec_push(&map->words, word);
}

void short_paths_deinit(struct short_paths *paths)
{
	vec_deinit(&paths->words);
	vec_deinit(&paths->codes);
}

static void look_up_words(struct short_paths *paths)
{
	const struct profile *profile = paths->profile;
	const uint64_t *table = paths->map->words.items;
	paths->words.len = paths->taken = 0;
	for (size_t i = paths->next; i < MIN(paths->end, paths->next + BATCH_SAMPLES); i++) {
		profile_prefetch_stack(profile, i + BATCH_SAMPLES);
		size_t depth = profile->samples.items[i].depth;
		const uint32_t *stack = profile_stack(profile, &profile->samples.items[i]);
		vec_reserve(&paths->words, depth + GROUP);
		uint64_t *words = paths->words.items + paths->words.len;
		paths->words.len += depth;
#pragma GCC unroll 4
		while (depth--)
			*words++ = table[stack[depth]];
	}
}

// `codes` must have room for full words, and a group more.
static void unpack_portably(const struct short_map *map, const uint64_t *words, size_t count,
			    index_vec *codes)
{
	uint32_t *end = codes->items + codes->len;
	for (size_t i = 0; i < count; i++) {
		uint64_t word = words[i];
		if (UNLIKELY(word >= LONG_WORD)) {
			const uint32_t *run = map->long_runs.items + (word - LONG_WORD);
			codes->len = (size_t)(end - codes->items);
			vec_append(codes, run + 1, *run);
			vec_reserve(codes, (count - i + GROUP) * LANES);
			end = codes->items + codes->len;
			continue;
		}
		// All lanes are copied: a loop over the true number would often be mispredicted.
		typedef uint16_t narrow __attribute__((vector_size(LANES * sizeof(uint16_t))));
		typedef uint32_t wide __attribute__((vector_size(LANES * sizeof(uint32_t))));
		wide lanes = __builtin_convertvector((narrow)word, wide) - 1;
		if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
			lanes = (wide){lanes[3], lanes[2], lanes[1], lanes[0]};
		memcpy(end, &lanes, sizeof(lanes));
		end += LANES - (unsigned)__builtin_clzll(word) / LANE_BITS;
	}
	codes->len = (size_t)(end - codes->items);
}

#ifdef __x86_64__
#include <immintrin.h>

// Returns how many words it did. It stops at a group with a long one.
FOR_AVX512 static size_t unpack_avx512(const uint64_t *words, size_t count, index_vec *codes)
{
	const __m512i one = _mm512_set1_epi32(1), long_word = _mm512_set1_epi64((int64_t)LONG_WORD);
	uint32_t *end = codes->items + codes->len;
	size_t done = 0;
	for (; done < count; done += GROUP) {
		__mmask8 present = (__mmask8)_bzhi_u32(0xff, (unsigned)MIN(count - done, GROUP));
		__m512i group = _mm512_maskz_loadu_epi64(present, words + done);
		if (UNLIKELY(_mm512_cmpge_epu64_mask(group, long_word)))
			break;
		__mmask32 used = _mm512_test_epi16_mask(group, group);
		__m512i lanes = _mm512_maskz_compress_epi16(used, group);
		__m512i low = _mm512_cvtepu16_epi32(_mm512_castsi512_si256(lanes));
		__m512i high = _mm512_cvtepu16_epi32(_mm512_extracti64x4_epi64(lanes, 1));
		_mm512_storeu_si512(end, _mm512_sub_epi32(low, one));
		_mm512_storeu_si512(end + 16, _mm512_sub_epi32(high, one));
		end += __builtin_popcount(used);
	}
	codes->len = (size_t)(end - codes->items);
	return MIN(done, count);
}
#endif

index_vec short_paths_take(struct short_paths *paths)
{
	if (paths->taken == paths->words.len)
		look_up_words(paths);
	size_t depth = paths->profile->samples.items[paths->next++].depth, done = 0;
	const uint64_t *words = paths->words.items + paths->taken;
	paths->taken += depth;
	paths->codes.len = 0;
	vec_reserve(&paths->codes, (depth + GROUP) * LANES);
#ifdef __x86_64__
	if (paths->level == CPU_AVX512)
		done = unpack_avx512(words, depth, &paths->codes);
#endif
	unpack_portably(paths->map, words + done, depth - done, &paths->codes);
	return (index_vec){paths->codes.items, paths->codes.len};
}
