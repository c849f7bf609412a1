#include "transform/label_filters.h"

#include <math.h>

#include "codec/regex.h"
#include "model/units.h"

struct bound {
	struct span digits, unit;
};

struct range {
	double low, high;
	struct span unit;
};

struct label_filter {
	const struct profile *profile;
	const struct label_units *units;
	bool has_key, is_range;
	str_id key;
	struct range range;
	VEC(struct regex *) patterns;
	struct buffer pair;
};

static void label_filter_deinit(struct label_filter *filter)
{
	vec_for_each (pattern, &filter->patterns)
		regex_destroy(*pattern);
	vec_deinit(&filter->patterns);
	buffer_deinit(&filter->pair);
}

static bool split_bound(struct span text, struct bound *bound)
{
	size_t sign = span_starts_with(text, "+") || span_starts_with(text, "-");
	size_t len = sign;
	while (len < text.len && char_is_digit(text.data[len]))
		len++;
	*bound = (struct bound){span_head(text, len), span_skip(text, len)};
	for (size_t i = 0; i < bound->unit.len; i++)
		if (!char_is_letter(bound->unit.data[i]))
			return false;
	return len > sign;
}

static struct error *measure_bound(struct bound bound, struct span unit, struct quantity *size_out)
{
	int64_t number;
	if (!span_to_i64(bound.digits, &number))
		return error_new("%.*s does not fit in 64 bits", SPAN_ARG(bound.digits));
	*size_out = scale_apply(scale_between(bound.unit, unit), number);
	return NULL;
}

static struct error *parse_range(struct label_filter *filter, struct span text)
{
	struct span left, right;
	if (!span_cut(text, ":", &left, &right))
		right = left;
	struct bound from, to;
	bool has_from = split_bound(left, &from), has_to = split_bound(right, &to);
	if ((left.len && !has_from) || (right.len && !has_to) || (!has_from && !has_to))
		return NULL;

	struct quantity low = {-INFINITY}, high = {INFINITY};
	if (has_from)
		TRY(measure_bound(from, from.unit, &low));
	if (has_to)
		TRY(measure_bound(to, has_from && left.data != right.data ? low.unit : to.unit,
				  &high));
	filter->is_range = !has_from || !has_to || span_equal(low.unit, high.unit);
	filter->range = (struct range){low.number, high.number, has_from ? low.unit : high.unit};
	return NULL;
}

static struct error *parse_patterns(struct label_filter *filter, struct span text)
{
	for (bool has_more = true; has_more;) {
		struct span pattern;
		has_more = span_cut(text, ",", &pattern, &text);
		struct regex *regex;
		TRY(error_wrap(regex_compile(pattern, &regex), "invalid regex"));
		vec_push(&filter->patterns, regex);
	}
	return NULL;
}

static bool is_in_range(const struct label_filter *filter, const struct label *label)
{
	struct span unit =
		profile_text(filter->profile, label_units_get(filter->units, label->key));
	const struct range *range = &filter->range;
	struct quantity size = scale_apply(scale_between(unit, range->unit), label->number);
	return span_equal(size.unit, range->unit) && size.number >= range->low &&
	       size.number <= range->high;
}

// Without a pattern it goes by the range.
static bool any_label_matches(struct label_filter *filter, struct label_list labels,
			      const struct regex *pattern)
{
	vec_for_each (label, &labels) {
		if ((filter->has_key && label->key != filter->key) || !label->text != !pattern)
			continue;
		filter->pair.len = 0;
		if (!filter->has_key) {
			buffer_add(&filter->pair, profile_text(filter->profile, label->key));
			buffer_add_char(&filter->pair, ':');
		}
		buffer_add(&filter->pair, profile_text(filter->profile, label->text));
		if (pattern ? regex_search(pattern, buffer_span(&filter->pair))
			    : is_in_range(filter, label))
			return true;
	}
	return false;
}

static bool set_matches(struct label_filter *filter, struct label_list labels)
{
	if (filter->is_range)
		return any_label_matches(filter, labels, NULL);
	size_t matched = 0;
	vec_for_each (pattern, &filter->patterns)
		matched += any_label_matches(filter, labels, *pattern);
	return filter->has_key ? matched > 0 : matched == filter->patterns.len;
}

static struct error *match_test(const struct profile *profile, const struct label_units *units,
				const char *option, struct span value, struct diag *diag,
				bool **matches_out)
{
	struct span key, test;
	if (!span_cut(value, "=", &key, &test)) {
		test = key;
		key.len = 0;
	}
	CLEANUP(label_filter_deinit)
	struct label_filter filter = {
		.profile = profile,
		.units = units,
		.has_key = key.len > 0,
		.key = strtab_find(profile->strings, key),
	};
	TRY(error_wrap(parse_range(&filter, test), "%s", option));
	if (filter.is_range)
		diag_note(diag, "%s: reading %.*s as a range of numbers, not as a regex", option,
			  SPAN_ARG(test));
	else
		TRY(error_wrap(parse_patterns(&filter, test), "%s", option));

	bool *matches = NEW_ARRAY(bool, profile->label_sets.len);
	for (uint32_t set = 0; set < profile->label_sets.len; set++)
		matches[set] = set_matches(&filter, labels_of(profile, set));
	*matches_out = matches;
	return NULL;
}

struct error *label_filter_match(const struct profile *profile, const struct label_units *units,
				 const char *option, const char *value, struct diag *diag,
				 bool **matches_out)
{
	// Either way, each further test leaves fewer samples.
	bool needs_all = span_is(span_of(option), "tagfocus");
	AUTO_FREE bool *joined = NULL;
	struct span rest = span_of(value), test;
	for (bool has_more = true; has_more;) {
		has_more = span_cut(rest, needs_all ? " && " : " || ", &test, &rest);
		AUTO_FREE bool *matches = NULL;
		TRY(match_test(profile, units, option, test, diag, &matches));
		for (size_t set = 0; joined && set < profile->label_sets.len; set++)
			joined[set] = needs_all ? joined[set] && matches[set]
						: joined[set] || matches[set];
		if (!joined)
			joined = TAKE(matches);
	}
	*matches_out = TAKE(joined);
	return NULL;
}
