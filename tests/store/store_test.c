#include "collect/delta.h"
#include "collect/scraper.h"
#include "model/builder.h"
#include "store/batch.h"
#include "store/store.h"
#include "unit.h"

#define NOON (INT64_C(1767268800) * NANOS_PER_SECOND)
#define DAY (86400 * NANOS_PER_SECOND)

static int64_t time_of(const char *text)
{
	int64_t time = 0;
	assert_succeeds(times_parse(span_of(text), NOON, &time));
	return time;
}

TEST(times_come_in_three_forms)
{
	assert_int_equal(time_of("2026-01-01T12:00:00Z"), NOON);
	assert_int_equal(time_of("2026-01-01t06:30:00.25-05:30"), NOON + 250000000);
	assert_int_equal(time_of("1767268800.000000001"), NOON + 1);
	assert_int_equal(time_of("2026-01-01 12:00:00z"), NOON);
	assert_int_equal(time_of("now"), NOON);
	assert_int_equal(time_of("now-1d12h"), NOON - 3 * DAY / 2);
	assert_int_equal(time_of("now+1.5ms"), NOON + 1500000);

	const char *wrong[] = {"",
			       "now-",
			       "now-5",
			       "now5m",
			       "1.",
			       "2026-02-30T00:00:00Z",
			       "2026-01-01T24:00:00Z",
			       "2026-01-01T12:00:00",
			       "2026-01-01",
			       "now-99999999999999999w"};
	int64_t time;
	for (size_t i = 0; i < ARRAY_LEN(wrong); i++)
		assert_fails_with(times_parse(span_of(wrong[i]), NOON, &time), "is not a time");
	assert_fails_with(times_parse(SPAN("9999-01-01T00:00:00Z"), NOON, &time), "years");
}

TEST(printed_times_read_back)
{
	for (uint64_t i = 0; i < 2000; i++) {
		int64_t time = (int64_t)hash_mix(0, i) >> i % 64;
		CLEANUP(buffer_deinit) struct buffer text = {0};
		times_print(&text, time);
		assert_int_equal(time_of(buffer_string(&text)), time);
	}
	assert_int_equal(times_day(-1), -1);
	assert_int_equal(times_day(DAY), 1);
}

TEST(selectors_print_in_one_form)
{
	CLEANUP(selector_deinit) struct selector selector = {0};
	assert_succeeds(
		selector_parse(SPAN("store:cycles:u { a = b, \"c d\"!~\"\\d\\n\", } @ now-1h .. "),
			       NOON, &selector));
	CLEANUP(buffer_deinit) struct buffer text = {0};
	selector_print(&selector, &text);
	assert_span(buffer_span(&text),
		    "cycles:u{a=\"b\",\"c d\"!~\"\\\\d\\x0a\"}@2026-01-01T11:00:00Z..");
}

TEST(labels_of_any_bytes_read_back)
{
	for (uint64_t seed = 0; seed < 2000; seed++) {
		uint64_t bytes[] = {hash_mix(1, seed), hash_mix(2, seed)};
		struct span key = {(char *)bytes, seed % 5},
			    value = {(char *)bytes + 4, 1 + seed % 12};
		CLEANUP(buffer_deinit) struct buffer text = {0};
		store_labels_print(&(store_labels){&(struct store_label){key, value}, 1}, &text);

		CLEANUP(arena_deinit) struct arena texts = {0};
		CLEANUP(vec_deinit) store_labels labels = {0};
		assert_succeeds(store_labels_parse(buffer_span(&text), &texts, &labels));
		assert_true(span_equal(store_labels_get(&labels, key), value));
	}
}

static struct profile *profile_of(const char *type, const int64_t *values, size_t count)
{
	struct profile *profile = profile_create();
	profile_add_sample_type(profile, type, "bytes");
	CLEANUP(builder_deinit) struct builder builder = {profile};
	for (size_t i = 0; i < count; i++) {
		uint32_t frame = builder_named_frame(&builder, SPAN("f"), SPAN(""), (int64_t)i / 2);
		profile_add_sample(profile, &frame, 1, 0, &values[i]);
	}
	return profile;
}

// Neighbouring samples share a stack, as they may in a server's answer.
TEST(deltas_add_up_to_what_was_counted)
{
	CLEANUP(baseline_deinit) struct baseline baseline = {0};
	int64_t counters[10] = {1000}, counted = 0, stored = 0;
	for (uint64_t turn = 0; turn < 300; turn++) {
		if (turn % 40 == 39)
			memset(counters, 0, sizeof(counters));
		for (size_t i = 0; turn && i < ARRAY_LEN(counters); i++) {
			int64_t growth = (int64_t)(hash_mix(turn, i) % 5);
			counters[i] += growth;
			counted += growth;
		}
		CLEANUP(profile_destroyp)
		struct profile *profile = profile_of("alloc_space", counters, ARRAY_LEN(counters));
		CLEANUP(diag_deinit) struct diag diag = {0};
		assert_succeeds(delta_apply(&baseline, profile, &diag));
		vec_for_each (value, &profile->values)
			stored += *value;
		assert_int_equal(stored, counted);
	}
}

TEST(a_url_has_its_own_seconds_to_answer)
{
	target_vec targets = {0};
	assert_succeeds(targets_add(&targets, "http://shop:1/debug/pprof/mutex?seconds=45",
				    &(store_labels){0}));
	struct scraper_context context = {.interval = 10 * NANOS_PER_SECOND};
	struct scraper *scraper = scraper_create(&context, targets.items, 0);
	assert_int_equal(scraper->settings.source.timeout_seconds, 55);
	assert_int_equal(scraper->interval, 45 * NANOS_PER_SECOND);
	scraper_destroy(scraper);
	target_vec_deinit(&targets);
}

static void add_at(struct store_batch *batch, int64_t time, int64_t value)
{
	CLEANUP(profile_destroyp) struct profile *profile = profile_of("samples", &value, 1);
	profile->time_nanos = time;
	struct hash128 id;
	assert_succeeds(batch_identify(profile, &(store_labels){0}, &id));
	batch_add(batch, profile, &(store_labels){0}, &id);
}

TEST(a_batch_spans_fewer_days_than_one_insert_may)
{
	CLEANUP(batch_deinit) struct store_batch batch = {0};
	for (int64_t day = 0; !batch_is_full(&batch); day++) {
		add_at(&batch, day * DAY, 1);
		add_at(&batch, day * DAY + 1, 1);
	}
	assert_in_range(batch.stacks.list.len, 2, 100);
	assert_int_equal(batch.profiles.len, 2 * batch.stacks.list.len);
}

TEST(totals_fall_into_round_buckets)
{
	char folder[] = "/tmp/store_test.XXXXXX";
	assert_non_null(mkdtemp(folder));
	AUTO_FREE char *path = memory_printf("%s/store.db", folder);
	struct store *store;
	assert_succeeds(store_open(&(struct store_settings){path}, STORE_CREATE, &store));
	CLEANUP(batch_deinit) struct store_batch batch = {0};
	add_at(&batch, NOON + 7 * NANOS_PER_SECOND, 1);
	add_at(&batch, NOON + 10 * NANOS_PER_SECOND - 1, 2);
	add_at(&batch, NOON + 30 * NANOS_PER_SECOND, 4);
	size_t new_count;
	assert_succeeds(store_put(store, &batch, &new_count));

	CLEANUP(store_totals_deinit) struct store_totals totals = {0};
	struct selector selector = {SPAN("samples"), .range = ALL_TIME};
	assert_succeeds(store_read_totals(store, &(struct store_query){&selector}, 4, &totals));
	store_close(store);
	assert_int_equal(remove(path) + remove(folder), 0);
	assert_int_equal(totals.from, NOON);
	assert_int_equal(totals.step, 10 * NANOS_PER_SECOND);
	assert_string_equal(totals.unit, "bytes");
	const struct time_bucket expected[] = {{3, 2}, {0}, {0}, {4, 1}};
	assert_int_equal(totals.buckets.len, ARRAY_LEN(expected));
	assert_memory_equal(totals.buckets.items, expected, sizeof(expected));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(times_come_in_three_forms),
		cmocka_unit_test(printed_times_read_back),
		cmocka_unit_test(selectors_print_in_one_form),
		cmocka_unit_test(labels_of_any_bytes_read_back),
		cmocka_unit_test(deltas_add_up_to_what_was_counted),
		cmocka_unit_test(a_url_has_its_own_seconds_to_answer),
		cmocka_unit_test(a_batch_spans_fewer_days_than_one_insert_may),
		cmocka_unit_test(totals_fall_into_round_buckets),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
