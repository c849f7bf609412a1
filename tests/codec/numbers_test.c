// Units, and numbers and times as Go prints them.
#include "unit.h"

#include <stdio.h>
#include <time.h>

#include "base/hash.h"
#include "codec/number.h"
#include "model/units.h"

#define assert_adds(function, expected, ...)                                                       \
	do {                                                                                       \
		CLEANUP(buffer_deinit) struct buffer text_ = {0};                                  \
		function(&text_, __VA_ARGS__);                                                     \
		assert_string_equal(buffer_string(&text_), expected);                              \
	} while (0)

TEST(values_are_scaled_and_rounded)
{
	const struct {
		int64_t value;
		const char *from, *to, *expected;
	} cases[] = {
		{1023, "bytes", "auto", "1023B"},
		{1024, "bytes", "auto", "1kB"},
		{-1536, "Bytes", "auto", "-1.50kB"},
		{1048575, "bytes", "auto", "1024kB"},
		{INT64_MAX, "bytes", "auto", "8192PB"},
		{1, "MB", "kilobytes", "1024kB"},
		{120, "seconds", "auto", "120s"},
		{5400, "s", "auto", "1.50hrs"},
		{1125, "ms", "s", "1.12s"}, // Exactly halfway, so it goes to the even digit.
		{-4, "ms", "s", "0"},
		{5, "ms", "s", "0.01s"},
		{2000, "ms", "bytes", "2s"},
		{7, "count", "auto", "7"},
		{7, "count", "widgets", "7widgets"},
		{0, "bytes", "auto", "0"},
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_adds(scale_add_label, cases[i].expected,
			    scale_between(span_of(cases[i].from), span_of(cases[i].to)),
			    cases[i].value);
}

TEST(only_units_of_one_thing_convert)
{
	assert_true(units_are_convertible(SPAN("ms"), SPAN("Nanoseconds")));
	assert_true(units_are_convertible(SPAN("widgets"), SPAN("widgets")));
	assert_false(units_are_convertible(SPAN("ms"), SPAN("MB")));
	assert_false(units_are_convertible(SPAN("count"), SPAN("widgets")));
}

TEST(percentages_have_three_forms_and_no_sign)
{
	assert_string_equal(number_percentage(9996, 10000).text, "100%");
	assert_string_equal(number_percentage(9994, 10000).text, "99.94%");
	assert_string_equal(number_percentage(-3, 2).text, "150.00%");
	assert_string_equal(number_percentage(1, 200).text, "0.5%");
	assert_string_equal(number_percentage(31, 100000).text, "0.031%");
	assert_string_equal(number_percentage(1, 7000000).text, "1.4e-05%");
	assert_string_equal(number_percentage(1, 0).text, "0%");
	assert_string_equal(number_percentage(INT64_MIN, 1).text, "922337203685477580800.00%");
}

TEST(digits_are_those_of_printf_also_next_to_a_tie)
{
	char expected[64];
	for (uint64_t i = 1; i < 200000; i++) {
		int64_t total = i % 2 ? 20000 : 1 + (int64_t)(hash_mix(1, i) >> (40 + i % 23));
		int64_t value = 1 + (int64_t)(hash_mix(2, i) >> (41 + i % 22));
		double ratio = (double)value / (double)total, share = ratio * 100;
		snprintf(expected, sizeof(expected), share >= 1 ? "%.2f%%" : "%.2g%%", share);
		if (share < 99.95 || share > 100.05)
			assert_string_equal(number_percentage(value, total).text, expected);
		snprintf(expected, sizeof(expected), "%.2f", -share);
		if (!span_ends_with(span_of(expected), ".00"))
			assert_adds(number_add_rounded, expected, -share);
	}
}

TEST(real_numbers_take_the_fewest_digits)
{
	assert_adds(number_add_shortest, "0", 0);
	assert_adds(number_add_shortest, "0.005", 0.005);
	assert_adds(number_add_shortest, "0.30000000000000004", 0.1 + 0.2);
	assert_adds(number_add_shortest, "1e-05", 0.00001);
	assert_adds(number_add_shortest, "100000", 1e5);
	assert_adds(number_add_shortest, "1e+06", 1e6);
}

TEST(what_does_not_fit_truncates_to_the_least_number)
{
	assert_int_equal(number_truncate(-1.9), -1);
	assert_int_equal(number_truncate(0x1p63), INT64_MIN);
	assert_int_equal(number_truncate(__builtin_nan("")), INT64_MIN);
}

TEST(durations_read_as_in_go)
{
	assert_adds(number_add_duration, "0s", 0);
	assert_adds(number_add_duration, "999ns", 999);
	assert_adds(number_add_duration, "1.001µs", 1001);
	assert_adds(number_add_duration, "-1.5ms", -1500000);
	assert_adds(number_add_duration, "1m0s", 60000000000);
	assert_adds(number_add_duration, "1h0m0.000000001s", 3600000000001);
	assert_adds(number_add_duration, "-2562047h47m16.854775808s", INT64_MIN);
}

TEST(times_are_local)
{
	setenv("TZ", "CET-1", 1);
	tzset();
	assert_adds(number_add_time, "1970-01-01 01:00:01 CET", 1999999999);
	assert_adds(number_add_exact_time, "1970-01-01 00:59:59.75 +0100 CET", -250000000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_are_scaled_and_rounded),
		cmocka_unit_test(only_units_of_one_thing_convert),
		cmocka_unit_test(percentages_have_three_forms_and_no_sign),
		cmocka_unit_test(digits_are_those_of_printf_also_next_to_a_tie),
		cmocka_unit_test(real_numbers_take_the_fewest_digits),
		cmocka_unit_test(what_does_not_fit_truncates_to_the_least_number),
		cmocka_unit_test(durations_read_as_in_go),
		cmocka_unit_test(times_are_local),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
