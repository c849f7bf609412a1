#include "collect/delta.h"

#include "model/labels.h"
#include "store/sample_kind.h"
#include "transform/values.h"

void baseline_deinit(struct baseline *baseline)
{
	vec_deinit(&baseline->keys);
	vec_deinit(&baseline->values);
}

static uint64_t mix_text(uint64_t hash, const struct profile *profile, str_id id)
{
	struct span text = profile_text(profile, id);
	return hash_mix(hash, hash_bytes(text.data, text.len));
}

// Where the program and the kernel's vDSO lie changes with each start, unless that is switched off.
static uint64_t hash_layout(const struct profile *profile)
{
	uint64_t hash = 0;
	vec_for_each (mapping, &profile->mappings)
		if (mapping == profile->mappings.items ||
		    span_is(profile_text(profile, mapping->file), "[vdso]"))
			hash = mix_text(hash_mix(hash, mapping->start), profile, mapping->build_id);
	return hash;
}

// It goes by source lines where there are any, since how inlined calls are grouped into locations
// depends on the other samples. A sample that seemed to vanish would pass for a restart.
static uint64_t hash_sample(const struct profile *profile, const struct sample *sample,
			    const uint64_t *function_hashes)
{
	uint64_t hash = 0;
	for (size_t i = 0; i < sample->depth; i++) {
		const struct location *location =
			&profile->locations.items[profile_stack(profile, sample)[i]];
		if (location->line_count == 0)
			hash = hash_mix(hash, location->address);
		for (size_t j = 0; j < location->line_count; j++) {
			const struct line *line = &profile_lines(profile, location)[j];
			hash = hash_mix(hash,
					function_hashes[line->function] + (uint64_t)line->number);
		}
	}
	struct label_list labels = labels_of(profile, sample->label_set);
	vec_for_each (label, &labels) {
		hash = mix_text(mix_text(hash, profile, label->key), profile, label->text);
		hash = hash_mix(hash, (uint64_t)label->number);
	}
	return hash;
}

struct keyed_sample {
	uint64_t key;
	size_t index;
};

typedef VEC(struct keyed_sample) keyed_sample_vec;

static int compare_keyed(const void *left, const void *right, UNUSED void *context)
{
	const struct keyed_sample *a = left, *b = right;
	return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->index, b->index);
}

static keyed_sample_vec sort_samples(const struct profile *profile)
{
	AUTO_FREE uint64_t *function_hashes = NEW_ARRAY(uint64_t, profile->functions.len);
	for (size_t i = 0; i < profile->functions.len; i++)
		function_hashes[i] = mix_text(0, profile, profile->functions.items[i].name);
	keyed_sample_vec sorted = {0};
	for (size_t i = 0; i < profile->samples.len; i++)
		vec_push(&sorted,
			 {hash_sample(profile, &profile->samples.items[i], function_hashes), i});
	vec_sort(&sorted, compare_keyed, NULL);
	return sorted;
}

// Notes the counters in `now`, and for each key the first sample that has it.
static struct error *take_counters(const struct profile *profile, const index_vec *columns,
				   struct baseline *now, index_vec *first_samples)
{
	CLEANUP(vec_deinit) keyed_sample_vec sorted = sort_samples(profile);
	vec_for_each (sample, &sorted) {
		if (now->keys.len == 0 || vec_last(&now->keys) != sample->key) {
			vec_push(&now->keys, sample->key);
			vec_push(first_samples, (uint32_t)sample->index);
			for (size_t i = 0; i < columns->len; i++)
				vec_push(&now->values, 0);
		}
		int64_t *sums = now->values.items + now->values.len - columns->len;
		for (size_t i = 0; i < columns->len; i++) {
			int64_t value = profile_values(profile, sample->index)[columns->items[i]];
			if (value < 0 || __builtin_add_overflow(sums[i], value, &sums[i]))
				return error_new("a counter is negative, or overflows 64 bits");
		}
	}
	return NULL;
}

// Subtracts `before` from `growth`, which starts as the values of `now`. It returns false if a
// counter has fallen, which only a restart can do.
static bool subtract(const struct baseline *before, const struct baseline *now, size_t width,
		     int64_t *growth)
{
	size_t at = 0;
	for (size_t old = 0; old < before->keys.len; old++) {
		while (at < now->keys.len && now->keys.items[at] < before->keys.items[old])
			at++;
		bool is_there =
			at < now->keys.len && now->keys.items[at] == before->keys.items[old];
		for (size_t i = 0; i < width; i++) {
			int64_t earlier = before->values.items[old * width + i];
			if (earlier && (!is_there || (growth[at * width + i] -= earlier) < 0))
				return false;
		}
	}
	return true;
}

static void put_growth(struct profile *profile, const index_vec *columns,
		       const index_vec *first_samples, const int64_t *growth)
{
	vec_own(&profile->values);
	for (size_t sample = 0; sample < profile->samples.len; sample++)
		vec_for_each (column, columns)
			profile_values(profile, sample)[*column] = 0;
	vec_for_each (sample, first_samples)
		vec_for_each (column, columns)
			profile_values(profile, *sample)[*column] = *growth++;
}

// Go scales all that it ever counted by the rate of the moment, so a new rate changes the past.
static const char *why_incomparable(const struct baseline *before, const struct baseline *now)
{
	if (before->shape != now->shape)
		return "sample types have";
	return before->layout == now->layout && before->period != now->period ? "sampling rate has"
									      : NULL;
}

void delta_find_counters(const struct profile *profile, index_vec *counters)
{
	for (uint32_t i = 0; i < profile->sample_types.len; i++)
		if (sample_kind_of(profile_text(profile, profile->sample_types.items[i].type)) ==
		    SAMPLE_COUNTER)
			vec_push(counters, i);
}

struct error *delta_apply(struct baseline *baseline, struct profile *profile, struct diag *diag)
{
	CLEANUP(vec_deinit) index_vec counters = {0};
	delta_find_counters(profile, &counters);
	return delta_apply_to(baseline, profile, &counters, diag);
}

struct error *delta_apply_to(struct baseline *baseline, struct profile *profile,
			     const index_vec *counters, struct diag *diag)
{
	CLEANUP(vec_deinit) index_vec others = {0};
	CLEANUP(baseline_deinit)
	struct baseline now = {.layout = hash_layout(profile),
			       .time = profile->time_nanos,
			       .period = profile->period};
	for (uint32_t i = 0; i < profile->sample_types.len; i++) {
		struct value_type type = profile->sample_types.items[i];
		size_t passed = i - others.len;
		if (passed == counters->len || counters->items[passed] != i)
			vec_push(&others, i);
		now.shape = mix_text(mix_text(now.shape, profile, type.type), profile, type.unit);
	}
	if (counters->len == 0)
		return NULL;
	CLEANUP(vec_deinit) index_vec first_samples = {0};
	TRY(take_counters(profile, counters, &now, &first_samples));

	const char *change = why_incomparable(baseline, &now);
	if (!change) {
		CLEANUP(vec_deinit) i64_vec growth = {0};
		vec_append(&growth, now.values.items, now.values.len);
		bool has_run_on = baseline->layout == now.layout &&
				  subtract(baseline, &now, counters->len, growth.items);
		put_growth(profile, counters, &first_samples,
			   has_run_on ? growth.items : now.values.items);
		if (now.time > baseline->time && baseline->time > 0)
			profile->duration_nanos = now.time - baseline->time;
	} else {
		if (baseline->shape)
			diag_warn(diag, "its %s changed, so one round of its counters is left out",
				  change);
		values_select_columns(profile, others.items, others.len);
	}
	struct baseline old = *baseline;
	*baseline = now;
	now = old;
	return NULL;
}
