#include "base/span.h"

#include <errno.h>
#include <math.h>

#include "base/cpu.h"
#include "base/memory.h"

size_t span_find_last_char(struct span text, char c)
{
	const char *found = text.len ? memrchr(text.data, c, text.len) : NULL;
	return found ? (size_t)(found - text.data) : NOT_FOUND;
}

// On a name or a line, memmem() takes longer to prepare than to search.
static size_t find_in_short(struct span text, size_t from, struct span needle)
{
	const char *end = text.data + text.len - needle.len + 1;
	for (const char *at = text.data + from;
	     (at = memchr(at, needle.data[0], (size_t)(end - at))); at++)
		if (at[needle.len - 1] == needle.data[needle.len - 1] &&
		    memcmp(at, needle.data, needle.len) == 0)
			return (size_t)(at - text.data);
	return NOT_FOUND;
}

#ifdef __x86_64__
#include <immintrin.h>

FOR_AVX2 static inline __m256i match_32(const char *text, char wanted)
{
	return _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)text), _mm256_set1_epi8(wanted));
}

// The same, for 32 places at once. With a short needle it is several times as fast as memmem().
FOR_AVX2 static size_t find_avx2(struct span text, struct span needle)
{
	size_t at = 0, last = needle.len - 1;
	const char first_byte = needle.data[0], last_byte = needle.data[last];
	for (; at + last + 32 <= text.len; at += 32) {
		uint32_t places = (uint32_t)_mm256_movemask_epi8(
			_mm256_and_si256(match_32(text.data + at, first_byte),
					 match_32(text.data + at + last, last_byte)));
		for (; UNLIKELY(places); places = _blsr_u32(places))
			if (memcmp(text.data + at + _tzcnt_u32(places), needle.data, last) == 0)
				return at + _tzcnt_u32(places);
	}
	return find_in_short(text, at, needle);
}
#endif

size_t span_find(struct span text, struct span needle)
{
	enum { SHORT_TEXT = 256, SHORT_NEEDLE = 32 };
	if (needle.len == 0)
		return 0;
	if (needle.len > text.len)
		return NOT_FOUND;
	if (text.len <= SHORT_TEXT)
		return find_in_short(text, 0, needle);
#ifdef __x86_64__
	if (needle.len > 1 && needle.len <= SHORT_NEEDLE && cpu_level() >= CPU_AVX2)
		return find_avx2(text, needle);
#endif
	const char *found = memmem(text.data, text.len, needle.data, needle.len);
	return found ? (size_t)(found - text.data) : NOT_FOUND;
}

bool span_next_word(struct span *rest, struct span *word_out)
{
	struct span text = span_trim_left(*rest);
	size_t len = 0;
	while (len < text.len && !char_is_space(text.data[len]))
		len++;
	*word_out = span_head(text, len);
	*rest = span_skip(text, len);
	return len > 0;
}

bool span_cut(struct span text, const char *separator, struct span *before_out,
	      struct span *after_out)
{
	size_t at = span_find(text, span_of(separator));
	*before_out = span_head(text, at);
	*after_out = span_skip(text, before_out->len + strlen(separator));
	return at != NOT_FOUND;
}

struct span span_common_start(struct span a, struct span b)
{
	size_t len = 0;
	while (len < MIN(a.len, b.len) && a.data[len] == b.data[len])
		len++;
	return span_head(a, len);
}

struct span span_trim_left(struct span text)
{
	size_t len = 0;
	while (len < text.len && char_is_space(text.data[len]))
		len++;
	return span_skip(text, len);
}

struct span span_trim_right(struct span text)
{
	while (text.len && char_is_space(text.data[text.len - 1]))
		text.len--;
	return text;
}

struct span span_trim(struct span text)
{
	return span_trim_right(span_trim_left(text));
}

static unsigned digit_value(char c)
{
	if (char_is_digit(c))
		return (unsigned)(c - '0');
	return char_is_letter(c) ? (unsigned)((c | 0x20) - 'a' + 10) : UINT8_MAX;
}

bool span_take_u64(struct span *rest, unsigned base, uint64_t *value_out)
{
	uint64_t value = 0;
	size_t len = 0;
	for (; len < rest->len; len++) {
		unsigned digit = digit_value(rest->data[len]);
		if (digit >= base)
			break;
		if (__builtin_mul_overflow(value, base, &value) ||
		    __builtin_add_overflow(value, digit, &value))
			return false;
	}
	if (len == 0)
		return false;
	*rest = span_skip(*rest, len);
	*value_out = value;
	return true;
}

bool span_to_u64(struct span text, unsigned base, uint64_t *value_out)
{
	return span_take_u64(&text, base, value_out) && text.len == 0;
}

bool span_to_i64(struct span text, int64_t *value_out)
{
	bool is_negative = span_strip_prefix(&text, "-");
	if (!is_negative)
		span_strip_prefix(&text, "+");
	uint64_t size;
	if (!span_to_u64(text, 10, &size) || size > (uint64_t)INT64_MAX + is_negative)
		return false;
	*value_out = (int64_t)(is_negative ? -size : size);
	return true;
}

bool span_to_double(struct span text, double *value_out)
{
	if (text.len == 0 || char_is_space(text.data[0]))
		return false;
	AUTO_FREE char *copy = span_to_string(text);
	char *end;
	errno = 0;
	*value_out = strtod(copy, &end);
	return end == copy + text.len && !(errno == ERANGE && isinf(*value_out));
}

char *span_to_string(struct span text)
{
	char *copy = memory_array(text.len + 1, 1);
	if (text.len)
		memcpy(copy, text.data, text.len);
	copy[text.len] = '\0';
	return copy;
}
