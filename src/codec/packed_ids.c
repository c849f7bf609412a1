// Whether an id takes one byte or three cannot be predicted. So the vector code finds all their
// ends at once, gives each id a lane of four bytes, and drops from it what belongs to the next.
#include "codec/packed_ids.h"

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

#ifdef __x86_64__
#include <immintrin.h>

// What to multiply by, to join two groups of 7 bits and then two of 14.
enum { JOIN_BYTES = (int16_t)0x8001, JOIN_WORDS = 0x40000001 };

FOR_AVX2 static inline int take_lane(const uint8_t *pos, uint64_t *starts)
{
	int lane;
	memcpy(&lane, pos + _tzcnt_u64(*starts), sizeof(lane));
	*starts = _blsr_u64(*starts);
	return lane;
}

FOR_AVX2 static uint32_t *decode_avx2(const uint8_t *pos, const uint8_t *end, uint32_t max_id,
				      uint32_t *out)
{
	const __m256i one = _mm256_set1_epi32(1), high_bits = _mm256_set1_epi8(-128);
	while (pos < end) {
		uint32_t ends =
			~(uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const void *)pos));
		ends = _bzhi_u32(ends, (unsigned)MIN(end - pos, 32));
		if (!ends)
			return NULL;
		unsigned count = MIN((unsigned)__builtin_popcount(ends), 8);
		uint64_t starts = (uint64_t)ends << 1 | 1;
		int a = take_lane(pos, &starts), b = take_lane(pos, &starts);
		int c = take_lane(pos, &starts), d = take_lane(pos, &starts);
		int e = take_lane(pos, &starts), f = take_lane(pos, &starts);
		int g = take_lane(pos, &starts), h = take_lane(pos, &starts);
		__m256i lanes = _mm256_setr_epi32(a, b, c, d, e, f, g, h);

		__m256i last = _mm256_andnot_si256(lanes, high_bits);
		__m256i own = _mm256_andnot_si256(
			high_bits, _mm256_xor_si256(last, _mm256_sub_epi32(last, one)));
		__m256i words = _mm256_maddubs_epi16(_mm256_set1_epi16(JOIN_BYTES),
						     _mm256_and_si256(lanes, own));
		__m256i ids = _mm256_madd_epi16(words, _mm256_set1_epi32(JOIN_WORDS));
		ids = _mm256_sign_epi32(ids, _mm256_srli_epi32(last, 1)); // 0 if it is too long.
		__m256i is_bad = _mm256_or_si256(
			_mm256_cmpgt_epi32(one, ids),
			_mm256_cmpgt_epi32(ids, _mm256_set1_epi32((int)MIN(max_id, INT32_MAX))));
		if (_bzhi_u32((uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(is_bad)), count))
			return NULL;
		_mm256_storeu_si256((void *)out, _mm256_sub_epi32(ids, one));
		out += count;
		pos += starts ? _tzcnt_u64(starts) : 32U - (unsigned)__builtin_clz(ends);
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
