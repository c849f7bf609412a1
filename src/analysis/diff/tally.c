#include "analysis/diff/tally.h"

#include <math.h>

#include "analysis/measure.h"
#include "base/sort.h"
#include "model/labels.h"

// A sample that has a value.
struct entry {
	uint32_t sample, run;
	uint8_t mark;
};

typedef VEC(struct entry) entry_vec;

static enum side side_of(const struct entry *entry)
{
	return entry->mark & MARK_BASE ? BEFORE : AFTER;
}

static uint64_t run_of(const void *entry, UNUSED void *context)
{
	return ((const struct entry *)entry)->run;
}

// In the order of their runs.
static entry_vec list_entries(const struct runs *runs, const struct profile *profile)
{
	AUTO_FREE uint8_t *marks = labels_find_marks(profile);
	str_id run_key = strtab_find(profile->strings, SPAN(RUN_LABEL_KEY));
	entry_vec entries = {0};
	for (uint32_t i = 0; i < profile->samples.len; i++) {
		if (!profile_values(profile, i)[runs->column])
			continue;
		uint32_t set = profile->samples.items[i].label_set;
		struct entry entry = {i, 0, marks[set]};
		const struct label *run = labels_find_number(labels_of(profile, set), run_key);
		if (run)
			entry.run =
				(uint32_t)((uint64_t)run->number % runs->counts[side_of(&entry)]);
		entry.run += side_of(&entry) == AFTER ? runs->counts[BEFORE] : 0;
		vec_push(&entries, entry);
	}
	if (runs->counts[BEFORE] + runs->counts[AFTER] > SIDES)
		vec_sort_by(&entries, NULL, {.number = run_of});
	return entries;
}

static int64_t value_of(const struct runs *runs, const struct profile *profile,
			const struct entry *entry)
{
	// A base's values are held negated.
	int64_t value = profile_values(profile, entry->sample)[runs->column];
	return side_of(entry) == BEFORE ? (int64_t)(0 - (uint64_t)value) : value;
}

void runs_init(struct runs *runs, const struct profile *whole, size_t column, bool normalizes)
{
	*runs = (struct runs){.counts = {MAX(whole->base_run_count, 1), MAX(whole->run_count, 1)},
			      .column = column,
			      .sampling = sampling_of(whole, column),
			      .smallest_value = INFINITY};
	AUTO_FREE uint8_t *marks = labels_find_marks(whole);
	vec_for_each (sample, &whole->samples)
		runs->has_base |= marks[sample->label_set] & MARK_BASE;

	size_t count = runs->counts[BEFORE] + runs->counts[AFTER];
	AUTO_FREE double *totals = NEW_ARRAY(double, count);
	double base_total = 0;
	CLEANUP(vec_deinit) entry_vec entries = list_entries(runs, whole);
	vec_for_each (entry, &entries) {
		double value = (double)value_of(runs, whole, entry);
		runs->smallest_value = MIN(runs->smallest_value, fabs(value));
		// It is a difference already, of samples that are no longer known.
		if (value < 0)
			runs->sampling.kind = SAMPLING_UNKNOWN;
		if (entry->mark & MARK_CUM_ONLY)
			continue;
		totals[entry->run] += value;
		base_total += side_of(entry) == BEFORE ? value : 0;
	}
	runs->scales = NEW_ARRAY(double, count);
	for (size_t i = 0; i < count; i++)
		runs->scales[i] = normalizes && base_total && totals[i]
					  ? base_total / runs->counts[BEFORE] / totals[i]
					  : 1;
}

// What a sample adds to each tally that it belongs to.
struct addend {
	int64_t value;
	double scaled_value;
	struct draws draws;
	uint32_t run;
};

static struct addend addend_of(const struct runs *runs, const struct profile *profile,
			       const struct entry *entry)
{
	int64_t value = value_of(runs, profile, entry);
	double scale = runs->scales[entry->run];
	struct draws draws =
		sampling_draws(&runs->sampling, profile_values(profile, entry->sample));
	draws.variance *= scale * scale;
	return (struct addend){value, (double)value * scale, draws, entry->run};
}

static void end_run(struct tally *tally)
{
	tally->scaled_sum += tally->run_sum;
	tally->scaled_squares += tally->run_sum * tally->run_sum;
	tally->run_sum = 0;
}

static void add(struct tally *tally, const struct addend *more)
{
	if (tally->run != more->run)
		end_run(tally);
	tally->run = more->run;
	tally->run_sum += more->scaled_value;
	tally->sum = wrapping_add(tally->sum, more->value);
	tally->draws.count += more->draws.count;
	tally->draws.variance += more->draws.variance;
}

void tally_total(const struct runs *runs, const struct profile *profile,
		 struct tally totals_out[SIDES])
{
	totals_out[BEFORE] = totals_out[AFTER] = (struct tally){0};
	CLEANUP(vec_deinit) entry_vec entries = list_entries(runs, profile);
	vec_for_each (entry, &entries) {
		struct addend addend = addend_of(runs, profile, entry);
		if (!(entry->mark & MARK_CUM_ONLY))
			add(&totals_out[side_of(entry)], &addend);
	}
}

struct node_tally *tally_cum(const struct runs *runs, const struct node_table *nodes)
{
	const struct profile *view = nodes->profile;
	struct node_tally *tallies = NEW_ARRAY(struct node_tally, nodes->nodes.len);
	CLEANUP(vec_deinit) entry_vec entries = list_entries(runs, view);
	CLEANUP(vec_deinit) path_vec path = {0};
	vec_for_each (entry, &entries) {
		struct addend addend = addend_of(runs, view, entry);
		enum side side = side_of(entry);
		node_table_path(nodes, &view->samples.items[entry->sample], &path);
		vec_for_each (step, &path) {
			struct node_tally *node = &tallies[step_node(*step)];
			if (node->last_sample != entry->sample + 1)
				add(&node->sides[side], &addend);
			node->last_sample = entry->sample + 1;
			node->is_present[side] = true;
		}
	}
	return tallies;
}

void tally_flat(const struct runs *runs, const struct node_table *nodes, struct node_tally *tallies)
{
	const struct profile *view = nodes->profile;
	for (size_t i = 0; i < nodes->nodes.len; i++)
		tallies[i].sides[BEFORE] = tallies[i].sides[AFTER] = (struct tally){0};
	CLEANUP(vec_deinit) entry_vec entries = list_entries(runs, view);
	vec_for_each (entry, &entries) {
		const struct sample *sample = &view->samples.items[entry->sample];
		if (sample->depth == 0 || entry->mark & MARK_CUM_ONLY)
			continue;
		struct addend addend = addend_of(runs, view, entry);
		add(&tallies[node_table_leaf(nodes, sample)].sides[side_of(entry)], &addend);
	}
}

void tally_estimate(const struct runs *runs, const struct tally tallies[SIDES],
		    struct estimate estimates_out[SIDES])
{
	for (enum side side = 0; side < SIDES; side++) {
		struct tally tally = tallies[side];
		end_run(&tally);
		double count = runs->counts[side], mean = tally.scaled_sum / count;
		estimates_out[side] =
			(struct estimate){mean, tally.draws.variance / (count * count),
					  MAX(tally.scaled_squares - count * mean * mean, 0)};
	}
}
