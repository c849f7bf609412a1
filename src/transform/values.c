#include "transform/values.h"

#include <math.h>

#include "codec/number.h"
#include "model/labels.h"

static struct error *overflow(const struct profile *profile, size_t column)
{
	return error_new("the %s values overflow 64 bits",
			 profile_string(profile, profile->sample_types.items[column].type));
}

void values_select_columns(struct profile *profile, const uint32_t *columns, size_t count)
{
	assert(!profile->is_frozen);
	__typeof__(profile->sample_types) types = {0};
	for (size_t i = 0; i < count; i++)
		vec_push(&types, profile->sample_types.items[columns[i]]);
	i64_vec values = {0};
	vec_reserve(&values, profile->samples.len * count);
	for (size_t sample = 0; sample < profile->samples.len; sample++)
		for (size_t i = 0; i < count; i++)
			vec_push(&values, profile_values(profile, sample)[columns[i]]);

	vec_deinit(&profile->sample_types);
	vec_deinit(&profile->values);
	profile->sample_types = types;
	profile->values = values;
}

struct error *values_scale_column(struct profile *profile, size_t column, double factor)
{
	assert(!profile->is_frozen);
	vec_own(&profile->values);
	for (size_t i = 0; factor != 1 && i < profile->samples.len; i++) {
		int64_t *value = &profile_values(profile, i)[column];
		*value = number_truncate(round((double)*value * factor));
		if (*value == INT64_MIN)
			return overflow(profile, column);
	}
	return NULL;
}

struct remainder {
	int64_t millionths; // No finer, so that the order of a sum of doubles decides no tie.
	size_t index;
};

static int compare_remainders(const void *left, const void *right, UNUSED void *context)
{
	const struct remainder *a = left, *b = right;
	return a->millionths != b->millionths ? COMPARE(b->millionths, a->millionths)
					      : COMPARE(a->index, b->index);
}

bool values_round_together(const double *exact, size_t count, int64_t *rounded)
{
	CLEANUP(vec_deinit) VEC(struct remainder) remainders = {0};
	double left = 0;
	for (size_t i = 0; i < count; i++) {
		if (!(fabs(exact[i]) < 0x1p63))
			return false;
		double whole = floor(exact[i]);
		rounded[i] = (int64_t)whole;
		left += exact[i] - whole;
		if (exact[i] > whole)
			vec_push(&remainders, {llround((exact[i] - whole) * 1e6), i});
	}
	vec_sort(&remainders, compare_remainders, NULL);
	for (size_t i = 0; i < remainders.len && (double)i + 0.499999 < left; i++)
		rounded[remainders.items[i].index]++;
	return true;
}

void values_shrink(struct profile *profile, double factor)
{
	size_t count = factor < 1 ? profile->samples.len : 0;
	AUTO_FREE double *exact = NEW_ARRAY(double, count);
	AUTO_FREE int64_t *rounded = NEW_ARRAY(int64_t, count);
	vec_own(&profile->values);
	for (size_t column = 0; column < profile->sample_types.len; column++) {
		for (size_t i = 0; i < count; i++)
			exact[i] = (double)profile_values(profile, i)[column] * factor;
		values_round_together(exact, count, rounded);
		for (size_t i = 0; i < count; i++)
			profile_values(profile, i)[column] = rounded[i];
	}
}

struct error *values_negate(struct profile *profile)
{
	assert(!profile->is_frozen);
	vec_own(&profile->values);
	for (size_t i = 0; i < profile->values.len; i++) {
		if (profile->values.items[i] == INT64_MIN)
			return overflow(profile, i % profile->sample_types.len);
		profile->values.items[i] = -profile->values.items[i];
	}
	return NULL;
}

static double sum_column(const struct profile *profile, size_t column)
{
	AUTO_FREE uint8_t *marks = labels_find_marks(profile);
	__int128_t sum = 0;
	for (size_t i = 0; i < profile->samples.len; i++)
		if (!(marks[profile->samples.items[i].label_set] & MARK_CUM_ONLY))
			sum += profile_values(profile, i)[column];
	return (double)sum;
}

static bool same_type(const struct profile *a, struct value_type in_a, const struct profile *b,
		      struct value_type in_b)
{
	return span_equal(profile_text(a, in_a.type), profile_text(b, in_b.type)) &&
	       span_equal(profile_text(a, in_a.unit), profile_text(b, in_b.unit));
}

static bool same_types(const struct profile *a, const struct profile *b)
{
	if (a->sample_types.len != b->sample_types.len)
		return false;
	for (size_t i = 0; i < a->sample_types.len; i++)
		if (!same_type(a, a->sample_types.items[i], b, b->sample_types.items[i]))
			return false;
	return !a->period_type.type || !b->period_type.type ||
	       same_type(a, a->period_type, b, b->period_type);
}

struct normalization {
	const struct profile *profile;
	const double *factors;
};

// pprof: a sample goes when its scaled columns come to zero, whatever the others hold.
static bool survives_scaling(void *context, UNUSED struct sample *sample, size_t index)
{
	const struct normalization *done = context;
	for (size_t i = 0; i < done->profile->sample_types.len; i++)
		if (done->factors[i] != 1 && profile_values(done->profile, index)[i])
			return true;
	return false;
}

struct error *values_check_normalize(const struct profile *profile, const struct profile *base)
{
	if (same_types(profile, base))
		return NULL;
	return error_new("incompatible sample types: -normalize needs the same on both sides");
}

struct error *values_normalize(struct profile *profile, const struct profile *base)
{
	TRY(values_check_normalize(profile, base));
	AUTO_FREE double *factors = NEW_ARRAY(double, profile->sample_types.len);
	bool has_changed = false;
	for (size_t i = 0; i < profile->sample_types.len; i++) {
		double sum = sum_column(profile, i);
		factors[i] = sum != 0 ? sum_column(base, i) / sum : 0;
		has_changed |= factors[i] != 1;
		TRY(values_scale_column(profile, i, factors[i]));
	}
	if (has_changed)
		profile_retain_samples(profile, survives_scaling,
				       &(struct normalization){profile, factors});
	return NULL;
}

struct error *values_normalize_sides(struct profile *diff)
{
	AUTO_FREE uint8_t *marks = labels_find_marks(diff);
	vec_own(&diff->values);
	for (size_t column = 0; column < diff->sample_types.len; column++) {
		double sums[2] = {0}; // The base's is second, and negative.
		for (size_t i = 0; i < diff->samples.len; i++)
			sums[marks[diff->samples.items[i].label_set] & MARK_BASE] +=
				(double)profile_values(diff, i)[column];
		for (size_t i = 0; sums[0] != 0 && i < diff->samples.len; i++) {
			if (marks[diff->samples.items[i].label_set] & MARK_BASE)
				continue;
			int64_t *value = &profile_values(diff, i)[column];
			*value = number_truncate(round((double)*value * -sums[1] / sums[0]));
			if (*value == INT64_MIN)
				return overflow(diff, column);
		}
	}
	return NULL;
}

static bool has_value(void *context, UNUSED struct sample *sample, size_t index)
{
	const struct profile *profile = context;
	for (size_t i = 0; i < profile->sample_types.len; i++)
		if (profile_values(profile, index)[i])
			return true;
	return false;
}

void values_drop_zeros(struct profile *profile)
{
	profile_retain_samples(profile, has_value, profile);
}
