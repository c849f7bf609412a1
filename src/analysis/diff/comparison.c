#include "analysis/diff/comparison.h"

#include <math.h>

#include "analysis/diff/significance.h"
#include "analysis/diff/tally.h"
#include "base/sort.h"
#include "codec/number.h"

// The chance that a change is called real when nothing has changed, for each of the total, all flat
// values and all cumulative ones. Half of those are growth, so a gate on the three fails at most
// 3%.
#define FALSE_ALARM_LEVEL 0.02

// With fewer in all, a value would have to move by 30 times its spread.
enum { FEWEST_RUNS_FOR_SPREAD = 4 };

static struct noise find_noise(const struct runs *runs, const struct tally totals[SIDES])
{
	struct estimate means[SIDES];
	tally_estimate(runs, totals, means);
	struct noise noise = {
		.has_sampling_test = sampling_has_variance(&runs->sampling),
		.has_spread_test =
			runs->counts[BEFORE] + runs->counts[AFTER] >= FEWEST_RUNS_FOR_SPREAD,
		// Values move in steps of one sample, unless the profile has only a few large ones.
		.least_spread = MIN(runs->smallest_value, fabs(means[BEFORE].mean) / 100),
	};
	for (enum side side = 0; side < SIDES; side++) {
		noise.runs[side] = runs->counts[side];
		// A heap's samples are worth the same on both sides, but for our own scaling.
		double count = runs->sampling.kind == SAMPLING_EVENTS ? totals[side].draws.count
								      : (double)totals[side].sum;
		noise.sample_worth[side] = count > 0 ? means[side].mean / count : 0;
	}
	// A side that is empty was presumably sampled like the other.
	for (enum side side = 0; side < SIDES; side++) {
		double other = noise.sample_worth[!side] * noise.runs[!side] / noise.runs[side];
		if (!(noise.sample_worth[side] > 0))
			noise.sample_worth[side] = other > 0 ? other : 1;
	}
	return noise;
}

// A lone run that is not scaled stays exact, even beyond 2^53.
static int64_t shown_mean(const struct runs *runs, const struct tally tallies[SIDES],
			  const struct estimate means[SIDES], enum side side)
{
	if (runs->counts[side] == 1 && runs->scales[side == AFTER ? runs->counts[BEFORE] : 0] == 1)
		return tallies[side].sum;
	return number_truncate(round(means[side].mean));
}

static struct change change_of(const struct runs *runs, const struct tally tallies[SIDES],
			       struct estimate means_out[SIDES])
{
	tally_estimate(runs, tallies, means_out);
	return (struct change){.before = shown_mean(runs, tallies, means_out, BEFORE),
			       .after = shown_mean(runs, tallies, means_out, AFTER)};
}

static uint64_t largest_first(const void *change, UNUSED void *nodes)
{
	return sort_descending(magnitude(change_size(change)));
}

static struct span name_of(const void *change, void *nodes)
{
	return node_table_name(nodes, ((const struct change *)change)->node);
}

typedef VEC(double) p_value_vec;

static void mark_real_changes(struct changes *changes, const p_value_vec *p_values)
{
	CLEANUP(vec_deinit) p_value_vec sorted = {0};
	vec_append(&sorted, p_values->items, p_values->len);
	double threshold = significance_threshold(sorted.items, sorted.len, FALSE_ALARM_LEVEL);
	for (size_t i = 0; i < p_values->len; i++)
		changes->list.items[i].exceeds_noise = p_values->items[i] <= threshold;
}

static void list_changes(struct comparison *comparison, const struct comparison_request *request,
			 const struct runs *runs, const struct node_tally *tallies,
			 struct changes *changes)
{
	CLEANUP(vec_deinit) p_value_vec p_values = {0};
	struct estimate heaviest[SIDES] = {0};
	for (uint32_t i = 0; i < request->nodes->nodes.len; i++) {
		const struct node_tally *node = &tallies[i];
		struct estimate means[SIDES];
		struct change change = change_of(runs, node->sides, means);
		if (!node->sides[BEFORE].sum && !node->sides[AFTER].sum)
			continue;
		change.node = i;
		change.is_new = !node->is_present[BEFORE];
		change.is_gone = !node->is_present[AFTER];
		vec_push(&changes->list, change);
		vec_push(&p_values, noise_p_value(&comparison->noise, means));
		if (change.before > changes->heaviest.before) {
			changes->heaviest = change;
			memcpy(heaviest, means, sizeof(means));
		}
	}
	if (noise_is_judged(&comparison->noise) && p_values.len) {
		mark_real_changes(changes, &p_values);
		changes->least_growth = noise_least_growth(
			&comparison->noise, heaviest, FALSE_ALARM_LEVEL / (double)p_values.len);
	}
}

// Ties stay in the nodes' order.
static void sort_changes(struct changes *changes, struct node_table *nodes)
{
	vec_sort_by(&changes->list, nodes, {.number = largest_first}, {.text = name_of});
}

static void compare_totals(struct comparison *comparison, const struct runs *runs,
			   const struct profile *whole, const struct profile *view)
{
	struct tally totals[SIDES];
	struct estimate means[SIDES];
	tally_total(runs, whole, totals);
	struct change change = change_of(runs, totals, means);
	comparison->whole_before = change.before;
	comparison->whole_after = change.after;
	comparison->scale = runs->scales[runs->counts[BEFORE]];
	if (runs->counts[AFTER] > 1 && totals[AFTER].sum)
		comparison->scale =
			means[AFTER].mean * runs->counts[AFTER] / (double)totals[AFTER].sum;
	comparison->noise = find_noise(runs, totals);
	for (enum side side = 0; side < SIDES; side++)
		comparison->sample_counts[side] = (uint64_t)llround(totals[side].draws.count);

	tally_total(runs, view, totals);
	comparison->total = change_of(runs, totals, means);
	if (!noise_is_judged(&comparison->noise))
		return;
	comparison->total.exceeds_noise =
		noise_p_value(&comparison->noise, means) <= FALSE_ALARM_LEVEL;
	comparison->least_total_growth =
		noise_least_growth(&comparison->noise, means, FALSE_ALARM_LEVEL);
}

struct error *comparison_lacks_base(void)
{
	return error_new("there is nothing to compare with; name a base that has samples with "
			 "-diff_base=SOURCE");
}

struct error *comparison_init(struct comparison *comparison,
			      const struct comparison_request *request)
{
	CLEANUP(runs_deinit) struct runs runs;
	runs_init(&runs, request->whole, request->column, request->normalizes);
	*comparison = (struct comparison){.sampling = runs.sampling.kind};
	if (!runs.has_base)
		return comparison_lacks_base();
	compare_totals(comparison, &runs, request->whole, request->nodes->profile);
	AUTO_FREE struct node_tally *tallies = tally_cum(&runs, request->nodes);
	list_changes(comparison, request, &runs, tallies, &comparison->cum);
	tally_flat(&runs, request->nodes, tallies);
	list_changes(comparison, request, &runs, tallies, &comparison->flat);
	free(TAKE(tallies));
	sort_changes(&comparison->cum, request->nodes);
	sort_changes(&comparison->flat, request->nodes);
	return NULL;
}
