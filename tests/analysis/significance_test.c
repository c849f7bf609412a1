#include "analysis/diff/significance.h"

#include "unit.h"

TEST(small_counts_are_exact)
{
	// Of the 1024 outcomes of ten tosses, 2 * (1 + 10 + 45) are at least as uneven as 8 to 2.
	assert_float_equal(significance_p_value(8, 2, 0.5), 112.0 / 1024, 1e-6);
	assert_float_equal(significance_p_value(2, 8, 0.5), 112.0 / 1024, 1e-6);
	assert_float_equal(significance_p_value(0, 3, 0.25), 2.0 / 64, 1e-6);
	assert_float_equal(significance_p_value(7, 7, 0.5), 1, 0);
	assert_float_equal(significance_p_value(0, 0, 0.5), 1, 0);
}

TEST(large_counts_follow_the_normal_curve)
{
	// Each is 1.96 standard deviations from even, on either side of the switch of method.
	assert_float_equal(significance_p_value(500980, 499020, 0.5), 0.05, 1e-3);
	assert_float_equal(significance_p_value(50009800, 49990200, 0.5), 0.05, 1e-3);
}

TEST(t_has_its_known_critical_values)
{
	assert_float_equal(significance_of_t(12.706, 1), 0.05, 1e-4);
	assert_float_equal(significance_of_t(-4.303, 2), 0.05, 1e-4);
	assert_float_equal(significance_of_t(4.032, 5), 0.01, 1e-4);
	assert_float_equal(significance_of_t(5.041, 8), 0.001, 1e-5);
	assert_float_equal(significance_of_t(1.962, 1000), 0.05, 1e-3);
}

TEST(holm_stops_at_the_first_that_fails)
{
	double mixed[] = {0.04, 0.001, 0.03, 0.016}, weak[] = {0.03, 0.04};
	assert_float_equal(significance_threshold(mixed, ARRAY_LEN(mixed), 0.05), 0.016, 0);
	assert_true(significance_threshold(weak, ARRAY_LEN(weak), 0.05) < 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(small_counts_are_exact),
		cmocka_unit_test(large_counts_follow_the_normal_curve),
		cmocka_unit_test(t_has_its_known_critical_values),
		cmocka_unit_test(holm_stops_at_the_first_that_fails),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
