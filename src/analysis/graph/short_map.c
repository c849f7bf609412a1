#include "analysis/graph/short_map.h"

#include "analysis/measure.h"

// A word has a code plus 1 in each of its low lanes, and 0 in the others. If there are more codes
// than lanes, the top lane is all ones, and the rest says where they are.
enum { LANES = 4, LANE_BITS = 16, GROUP = 8 };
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

// Expands the frames from `depth` down to `stop`. It needs and leaves room for a word of each.
static void expand_portably(const struct short_map *map, const uint32_t *stack, size_t depth,
			    size_t stop, index_vec *out)
{
	typedef uint16_t narrow __attribute__((vector_size(LANES * sizeof(uint16_t))));
	typedef uint32_t wide __attribute__((vector_size(LANES * sizeof(uint32_t))));
	const uint64_t *words = map->words.items;
	uint32_t *end = out->items + out->len;
	while (depth-- > stop) {
		uint64_t word = words[stack[depth]];
		if (UNLIKELY(word >= LONG_WORD)) {
			const uint32_t *run = map->long_runs.items + (word - LONG_WORD);
			out->len = (size_t)(end - out->items);
			vec_append(out, run + 1, *run);
			vec_reserve(out, (depth + GROUP) * LANES);
			end = out->items + out->len;
			continue;
		}
		// All lanes are copied: a loop over the true number would often be mispredicted.
		wide codes = __builtin_convertvector((narrow)word, wide) - 1;
		if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
			codes = (wide){codes[3], codes[2], codes[1], codes[0]};
		memcpy(end, &codes, sizeof(codes));
		end += LANES - (unsigned)__builtin_clzll(word) / LANE_BITS;
	}
	out->len = (size_t)(end - out->items);
}

#ifdef __x86_64__
#include <immintrin.h>

FOR_AVX512 static void expand_avx512(const struct short_map *map, const uint32_t *stack,
				     size_t depth, index_vec *out)
{
	const __m512i one = _mm512_set1_epi32(1);
	const __m256i places = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
	const uint64_t *table = map->words.items;
	uint32_t *end = out->items + out->len;
	for (size_t count; depth; depth -= count) {
		count = MIN(depth, GROUP);
		__mmask8 present = (__mmask8)_bzhi_u32(0xff, (unsigned)count);
		__m256i frames = _mm256_permutexvar_epi32(
			_mm256_sub_epi32(_mm256_set1_epi32((int)count - 1), places),
			_mm256_maskz_loadu_epi32(present, stack + depth - count));
		__m512i words = _mm512_mask_i64gather_epi64(_mm512_setzero_si512(), present,
							    _mm512_cvtepu32_epi64(frames), table,
							    sizeof(*table));
		if (UNLIKELY(_mm512_cmpge_epu64_mask(words,
						     _mm512_set1_epi64((int64_t)LONG_WORD)))) {
			out->len = (size_t)(end - out->items);
			expand_portably(map, stack, depth, depth - count, out);
			end = out->items + out->len;
			continue;
		}
		__mmask32 used = _mm512_test_epi16_mask(words, words);
		__m512i lanes = _mm512_maskz_compress_epi16(used, words);
		_mm512_storeu_si512(
			end, _mm512_sub_epi32(_mm512_cvtepu16_epi32(_mm512_castsi512_si256(lanes)),
					      one));
		_mm512_storeu_si512(
			end + 16,
			_mm512_sub_epi32(_mm512_cvtepu16_epi32(_mm512_extracti64x4_epi64(lanes, 1)),
					 one));
		end += __builtin_popcount(used);
	}
	out->len = (size_t)(end - out->items);
}
#endif

void short_map_expand(const struct short_map *map, UNUSED enum cpu_level level,
		      const uint32_t *stack, size_t depth, index_vec *out)
{
	vec_reserve(out, (depth + GROUP) * LANES);
#ifdef __x86_64__
	if (level == CPU_AVX512) {
		expand_avx512(map, stack, depth, out);
		return;
	}
#endif
	expand_portably(map, stack, depth, 0, out);
}

index_vec short_paths_take(struct short_paths *paths)
{
	const struct profile *profile = paths->profile;
	if (paths->taken == paths->filled) {
		enum cpu_level level = cpu_level();
		paths->codes.len = paths->taken = 0;
		paths->filled = MIN(paths->end - paths->next, SHORT_PATHS_BATCH);
		for (size_t i = 0; i < paths->filled; i++) {
			const struct sample *sample = &profile->samples.items[paths->next + i];
			short_map_expand(paths->map, level, profile_stack(profile, sample),
					 sample->depth, &paths->codes);
			paths->ends[i + 1] = paths->codes.len;
		}
	}
	profile_prefetch_stack(profile, paths->next++ + SHORT_PATHS_BATCH);
	const size_t *ends = &paths->ends[paths->taken++];
	return (index_vec){paths->codes.items + ends[0], ends[1] - ends[0]};
}
