// The bound on a profile's intervals.
#include "unit.h"

#include "analysis/time/lanes.h"
#include "model/interval_log.h"

enum { PERIOD = 1000, SAMPLES = 5, TICKS = 100000, LIMIT = 500 };

static struct profile *blank_samples(void)
{
	struct profile *profile = profile_create();
	profile_add_sample_type(profile, "wall", "nanoseconds");
	for (int i = 0; i < SAMPLES; i++)
		profile_add_sample(profile, NULL, 0, 0, (int64_t[]){0});
	profile->axis.until = (int64_t)TICKS * PERIOD;
	return profile;
}

static void add_tick(struct interval_log *log, int64_t tick, uint32_t sample)
{
	interval_log_add(log, (struct interval){tick * PERIOD, PERIOD, PERIOD, sample});
	*profile_values(log->profile, sample) += PERIOD;
}

TEST(staying_in_one_stack_takes_one_interval)
{
	CLEANUP(profile_destroyp) struct profile *profile = blank_samples();
	CLEANUP(interval_log_deinit) struct interval_log log;
	interval_log_init(&log, profile, PERIOD);
	for (int tick = 0; tick < TICKS; tick++)
		add_tick(&log, tick, 0);
	assert_int_equal(profile->intervals.len, 1);
}

TEST(coarser_times_keep_the_totals_and_a_long_stay)
{
	enum { STALL = 40000, STALL_TICKS = 20000 };
	CLEANUP(profile_destroyp) struct profile *profile = blank_samples();
	CLEANUP(interval_log_deinit) struct interval_log log;
	interval_log_init(&log, profile, PERIOD);
	log.limit = LIMIT;
	unsigned seed = 1;
	for (int tick = 0; tick < TICKS; tick++) {
		bool is_stalled = tick >= STALL && tick < STALL + STALL_TICKS;
		add_tick(&log, tick, is_stalled ? 0 : 1 + (uint32_t)rand_r(&seed) % (SAMPLES - 1));
		assert_true(profile->intervals.len <= LIMIT);
	}
	assert_in_range(profile->axis.resolution, 2 * PERIOD, 2048 * PERIOD);

	CLEANUP(track_table_deinit) struct track_table table;
	track_table_init(&table, profile);
	CLEANUP(vec_deinit) interval_vec sequence = {0};
	track_sequence(&table, 0, ALL_TIME, &sequence);
	int64_t end = 0, sums[SAMPLES] = {0};
	vec_for_each (interval, &sequence) {
		assert_int_equal(interval->start, end);
		end = interval_end(interval);
		sums[interval->sample] += interval->duration;
		if (interval->sample == 0)
			assert_int_equal(interval->start, STALL * PERIOD);
	}
	assert_memory_equal(sums, profile->values.items, sizeof(sums));

	CLEANUP(lanes_deinit) struct lanes lanes;
	lanes_init(&lanes, &table, &(struct lane_request){LANES_AUTO, ALL_TIME, 7});
	int64_t running = 0;
	for (size_t i = 0; i < lanes.bucket_count; i++)
		running += lanes.items.items[0].buckets[i].running;
	assert_int_equal(running, profile->axis.until);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(staying_in_one_stack_takes_one_interval),
		cmocka_unit_test(coarser_times_keep_the_totals_and_a_long_stay),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
