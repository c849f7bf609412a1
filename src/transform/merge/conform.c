#include "transform/merge/conform.h"

#include "codec/number.h"
#include "model/labels.h"
#include "model/units.h"
#include "transform/values.h"

static void add_type(struct buffer *out, const struct profile *profile, struct value_type type)
{
	buffer_printf(out, "%s/%s", profile_string(profile, type.type),
		      profile_string(profile, type.unit));
}

static void describe_types(struct buffer *out, const struct profile *profile)
{
	buffer_add_char(out, '[');
	vec_for_each (type, &profile->sample_types) {
		buffer_add_string(out, type == profile->sample_types.items ? "" : " ");
		add_type(out, profile, *type);
	}
	buffer_add_char(out, ']');
	if (profile->period_type.type) {
		buffer_add_string(out, " sampled by ");
		add_type(out, profile, profile->period_type);
	}
}

static struct error *incompatible(const struct profile *first, const struct profile *second)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	describe_types(&text, second);
	buffer_printf(&text, ", where %s has ", profile_string(first, first->source_name));
	describe_types(&text, first);
	return error_new("incompatible sample types: %s", buffer_string(&text));
}

static bool same_name(const struct profile *first, struct value_type a,
		      const struct profile *second, struct value_type b)
{
	return span_equal(profile_text(first, a.type), profile_text(second, b.type));
}

static bool convertible(const struct profile *first, struct value_type a,
			const struct profile *second, struct value_type b)
{
	return units_are_convertible(profile_text(first, a.unit), profile_text(second, b.unit));
}

// The same place is tried first, so that a name which stands twice pairs up.
static uint32_t find_partner(const struct profile *first, size_t column,
			     const struct profile *second)
{
	struct value_type wanted = first->sample_types.items[column];
	size_t count = second->sample_types.len;
	for (size_t i = 0; i < count; i++) {
		size_t candidate = (column + i) % count;
		if (same_name(first, wanted, second, second->sample_types.items[candidate]))
			return (uint32_t)candidate;
	}
	return NO_INDEX;
}

static void keep_columns(struct profile *profile, const index_vec *columns)
{
	bool is_unchanged = columns->len == profile->sample_types.len;
	for (size_t i = 0; i < columns->len; i++)
		is_unchanged &= columns->items[i] == i;
	if (!is_unchanged)
		values_select_columns(profile, columns->items, columns->len);
}

static struct span finer_unit(struct span a, struct span b)
{
	return scale_apply(scale_between(b, a), 1).number < 1 ? b : a;
}

static struct error *convert_column(struct profile *profile, size_t column, struct span unit)
{
	vec_own(&profile->sample_types);
	str_id *own_unit = &profile->sample_types.items[column].unit;
	if (span_equal(profile_text(profile, *own_unit), unit))
		return NULL;
	struct scale scale = scale_between(profile_text(profile, *own_unit), unit);
	*own_unit = profile_intern(profile, unit);
	return values_scale_column(profile, column, scale_apply(scale, 1).number);
}

static void convert_period(struct profile *profile, struct span unit)
{
	struct scale scale = scale_between(profile_text(profile, profile->period_type.unit), unit);
	profile->period = number_truncate(scale_apply(scale, profile->period).number);
	profile->period_type.unit = profile_intern(profile, unit);
}

static struct error *unify_units(struct profile *first, struct profile *second)
{
	for (size_t i = 0; i < first->sample_types.len; i++) {
		struct span a = profile_text(first, first->sample_types.items[i].unit);
		struct span b = profile_text(second, second->sample_types.items[i].unit);
		if (!span_equal(a, b)) {
			TRY(convert_column(first, i, finer_unit(a, b)));
			TRY(convert_column(second, i, finer_unit(a, b)));
		}
	}
	struct span a = profile_text(first, first->period_type.unit);
	struct span b = profile_text(second, second->period_type.unit);
	if (!span_equal(a, b)) {
		convert_period(first, finer_unit(a, b));
		convert_period(second, finer_unit(a, b));
	}
	return NULL;
}

// Folded stacks and tables do not say how they were sampled. But what folded stacks call samples
// may be any type of a profile that has several.
static bool can_take_period(const struct profile *profile, const struct profile *other)
{
	return profile->is_period_unknown && !profile->period_type.type &&
	       (other->sample_types.len == 1 || labels_have_mark(profile, MARK_TABLE));
}

static void take_period(struct profile *profile, const struct profile *other)
{
	profile->period_type =
		profile_value_type(profile, profile_string(other, other->period_type.type),
				   profile_string(other, other->period_type.unit));
}

static bool have_same_period_type(const struct profile *first, const struct profile *second)
{
	return same_name(first, first->period_type, second, second->period_type) &&
	       convertible(first, first->period_type, second, second->period_type);
}

struct error *conform_check(const struct profile *first, const struct profile *second)
{
	bool shares_a_type = false;
	for (uint32_t i = 0; i < first->sample_types.len; i++) {
		uint32_t partner = find_partner(first, i, second);
		if (partner == NO_INDEX)
			continue;
		if (!convertible(first, first->sample_types.items[i], second,
				 second->sample_types.items[partner]))
			return incompatible(first, second);
		shares_a_type = true;
	}
	bool periods_fit = have_same_period_type(first, second) || can_take_period(first, second) ||
			   can_take_period(second, first);
	return shares_a_type && periods_fit ? NULL : incompatible(first, second);
}

static void conform_periods(struct profile *first, struct profile *second)
{
	if (have_same_period_type(first, second))
		return;
	if (can_take_period(first, second))
		take_period(first, second);
	else
		take_period(second, first);
}

struct error *conform_profiles(struct profile *first, struct profile *second)
{
	TRY(conform_check(first, second));
	conform_periods(first, second);

	CLEANUP(vec_deinit) index_vec first_columns = {0};
	CLEANUP(vec_deinit) index_vec second_columns = {0};
	for (uint32_t i = 0; i < first->sample_types.len; i++) {
		uint32_t partner = find_partner(first, i, second);
		if (partner != NO_INDEX) {
			vec_push(&first_columns, i);
			vec_push(&second_columns, partner);
		}
	}
	keep_columns(first, &first_columns);
	keep_columns(second, &second_columns);
	return unify_units(first, second);
}
