#include "analysis/diff/comparison.h"

#include <math.h>

#include "analysis/diff/sample_weight.h"
#include "analysis/diff/significance.h"
#include "analysis/measure.h"
#include "base/sort.h"
#include "codec/number.h"
#include "model/labels.h"
#include "model/units.h"

struct amount {
	int64_t value;
	double count;
};

struct node_amounts {
	struct amount sides[SIDES];
	bool is_present[SIDES];
	uint32_t last_sample;
};

// A sample's count is its value in `column` over its side's period.
struct counting {
	size_t column;
	double periods[SIDES]; // 0 if counts are unknown.
	bool is_inferred;
};

static struct counting find_counts(const struct profile *profile, size_t column)
{
	struct value_type shown = profile->sample_types.items[column];
	bool is_periodic = profile->period > 0 && shown.type == profile->period_type.type &&
			   shown.unit == profile->period_type.unit &&
			   units_are_convertible(profile_text(profile, shown.unit), SPAN("ns"));
	if (profile->is_normalized)
		return (struct counting){0};
	for (size_t i = 0; i < profile->sample_types.len; i++) {
		struct span type = profile_text(profile, profile->sample_types.items[i].type);
		if (!span_is(type, "samples") && !span_is(type, "sample"))
			continue;
		struct counting counting = {i, {1, 1}};
		// Formats that have only bare numbers call them samples, whatever they are.
		if (profile->sample_types.len == 1 && !profile->period)
			sample_weight_infer(profile, i, counting.periods);
		counting.is_inferred = counting.periods[BEFORE] > 1;
		return counting;
	}
	double period = is_periodic ? (double)profile->period : 0;
	return (struct counting){column, {period, period}};
}

static void add_sample(struct amount *to, const int64_t *values, size_t column,
		       struct counting counting, enum side side)
{
	// A base's values are held negated.
	int64_t value = side == BEFORE ? (int64_t)(0 - (uint64_t)values[column]) : values[column];
	to->value = wrapping_add(to->value, value);
	if (counting.periods[side])
		to->count += (double)magnitude(values[counting.column]) / counting.periods[side];
}

// Returns whether there is a base.
static bool add_up(const struct profile *profile, size_t column, struct counting counting,
		   struct amount totals[SIDES])
{
	AUTO_FREE uint8_t *marks = labels_find_marks(profile);
	bool has_base = false;
	for (size_t i = 0; i < profile->samples.len; i++) {
		uint8_t mark = marks[profile->samples.items[i].label_set];
		has_base |= side_of(mark) == BEFORE;
		// A sample of another event is none of this one's.
		if (!(mark & MARK_CUM_ONLY) && profile_values(profile, i)[column])
			add_sample(&totals[side_of(mark)], profile_values(profile, i), column,
				   counting, side_of(mark));
	}
	return has_base;
}

static struct node_amounts *count_nodes(const struct comparison_request *request,
					struct counting counting)
{
	const struct profile *view = request->nodes->profile;
	struct node_amounts *amounts = NEW_ARRAY(struct node_amounts, request->nodes->nodes.len);
	AUTO_FREE uint8_t *marks = labels_find_marks(view);
	CLEANUP(vec_deinit) path_vec path = {0};
	for (uint32_t i = 0; i < view->samples.len; i++) {
		const int64_t *values = profile_values(view, i);
		uint8_t mark = marks[view->samples.items[i].label_set];
		enum side side = side_of(mark);
		if (values[request->column] == 0)
			continue;
		node_table_path(request->nodes, &view->samples.items[i], &path);
		for (size_t at = path.len; at--;) {
			struct node_amounts *node = &amounts[step_node(path.items[at])];
			bool is_flat = at + 1 == path.len && !(mark & MARK_CUM_ONLY);
			if (node->last_sample != i + 1 && (request->is_cumulative || is_flat))
				add_sample(&node->sides[side], values, request->column, counting,
					   side);
			node->last_sample = i + 1;
			node->is_present[side] = true;
		}
	}
	return amounts;
}

static int64_t scaled(int64_t value, double scale)
{
	return scale == 1 ? value : number_truncate(round((double)value * scale));
}

// If a function has not changed, its samples fall on the two sides in inverse proportion to what
// one sample is worth on each.
static void mark_real_changes(struct comparison *comparison, const struct node_amounts *amounts,
			      const struct amount totals[SIDES])
{
	double worth_before = (double)totals[BEFORE].value / totals[BEFORE].count;
	double worth_after = (double)totals[AFTER].value * comparison->scale / totals[AFTER].count;
	double chance_of_after = worth_before / (worth_before + worth_after);

	size_t count = comparison->changes.len;
	AUTO_FREE double *p_values = NEW_ARRAY(double, count);
	AUTO_FREE double *sorted = NEW_ARRAY(double, count);
	for (size_t i = 0; i < count; i++) {
		const struct amount *sides = amounts[comparison->changes.items[i].node].sides;
		sorted[i] = p_values[i] = significance_p_value(
			(uint64_t)llround(sides[BEFORE].count),
			(uint64_t)llround(sides[AFTER].count), chance_of_after);
	}
	double threshold = significance_threshold(sorted, count, FALSE_ALARM_LEVEL);
	for (size_t i = 0; i < count; i++)
		comparison->changes.items[i].exceeds_noise = p_values[i] <= threshold;
}

static uint64_t largest_first(const void *change, UNUSED void *nodes)
{
	return sort_descending(magnitude(change_size(change)));
}

static struct span name_of(const void *change, void *nodes)
{
	return node_table_name(nodes, ((const struct change *)change)->node);
}

struct error *comparison_lacks_base(void)
{
	return error_new("there is nothing to compare with; name a base that has samples with "
			 "-diff_base=SOURCE");
}

struct error *comparison_init(struct comparison *comparison,
			      const struct comparison_request *request)
{
	*comparison = (struct comparison){.scale = 1};
	struct counting counting = find_counts(request->whole, request->column);
	struct amount totals[SIDES] = {0}, filtered[SIDES] = {0};
	if (!add_up(request->whole, request->column, counting, totals))
		return comparison_lacks_base();
	add_up(request->nodes->profile, request->column, counting, filtered);
	if (request->normalizes && totals[BEFORE].value && totals[AFTER].value)
		comparison->scale = (double)totals[BEFORE].value / (double)totals[AFTER].value;
	comparison->whole_before = totals[BEFORE].value;
	comparison->whole_after = totals[AFTER].value;
	comparison->before = filtered[BEFORE].value;
	comparison->after = scaled(filtered[AFTER].value, comparison->scale);
	comparison->count_before = (uint64_t)llround(totals[BEFORE].count);
	comparison->count_after = (uint64_t)llround(totals[AFTER].count);
	comparison->are_counts_inferred = counting.is_inferred;
	comparison->has_counts = comparison->count_before && comparison->count_after;

	AUTO_FREE struct node_amounts *amounts = count_nodes(request, counting);
	for (uint32_t i = 0; i < request->nodes->nodes.len; i++) {
		const struct node_amounts *node = &amounts[i];
		if (node->sides[BEFORE].value || node->sides[AFTER].value)
			vec_push(&comparison->changes,
				 {i, node->sides[BEFORE].value,
				  scaled(node->sides[AFTER].value, comparison->scale),
				  .is_new = !node->is_present[BEFORE],
				  .is_gone = !node->is_present[AFTER]});
	}
	if (comparison->has_counts)
		mark_real_changes(comparison, amounts, totals);
	// Ties stay in the nodes' order.
	vec_sort_by(&comparison->changes, request->nodes, {.number = largest_first},
		    {.text = name_of});
	return NULL;
}
