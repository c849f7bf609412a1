#include "format/text/hex_mask.h"

static bool is_lower_hex(char c)
{
	return char_is_digit(c) || (c >= 'a' && c <= 'f');
}

static void mask_digits(struct span text, size_t at, char *out)
{
	for (; at < text.len && is_lower_hex(text.data[at]); at++)
		out[at] = '0';
}

// For the numbers whose x is at `from` or later.
static void mask_portable(struct span text, size_t from, char *out)
{
	for (size_t at; (at = span_find_char(span_skip(text, from), 'x')) != NOT_FOUND;) {
		from += at + 1;
		if (from > 1 && text.data[from - 2] == '0')
			mask_digits(text, from, out);
	}
}

#ifdef __x86_64__
#include <immintrin.h>

FOR_AVX2 static inline __m256i is_between(__m256i bytes, char low, char high)
{
	__m256i shifted = _mm256_add_epi8(bytes, _mm256_set1_epi8((char)(INT8_MIN - low)));
	return _mm256_cmpgt_epi8(_mm256_set1_epi8((char)(INT8_MIN + high - low + 1)), shifted);
}

FOR_AVX2 static inline uint64_t bits_of(__m256i matches)
{
	return (uint32_t)_mm256_movemask_epi8(matches);
}

FOR_AVX2 static inline __m256i bytes_of(uint32_t bits)
{
	const int64_t each = 0x0101010101010101;
	const __m256i own_bit = _mm256_set1_epi64x((int64_t)0x8040201008040201);
	__m256i spread = _mm256_shuffle_epi8(_mm256_set1_epi32((int)bits),
					     _mm256_setr_epi64x(0, each, 2 * each, 3 * each));
	return _mm256_cmpeq_epi8(_mm256_and_si256(spread, own_bit), own_bit);
}

// Adding 1 at the start of a run of digits clears just that run, and may carry into the next step.
// Returns where it stopped.
FOR_AVX2 static size_t copy_avx2(struct span text, char *out)
{
	enum { FETCH_AHEAD_BYTES = 4096 }; // The processor does not fetch across pages by itself.
	const __m256i zero = _mm256_set1_epi8('0'), x = _mm256_set1_epi8('x');
	uint64_t carry = 0;
	size_t at = 1;
	out[0] = text.data[0];
	for (; at + 32 <= text.len; at += 32) {
		prefetch_at(text.data, at + FETCH_AHEAD_BYTES);
		__m256i bytes = _mm256_loadu_si256((const void *)(text.data + at));
		__m256i before = _mm256_loadu_si256((const void *)(text.data + at - 1));
		uint64_t marks = bits_of(_mm256_and_si256(_mm256_cmpeq_epi8(before, zero),
							  _mm256_cmpeq_epi8(bytes, x)));
		uint64_t digits = bits_of(
			_mm256_or_si256(is_between(bytes, '0', '9'), is_between(bytes, 'a', 'f')));
		uint64_t sum = digits + (marks << 1) + carry;
		carry = sum >> 32;
		_mm256_storeu_si256(
			(void *)(out + at),
			_mm256_blendv_epi8(bytes, zero, bytes_of((uint32_t)(digits & ~sum))));
	}
	memcpy(out + at, text.data + at, text.len - at);
	if (carry)
		mask_digits(text, at, out);
	return at;
}
#endif

void hex_mask_copy(UNUSED enum cpu_level level, struct span text, char *out)
{
	if (!text.len)
		return;
#ifdef __x86_64__
	if (level >= CPU_AVX2) {
		mask_portable(text, copy_avx2(text, out), out);
		return;
	}
#endif
	memcpy(out, text.data, text.len);
	mask_portable(text, 0, out);
}
