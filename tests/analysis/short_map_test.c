// A stack is spelled out as a step map would, with the gaps marked.
#include "unit.h"

#include "analysis/graph/short_map.h"

enum { NODES = 90, LOCATIONS = 300, MOST_STEPS = 200, SAMPLES = 2000, MOST_DEPTH = 70 };

static void make_steps(struct step_map *steps, unsigned *seed)
{
	step_map_end_location(steps);
	for (size_t i = 0; i < LOCATIONS; i++) {
		size_t count = 1 + (size_t)rand_r(seed) % (i % 20 ? 6 : MOST_STEPS);
		for (size_t k = 0; k < count; k++)
			vec_push(&steps->steps, step_to((uint32_t)rand_r(seed) % NODES, k > 0));
		step_map_end_location(steps);
	}
}

static struct profile *make_profile(unsigned *seed)
{
	struct profile *profile = profile_create();
	profile_add_sample_type(profile, "samples", "count");
	for (size_t i = 0; i < SAMPLES; i++) {
		uint32_t stack[MOST_DEPTH];
		size_t depth =
			i < 40 || rand_r(seed) % 4 == 0 ? 0 : (size_t)rand_r(seed) % MOST_DEPTH;
		for (size_t k = 0; k < depth; k++)
			stack[k] = (uint32_t)rand_r(seed) % LOCATIONS;
		profile_add_sample(profile, stack, depth, 0, &(int64_t){1});
	}
	return profile;
}

static void check_paths(unsigned seed, int left_out_percent)
{
	CLEANUP(step_map_deinit) struct step_map steps = {0};
	make_steps(&steps, &seed);
	CLEANUP(profile_destroyp) struct profile *profile = make_profile(&seed);
	uint16_t code_of[2 * NODES];
	for (size_t i = 0; i < ARRAY_LEN(code_of); i++) {
		uint16_t extreme = rand_r(&seed) % 2 ? SHORT_LEFT_OUT - 1 : 0;
		code_of[i] = i % 3 ? (uint16_t)(rand_r(&seed) % SHORT_LEFT_OUT) : extreme;
		if (rand_r(&seed) % 100 < left_out_percent)
			code_of[i] = SHORT_LEFT_OUT;
	}
	CLEANUP(short_map_deinit) struct short_map map;
	short_map_init(&map, &steps, code_of);

	CLEANUP(vec_deinit) path_vec plain = {0};
	for (size_t index = 0; index < SAMPLES; index++) {
		const struct sample *sample = &profile->samples.items[index];
		step_map_expand(&steps, profile_stack(profile, sample), sample->depth, &plain);
		CLEANUP(vec_deinit) code_vec expected = {0};
		bool is_after_gap = false;
		vec_for_each (step, &plain) {
			if (code_of[*step] != SHORT_LEFT_OUT)
				vec_push(&expected,
					 code_of[*step] | (is_after_gap ? SHORT_AFTER_GAP : 0));
			is_after_gap = code_of[*step] == SHORT_LEFT_OUT;
		}
		CLEANUP(vec_deinit) code_vec path = {0};
		bool has_leaf = short_map_path(&map, profile, index, index + 1, &path);
		assert_int_equal(has_leaf, plain.len && !is_after_gap);
		assert_int_equal(path.len, expected.len);
		assert_memory_equal(path.items, expected.items, path.len * sizeof(uint16_t));
	}
}

TEST(paths_have_the_codes_and_gaps_of_their_locations)
{
	for (int percent = 0; percent <= 100; percent += 25)
		check_paths((unsigned)percent + 1, percent);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(paths_have_the_codes_and_gaps_of_their_locations),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
