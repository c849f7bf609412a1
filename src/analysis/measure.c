#include "analysis/measure.h"

#include "model/labels.h"

struct error *measure_total(struct measure measure, const struct profile *profile,
			    int64_t *total_out)
{
	AUTO_FREE uint8_t *marks = labels_find_marks(profile);
	struct weight all = {0}, base = {0};
	__uint128_t sum_bound = 0, divisor_bound = 0;
	for (size_t i = 0; i < profile->samples.len; i++) {
		struct weight weight = measure_sample(measure, profile, i);
		sum_bound += magnitude(weight.sum);
		divisor_bound += magnitude(weight.divisor);
		weight.sum = (int64_t)magnitude(weight.sum);

		uint8_t mark = marks[profile->samples.items[i].label_set];
		if (mark & MARK_CUM_ONLY)
			continue;
		weight_add(&all, weight);
		if (mark & MARK_BASE)
			weight_add(&base, weight);
	}
	if (sum_bound > INT64_MAX || divisor_bound > INT64_MAX) {
		size_t column = sum_bound > INT64_MAX ? measure.column : 0;
		return error_new("%s: the sum of the %s values overflows 64 bits",
				 profile_string(profile, profile->source_name),
				 profile_string(profile, profile->sample_types.items[column].type));
	}
	*total_out = weight_value(base.sum > 0 ? base : all);
	return NULL;
}
