#include "store/costs.h"

#include <math.h>

#include "model/units.h"
#include "store/presence.h"
#include "store/sample_kind.h"
#include "store/selection.h"

// Groups are read together up to this many profiles, which bounds both memory and requests.
enum { PROFILES_PER_READ = 1 << 17 };

// A profile from this long before a period may still stand for its start.
#define MARGIN (300 * NANOS_PER_SECOND)

struct member {
	struct store_label label;
	struct span kind;
	const struct series *series;
	double factor; // Takes its values to the common unit.
	uint32_t group;
};

struct survey {
	struct store *store;
	const struct cost_query *query;
	struct store_costs *costs;
	struct selection all;
	VEC(struct member) members; // By group.
	struct number_map places;   // From the key of a series to its member.
};

static void survey_deinit(struct survey *survey)
{
	selection_deinit(&survey->all);
	vec_deinit(&survey->members);
	number_map_deinit(&survey->places);
}

static struct time_range range_before(struct time_range range)
{
	return (struct time_range){times_add(range.from, -times_between(range.from, range.until)),
				   range.from};
}

struct time_range costs_reach(const struct cost_query *query)
{
	return (struct time_range){times_add(range_before(query->range).from, -MARGIN),
				   query->range.until};
}

// By majority vote, so that one client's odd unit hides nobody else.
static struct span usual_unit(const struct survey *survey)
{
	struct span unit = {0};
	size_t lead = 0;
	vec_for_each (chosen, &survey->all.series) {
		if (!span_equal(chosen->series.type, survey->query->type))
			continue;
		unit = lead ? unit : chosen->series.unit;
		lead = units_are_convertible(chosen->series.unit, unit) ? lead + 1 : lead - 1;
	}
	return unit;
}

static struct store_label group_label(const struct cost_query *query, const store_labels *labels)
{
	vec_for_each (key, &query->keys) {
		struct span value = store_labels_get(labels, span_of(*key));
		if (value.len)
			return (struct store_label){span_of(*key), value};
	}
	return (struct store_label){0};
}

static int compare_labels(struct store_label a, struct store_label b)
{
	int order = span_compare(a.value, b.value);
	return order ? order : span_compare(a.key, b.key);
}

static int compare_groups(const struct member *a, const struct member *b)
{
	int order = compare_labels(a->label, b->label);
	return order ? order : span_compare(a->kind, b->kind);
}

static int compare_members(const void *left, const void *right, UNUSED void *context)
{
	const struct member *a = left, *b = right;
	int order = compare_groups(a, b);
	return order ? order : COMPARE(a->series->key, b->series->key);
}

static void find_members(struct survey *survey)
{
	struct store_costs *costs = survey->costs;
	costs->unit = arena_copy(&costs->texts, usual_unit(survey));
	vec_for_each (chosen, &survey->all.series) {
		const struct series *series = &chosen->series;
		if (!costs->types.len || !span_equal(vec_last(&costs->types), series->type))
			vec_push(&costs->types, arena_copy(&costs->texts, series->type));
		if (!span_equal(series->type, survey->query->type))
			continue;
		if (!units_are_convertible(series->unit, costs->unit)) {
			costs->left_out_count++;
			continue;
		}
		double factor =
			span_equal(series->unit, costs->unit)
				? 1
				: scale_apply(scale_between(series->unit, costs->unit), 1).number;
		vec_push(&survey->members,
			 {group_label(survey->query, &chosen->labels),
			  store_labels_get(&chosen->labels, SPAN(KIND_LABEL)), series, factor});
	}
	vec_sort(&survey->members, compare_members, NULL);
}

static void form_groups(struct survey *survey)
{
	struct store_costs *costs = survey->costs;
	vec_for_each (member, &survey->members) {
		if (!costs->groups.len || compare_groups(member - 1, member)) {
			struct store_label label = {member->label.key,
						    arena_copy(&costs->texts, member->label.value)};
			vec_push(&costs->groups, {label, arena_copy(&costs->texts, member->kind)});
		}
		member->group = (uint32_t)costs->groups.len - 1;
		vec_last(&costs->groups).series_count +=
			member->series->last >= survey->query->range.from;
		number_map_intern(&survey->places, member->series->key,
				  (uint32_t)(member - survey->members.items));
	}
}

static const struct member *member_of(const struct survey *survey, const struct entry *entry)
{
	return &survey->members.items[number_map_get(&survey->places, entry->series)];
}

static struct time_range bucket_range(struct time_range range, size_t index)
{
	int64_t step = times_between(range.from, range.until) / COST_BUCKETS;
	int64_t from = range.from + (int64_t)index * step;
	return (struct time_range){from, from + step};
}

static double average(double area, const struct presences *presences, struct time_range range)
{
	double covered = presences_covered(presences, range);
	return covered > 0 ? area / covered : NAN;
}

static void measure(const struct survey *survey, const entry_vec *entries, struct group_cost *group)
{
	CLEANUP(presences_deinit) struct presences presences = {0};
	presences_find(&presences, entries);
	struct time_range range = survey->query->range, before = range_before(range);
	bool is_snapshot = sample_kind_of(survey->query->type) == SAMPLE_SNAPSHOT;
	for (size_t i = 0; i < entries->len; i++) {
		const struct entry *entry = &entries->items[i];
		const struct presence *presence = &presences.list.items[i];
		double level = (double)entry->total * member_of(survey, entry)->factor;
		if (!is_snapshot)
			level *= (double)NANOS_PER_SECOND / (double)(entry->duration > 0
									     ? entry->duration
									     : presence->interval);
		group->level += level * (double)times_overlap(presence->range, range);
		group->level_before += level * (double)times_overlap(presence->range, before);
		for (size_t at = 0; at < COST_BUCKETS && presence->range.until > range.from; at++)
			group->levels[at] += level * (double)times_overlap(presence->range,
									   bucket_range(range, at));
	}
	group->live_seconds = presences_covered(&presences, range) / (double)NANOS_PER_SECOND;
	group->level = average(group->level, &presences, range);
	group->level_before = average(group->level_before, &presences, before);
	for (size_t at = 0; at < COST_BUCKETS; at++)
		group->levels[at] = average(group->levels[at], &presences, bucket_range(range, at));
}

static struct error *read_entries(const struct survey *survey, size_t first, size_t end,
				  entry_vec *entries)
{
	CLEANUP(vec_deinit) u64_vec keys = {0};
	for (size_t i = first; i < end; i++)
		vec_push(&keys, survey->members.items[i].series->key);
	vec_sort(&keys, backend_compare_keys, NULL);
	struct lookup lookup = {&keys, costs_reach(survey->query)};
	TRY(survey->store->backend->read_entries(survey->store, survey->query->type, lookup,
						 entries));
	vec_for_each (entry, entries) {
		uint32_t place = number_map_get(&survey->places, entry->series);
		if (place < first || place >= end)
			return backend_damaged("it gave a profile that was not asked for");
	}
	return NULL;
}

// The members from `first` up to `end` are whole groups.
static struct error *measure_groups(struct survey *survey, size_t first, size_t end)
{
	CLEANUP(vec_deinit) entry_vec entries = {0};
	TRY(read_entries(survey, first, end, &entries));
	uint32_t first_group = survey->members.items[first].group;
	size_t count = survey->members.items[end - 1].group - first_group + 1;
	AUTO_FREE entry_vec *by_group = NEW_ARRAY(entry_vec, count);
	vec_for_each (entry, &entries) {
		entry_vec *own = &by_group[member_of(survey, entry)->group - first_group];
		vec_push(own, *entry);
	}
	for (size_t i = 0; i < count; i++) {
		vec_sort(&by_group[i], backend_compare_entries, NULL);
		measure(survey, &by_group[i], &survey->costs->groups.items[first_group + i]);
		vec_deinit(&by_group[i]);
	}
	return NULL;
}

static double cost_of(const struct group_cost *group)
{
	return group->live_seconds > 0 ? group->level * group->live_seconds : -INFINITY;
}

static int compare_costs(const void *left, const void *right, UNUSED void *context)
{
	const struct group_cost *a = left, *b = right;
	int order = COMPARE(cost_of(b), cost_of(a));
	order = order ? order : compare_labels(a->label, b->label);
	return order ? order : span_compare(a->kind, b->kind);
}

struct error *costs_read(struct store *store, const struct cost_query *query,
			 struct store_costs *costs)
{
	CLEANUP(survey_deinit) struct survey survey = {store, query, costs};
	TRY(selection_find_all_series(&survey.all, store, costs_reach(query)));
	find_members(&survey);
	form_groups(&survey);
	const struct member *members = survey.members.items;
	uint64_t profile_count = 0;
	for (size_t first = 0, end = 1; end <= survey.members.len; end++) {
		profile_count += members[end - 1].series->profile_count;
		if (end < survey.members.len && (profile_count < PROFILES_PER_READ ||
						 members[end].group == members[end - 1].group))
			continue;
		TRY(measure_groups(&survey, first, end));
		first = end;
		profile_count = 0;
	}
	vec_sort(&costs->groups, compare_costs, NULL);
	return NULL;
}
