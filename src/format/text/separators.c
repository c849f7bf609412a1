#include "format/text/separators.h"

static size_t find_portable(struct span block, size_t from, char separator, uint16_t *offsets)
{
	size_t count = 0;
	for (size_t at; (at = span_find_char(span_skip(block, from), separator)) != NOT_FOUND;
	     from += at + 1)
		offsets[count++] = (uint16_t)(from + at);
	return count;
}

#ifdef __x86_64__
#include <immintrin.h>

FOR_AVX2 static inline uint64_t match_32(const char *text, __m256i wanted)
{
	return (uint32_t)_mm256_movemask_epi8(
		_mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)text), wanted));
}

FOR_AVX2 static size_t find_avx2(struct span block, char separator, uint16_t *offsets)
{
	const __m256i wanted = _mm256_set1_epi8(separator);
	size_t count = 0, at = 0;
	for (; at + 64 <= block.len; at += 64) {
		uint64_t found = match_32(block.data + at, wanted) |
				 match_32(block.data + at + 32, wanted) << 32;
		uint16_t *out = offsets + count;
		count += (size_t)__builtin_popcountll(found);
		// Writing a few too many is cheaper than a branch on their number.
		do {
#pragma GCC unroll 4
			for (size_t i = 0; i < SEPARATORS_SLACK; i++, found = _blsr_u64(found))
				*out++ = (uint16_t)(at + _tzcnt_u64(found));
		} while (UNLIKELY(found));
	}
	return count + find_portable(block, at, separator, offsets + count);
}
#endif

size_t separators_find(UNUSED enum cpu_level level, struct span block, char separator,
		       uint16_t offsets_out[SEPARATORS_BLOCK_BYTES + SEPARATORS_SLACK])
{
#ifdef __x86_64__
	if (level >= CPU_AVX2)
		return find_avx2(block, separator, offsets_out);
#endif
	return find_portable(block, 0, separator, offsets_out);
}

bool splitter_refill(struct splitter *splitter)
{
	const char *end = splitter->rest.data + splitter->rest.len;
	struct span *block = &splitter->block;
	splitter->next = splitter->count = 0;
	while (!splitter->count && block->data + block->len < end) {
		block->data += block->len;
		block->len = MIN((size_t)(end - block->data), SEPARATORS_BLOCK_BYTES);
		splitter->count = separators_find(cpu_level(), *block, splitter->separator,
						  splitter->offsets);
	}
	return splitter->count > 0;
}
