// Each processor's way to spell out a stack gives the codes of its locations, root first.
#include "unit.h"

#include "analysis/graph/short_map.h"

enum { LOCATIONS = 300, MOST_CODES = 9, SAMPLES = 2000, MOST_DEPTH = 70 };

TEST(every_level_gives_the_same_paths)
{
	unsigned seed = 1;
	uint32_t codes[LOCATIONS][MOST_CODES];
	size_t counts[LOCATIONS];
	CLEANUP(short_map_deinit) struct short_map map = {0};
	for (size_t i = 0; i < LOCATIONS; i++) {
		counts[i] = 1 + (size_t)rand_r(&seed) % (i % 20 ? 4 : MOST_CODES);
		for (size_t k = 0; k < counts[i]; k++) {
			uint32_t extreme = rand_r(&seed) % 2 ? SHORT_MAP_MAX_CODE : 0;
			codes[i][k] =
				i % 3 ? (uint32_t)rand_r(&seed) % SHORT_MAP_MAX_CODE : extreme;
		}
		short_map_add(&map, codes[i], counts[i]);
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

	for (enum cpu_level level = CPU_PORTABLE; level <= cpu_level(); level++) {
		CLEANUP(short_paths_deinit)
		struct short_paths paths = {&map, profile, 0, SAMPLES, level};
		vec_for_each (sample, &profile->samples) {
			index_vec path = short_paths_take(&paths);
			size_t at = 0;
			for (size_t depth = sample->depth; depth--;) {
				uint32_t location = profile_stack(profile, sample)[depth];
				assert_memory_equal(path.items + at, codes[location],
						    counts[location] * sizeof(uint32_t));
				at += counts[location];
			}
			assert_int_equal(path.len, at);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_level_gives_the_same_paths),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
