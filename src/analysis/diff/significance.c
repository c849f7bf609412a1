#include "analysis/diff/significance.h"

#include <math.h>
#include <stdlib.h>

// From here on the exact sum takes too long, and the normal curve equals it for all purposes.
#define MAX_EXACT_VARIANCE 1e6

static double log_factorial(double n)
{
	int sign;
	return lgamma_r(n + 1, &sign);
}

// The chance of at most k in n, where k is not above the mean, so that the terms only shrink.
static double lower_tail(uint64_t k, double n, double chance)
{
	double variance = n * chance * (1 - chance), at = (double)k;
	if (variance > MAX_EXACT_VARIANCE)
		return erfc((n * chance - at - 0.5) / sqrt(2 * variance)) / 2;

	double term = exp(log_factorial(n) - log_factorial(at) - log_factorial(n - at) +
			  at * log(chance) + (n - at) * log1p(-chance));
	double sum = term;
	for (; k > 0 && term > sum * 1e-12; k--) {
		term *= (double)k / (n - (double)k + 1) * (1 - chance) / chance;
		sum += term;
	}
	return sum;
}

double significance_p_value(uint64_t first, uint64_t second, double chance_of_second)
{
	double n = (double)first + (double)second;
	if (n == 0 || !(chance_of_second > 0 && chance_of_second < 1))
		return 1;
	double tail = (double)second <= n * chance_of_second
			      ? lower_tail(second, n, chance_of_second)
			      : lower_tail(first, n, 1 - chance_of_second);
	return MIN(2 * tail, 1);
}

// For whole degrees of freedom the distribution is a finite series in the angle of t.
double significance_of_t(double t, uint64_t freedom)
{
	double angle = atan(fabs(t) / sqrt((double)freedom)), cosine = cos(angle);
	bool is_odd = freedom % 2;
	double sum = 0, term = is_odd ? cosine : 1;
	for (uint64_t power = is_odd; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
	}
	double inside = is_odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
	return MAX(1 - inside, 0);
}

static int compare_doubles(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
}

double significance_threshold(double *p_values, size_t count, double level)
{
	qsort(p_values, count, sizeof(*p_values), compare_doubles);
	double threshold = -1;
	for (size_t i = 0; i < count && p_values[i] <= level / (double)(count - i); i++)
		threshold = p_values[i];
	return threshold;
}
