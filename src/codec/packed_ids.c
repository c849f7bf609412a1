// Whether an id takes one byte or three cannot be predicted. So the vector code gives each id a
// lane of four bytes, and drops from it what belongs to the next.
#include "codec/packed_ids.h"

#include "codec/protobuf.h"

static uint32_t *decode_portable(const uint8_t *pos, const uint8_t *end, uint32_t max_id,
				 uint32_t *out)
{
	while (pos < end) {
		uint32_t id = 0;
		for (unsigned shift = 0;; shift += 7) {
			if (pos == end || shift == 4 * 7)
				return NULL;
			id |= (*pos & 0x7fU) << shift;
			if (*pos++ < 0x80)
				break;
		}
		if (id - 1 >= max_id)
			return NULL;
		*out++ = id - 1;
	}
	return out;
}

static char *encode_portable(const uint32_t *indexes, size_t count, char *out)
{
	for (size_t i = 0; i < count; i++)
		out = protobuf_put_id(out, indexes[i] + 1);
	return out;
}

#ifdef __x86_64__
#include <immintrin.h>

// What to multiply by, to join two groups of 7 bits and then two of 14.
enum { JOIN_BYTES = (int16_t)0x8001, JOIN_WORDS = 0x40000001 };

// By a byte's value: the places of its set bits, a byte each, from the low end on.
#define PLACE(bits, at)                                                                            \
	((uint64_t)((bits) >> (at)&1) * (at) << 8 * __builtin_popcount((bits) % (1 << (at))))
#define PLACES(n)                                                                                  \
	(PLACE(n, 1) | PLACE(n, 2) | PLACE(n, 3) | PLACE(n, 4) | PLACE(n, 5) | PLACE(n, 6) |       \
	 PLACE(n, 7))
#define PLACES_4(n) PLACES(n), PLACES((n) + 1), PLACES((n) + 2), PLACES((n) + 3)
#define PLACES_16(n) PLACES_4(n), PLACES_4((n) + 4), PLACES_4((n) + 8), PLACES_4((n) + 12)
#define PLACES_64(n) PLACES_16(n), PLACES_16((n) + 16), PLACES_16((n) + 32), PLACES_16((n) + 48)
static const uint64_t places_of_bits[] = {PLACES_64(0), PLACES_64(64), PLACES_64(128),
					  PLACES_64(192)};

// It decodes as if an id began at each of eight bytes, and keeps the lanes where one does. So no
// step waits for the one before to learn where it starts.
FOR_AVX2 static uint32_t *decode_avx2(const uint8_t *pos, const uint8_t *end, uint32_t max_id,
				      uint32_t *out)
{
	if (pos < end && (end[-1] >= 0x80 || max_id == 0))
		return NULL;
	const __m256i one = _mm256_set1_epi32(1), high_bits = _mm256_set1_epi8(-128);
	const __m256i max_index = _mm256_set1_epi32((int)(MIN(max_id, INT32_MAX) - 1));
	const __m256i windows = _mm256_setr_epi32(0x03020100, 0x04030201, 0x05040302, 0x06050403,
						  0x07060504, 0x08070605, 0x09080706, 0x0a090807);
	uint32_t bad = 0;
	for (uint32_t starts_id = 1; pos < end; pos += 8) {
		__m256i bytes = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)pos));
		uint32_t ends = (uint8_t)~_mm256_movemask_epi8(bytes);
		uint32_t starts = _bzhi_u32(ends * 2 + starts_id, (unsigned)MIN(end - pos, 8));
		starts_id = ends >> 7;

		__m256i lanes = _mm256_shuffle_epi8(bytes, windows);
		__m256i last = _mm256_andnot_si256(lanes, high_bits);
		__m256i own = _mm256_andnot_si256(
			high_bits, _mm256_xor_si256(last, _mm256_sub_epi32(last, one)));
		__m256i words = _mm256_maddubs_epi16(_mm256_set1_epi16(JOIN_BYTES),
						     _mm256_and_si256(lanes, own));
		__m256i ids = _mm256_madd_epi16(words, _mm256_set1_epi32(JOIN_WORDS));
		ids = _mm256_sign_epi32(ids, _mm256_srli_epi32(last, 1)); // 0 if it is too long.
		__m256i indexes = _mm256_sub_epi32(ids, one);
		__m256i is_bad = _mm256_or_si256(indexes, _mm256_sub_epi32(max_index, indexes));
		bad |= starts & (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(is_bad));

		__m256i places = _mm256_cvtepu8_epi32(
			_mm_loadl_epi64((const void *)&places_of_bits[starts]));
		_mm256_storeu_si256((void *)out, _mm256_permutevar8x32_epi32(indexes, places));
		out += __builtin_popcount(starts);
	}
	return bad ? NULL : out;
}

// Writes those of the first eight bytes whose bit in `kept` is set.
FOR_AVX2 static inline char *put_kept(char *out, __m128i bytes, uint8_t kept)
{
	__m128i places = _mm_loadl_epi64((const void *)&places_of_bits[kept]);
	_mm_storel_epi64((void *)out, _mm_shuffle_epi8(bytes, places));
	return out + __builtin_popcount(kept);
}

FOR_AVX2 static char *encode_avx2(const uint32_t *indexes, size_t count, char *out)
{
	const __m256i one = _mm256_set1_epi32(1);
	const __m256i lane_numbers = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
	for (size_t done = 0; done < count; done += 8) {
		unsigned left = (unsigned)MIN(count - done, 8);
		__m256i is_there = _mm256_cmpgt_epi32(_mm256_set1_epi32((int)left), lane_numbers);
		__m256i ids = _mm256_add_epi32(
			_mm256_maskload_epi32((const int *)indexes + done, is_there), one);
		__m256i lanes = ids, goes_on = _mm256_setzero_si256();
#pragma GCC unroll 3
		for (int byte = 1; byte < 4; byte++) { // Moves all higher bits up by one.
			__m256i higher =
				_mm256_and_si256(lanes, _mm256_set1_epi32(-(1 << (8 * byte - 1))));
			lanes = _mm256_add_epi32(lanes, higher);
			goes_on = _mm256_or_si256(
				goes_on,
				_mm256_sign_epi32(_mm256_set1_epi32(1 << (8 * byte - 1)), higher));
		}
		lanes = _mm256_or_si256(lanes, goes_on);
		uint32_t kept = _bzhi_u32((uint32_t)_mm256_movemask_epi8(lanes) << 1 | 0x11111111,
					  4 * left);
		__m128i low = _mm256_castsi256_si128(lanes),
			high = _mm256_extracti128_si256(lanes, 1);
		out = put_kept(out, low, (uint8_t)kept);
		out = put_kept(out, _mm_srli_si128(low, 8), (uint8_t)(kept >> 8));
		out = put_kept(out, high, (uint8_t)(kept >> 16));
		out = put_kept(out, _mm_srli_si128(high, 8), (uint8_t)(kept >> 24));
	}
	return out;
}

FOR_AVX512 static uint32_t *decode_avx512(const uint8_t *pos, const uint8_t *end, uint32_t max_id,
					  uint32_t *out)
{
	const __m512i one = _mm512_set1_epi32(1), high_bits = _mm512_set1_epi8(-128);
	const __m512i in_lane = _mm512_set1_epi32(0x03020100);
	const __m512i lane_of_byte = _mm512_mullo_epi32(
		_mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0),
		_mm512_set1_epi8(1));
	const __m512i places = _mm512_add_epi8(_mm512_slli_epi32(lane_of_byte, 2), in_lane);
	while (pos < end) {
		__m512i bytes = _mm512_loadu_si512(pos);
		uint64_t ends =
			_bzhi_u64(~_mm512_movepi8_mask(bytes), (unsigned)MIN(end - pos, 64));
		ends = _pdep_u64(0xffff, ends); // The first 16.
		if (!ends)
			return NULL;
		unsigned count = (unsigned)__builtin_popcountll(ends);
		__m512i starts = _mm512_maskz_compress_epi8(ends << 1 | 1, places);
		__m512i sources =
			_mm512_add_epi8(_mm512_permutexvar_epi8(lane_of_byte, starts), in_lane);
		__m512i lanes = _mm512_permutexvar_epi8(sources, bytes);

		__m512i last = _mm512_andnot_si512(lanes, high_bits);
		__m512i own = _mm512_andnot_si512(
			high_bits, _mm512_xor_si512(last, _mm512_sub_epi32(last, one)));
		__m512i words = _mm512_maddubs_epi16(_mm512_set1_epi16(JOIN_BYTES),
						     _mm512_and_si512(lanes, own));
		__m512i indexes = _mm512_sub_epi32(
			_mm512_madd_epi16(words, _mm512_set1_epi32(JOIN_WORDS)), one);
		unsigned is_good =
			_mm512_mask_cmplt_epu32_mask(_mm512_test_epi32_mask(last, last), indexes,
						     _mm512_set1_epi32((int)max_id));
		if (_bzhi_u32(~is_good, count))
			return NULL;
		_mm512_storeu_si512(out, indexes);
		out += count;
		pos += 64 - __builtin_clzll(ends);
	}
	return out;
}
#endif

uint32_t *packed_ids_decode(UNUSED enum cpu_level level, struct span packed, uint32_t max_id,
			    uint32_t *out)
{
	const uint8_t *pos = (const uint8_t *)packed.data;
#ifdef __x86_64__
	if (level == CPU_AVX512)
		return decode_avx512(pos, pos + packed.len, max_id, out);
	if (level == CPU_AVX2)
		return decode_avx2(pos, pos + packed.len, max_id, out);
#endif
	return decode_portable(pos, pos + packed.len, max_id, out);
}

char *packed_ids_encode(UNUSED enum cpu_level level, const uint32_t *indexes, size_t count,
			char *out)
{
#ifdef __x86_64__
	if (level >= CPU_AVX2)
		return encode_avx2(indexes, count, out);
#endif
	return encode_portable(indexes, count, out);
}
