// A stack is spelled out as the codes of its locations, root first, with the gaps marked.
#include "unit.h"

#include "analysis/graph/short_map.h"

enum { LOCATIONS = 300, MOST_CODES = 200, SAMPLES = 2000, MOST_DEPTH = 70 };

TEST(paths_have_the_codes_and_gaps_of_their_locations)
{
	unsigned seed = 1;
	uint16_t codes[LOCATIONS][MOST_CODES];
	size_t counts[LOCATIONS];
	bool starts_with_gap[LOCATIONS];
	CLEANUP(short_map_deinit) struct short_map map = {0};
	for (size_t i = 0; i < LOCATIONS; i++) {
		counts[i] = (size_t)rand_r(&seed) % (i % 20 ? 5 : MOST_CODES);
		starts_with_gap[i] = counts[i] == 0 || rand_r(&seed) % 2;
		for (size_t k = 0; k < counts[i]; k++) {
			uint16_t extreme = rand_r(&seed) % 2 ? UINT16_MAX : 0;
			codes[i][k] = i % 3 ? (uint16_t)rand_r(&seed) : extreme;
		}
		short_map_add(&map, codes[i], counts[i], starts_with_gap[i]);
	}

	CLEANUP(profile_destroyp) struct profile *profile = profile_create();
	profile_add_sample_type(profile, "samples", "count");
	for (size_t i = 0; i < SAMPLES; i++) {
		uint32_t stack[MOST_DEPTH];
		size_t depth =
			i < 40 || rand_r(&seed) % 4 == 0 ? 0 : (size_t)rand_r(&seed) % MOST_DEPTH;
		for (size_t k = 0; k < depth; k++)
			stack[k] = (uint32_t)rand_r(&seed) % LOCATIONS;
		profile_add_sample(profile, stack, depth, 0, &(int64_t){1});
	}

	for (size_t i = 0; i < SAMPLES; i++) {
		const struct sample *sample = &profile->samples.items[i];
		CLEANUP(vec_deinit) code_vec expected = {0};
		for (size_t depth = sample->depth; depth--;) {
			uint32_t location = profile_stack(profile, sample)[depth];
			if (starts_with_gap[location] && expected.len)
				vec_last(&expected) |= SHORT_GAP_FOLLOWS;
			vec_append(&expected, codes[location], counts[location]);
		}
		CLEANUP(vec_deinit) code_vec room = {0};
		code_vec path = short_map_path(&map, profile, i, &room);
		assert_int_equal(path.len, expected.len);
		assert_memory_equal(path.items, expected.items, path.len * sizeof(uint16_t));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(paths_have_the_codes_and_gaps_of_their_locations),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
