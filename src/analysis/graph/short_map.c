#include "analysis/graph/short_map.h"

// A word has two flags on top. From its low end on it has up to three codes, and then their count.
// A long one has the place of its codes in `codes` instead, and their count in the upper half.
enum { WORD_CODES = 3, CODE_BITS = 16, COUNT_SHIFT = WORD_CODES * CODE_BITS };
enum { MAX_LONG_COUNT = (1 << 30) - 1, IS_LONG_SHIFT = 62, ENDS_WITH_GAP_SHIFT = 63 };

// Codes are copied in whole words or blocks: a loop over their true number would be mispredicted.
enum { BLOCK_CODES = 8 };

bool short_map_suits(const struct profile *profile)
{
	enum { WORTHWHILE_USES = 4 };
	return profile->frames.len >= WORTHWHILE_USES * profile->locations.len &&
	       profile->lines.len <= MAX_LONG_COUNT;
}

// Fills `codes`, and gives each word where its codes end and whether a gap follows. Which steps are
// left out cannot be predicted, so there is no branch on it.
static void list_codes(struct short_map *map, const path_vec *steps, const uint16_t *code_of)
{
	uint64_t count = 0, locations = 0, gap = 0;
	vec_for_each (step, steps) {
		locations += !step_is_inlined(*step);
		map->codes[count] = (uint16_t)(code_of[*step] | (gap & step_is_inlined(*step)));
		gap = code_of[*step] == SHORT_LEFT_OUT;
		count += !gap;
		map->words[locations - 1] = gap << ENDS_WITH_GAP_SHIFT | count;
	}
	memset(map->codes + count, 0, BLOCK_CODES * sizeof(*map->codes));
}

void short_map_init(struct short_map *map, const struct step_map *steps, const uint16_t *code_of)
{
	size_t locations = steps->ends.len - 1;
	map->words = memory_array(locations, sizeof(*map->words));
	map->codes = memory_array(steps->steps.len + BLOCK_CODES, sizeof(*map->codes));
	list_codes(map, &steps->steps, code_of);
	for (uint64_t i = 0, first = 0; i < locations; i++) {
		uint64_t end = (uint32_t)map->words[i], count = end - first;
		const uint16_t *codes = map->codes + first;
		uint64_t word = codes[0] | (uint64_t)codes[1] << CODE_BITS |
				(uint64_t)codes[2] << 2 * CODE_BITS | count << COUNT_SHIFT;
		if (count > WORD_CODES)
			word = first | count << 32 | UINT64_C(1) << IS_LONG_SHIFT;
		map->words[i] += word - end;
		first = end;
	}
}

void short_map_deinit(struct short_map *map)
{
	free(map->words);
	free(map->codes);
	*map = (struct short_map){0};
}

static inline void store_word(uint16_t *out, uint64_t word)
{
	if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
		memcpy(out, &word, sizeof(word));
	else
		for (size_t i = 0; i < WORD_CODES; i++)
			out[i] = (uint16_t)(word >> i * CODE_BITS);
}

// Returns the new end of the path, and leaves room for so many more words.
static uint16_t *add_long(const struct short_map *map, uint64_t word, uint16_t gap, code_vec *path,
			  size_t words_left)
{
	size_t first = (uint32_t)word, count = word >> 32 & MAX_LONG_COUNT;
	vec_reserve(path, count + BLOCK_CODES + words_left * WORD_CODES);
	uint16_t *out = path->items + path->len;
	for (size_t done = 0; done < count; done += BLOCK_CODES)
		memcpy(out + done, map->codes + first + done, BLOCK_CODES * sizeof(*out));
	*out = map->codes[first] | gap;
	return out + count;
}

bool short_map_path(const struct short_map *map, const struct profile *profile, size_t sample,
		    size_t next_sample, code_vec *path)
{
	const struct sample *samples = profile->samples.items;
	size_t depth = samples[sample].depth;
	path->len = 0;
	if (depth == 0)
		return false;
	size_t next_frame =
		next_sample < profile->samples.len ? samples[next_sample].first_frame : 0;
	const uint32_t *stack = profile_stack(profile, &samples[sample]);
	const uint32_t *later =
		profile->frames.items + MIN(next_frame, profile->frames.len - depth);
	vec_reserve(path, depth * WORD_CODES + 1);
	const uint64_t *words = map->words;
	uint16_t *out = path->items;
	uint64_t gap = 0;
	while (depth--) {
		uint64_t word = words[stack[depth]];
		prefetch(&words[later[depth]]);
		if (UNLIKELY(word >> IS_LONG_SHIFT & 1)) {
			path->len = (size_t)(out - path->items);
			out = add_long(map, word, (uint16_t)gap, path, depth);
		} else {
			store_word(out, word | gap);
			out += (uint8_t)(word >> COUNT_SHIFT);
		}
		gap = word >> ENDS_WITH_GAP_SHIFT;
	}
	path->len = (size_t)(out - path->items);
	return !gap;
}
