#include "analysis/label_totals.h"

#include <inttypes.h>

#include "base/sort.h"
#include "model/units.h"

static struct span key_of(const void *total, void *strings)
{
	return strtab_text(strings, ((const struct label_total *)total)->key);
}

static uint64_t heaviest_first(const void *total, UNUSED void *strings)
{
	return sort_descending(
		magnitude(weight_value(((const struct label_total *)total)->weight)));
}

static struct span value_of(const void *total, void *strings)
{
	return strtab_text(strings, ((const struct label_total *)total)->value);
}

label_total_vec label_totals_count(struct profile *view, struct measure measure,
				   const struct label_units *units, struct span unit)
{
	AUTO_FREE bool *is_in_use = labels_sets_in_use(view);
	AUTO_FREE struct weight *set_weights = NEW_ARRAY(struct weight, view->label_sets.len);
	for (size_t i = 0; i < view->samples.len; i++)
		weight_add(&set_weights[view->samples.items[i].label_set],
			   measure_sample(measure, view, i));

	label_total_vec totals = {0};
	CLEANUP(number_map_deinit) struct number_map known = {0};
	CLEANUP(buffer_deinit) struct buffer name = {0};
	for (uint32_t set = 0; set < view->label_sets.len; set++) {
		struct label_list labels = labels_of(view, is_in_use[set] ? set : 0);
		vec_for_each (label, &labels) {
			str_id value = label->text;
			if (!value) {
				struct span from =
					profile_text(view, label_units_get(units, label->key));
				name.len = 0;
				scale_add_label(&name, scale_between(from, unit), label->number);
				value = profile_intern(view, buffer_span(&name));
			}
			uint32_t next = (uint32_t)totals.len;
			uint32_t index =
				number_map_intern(&known, number_pair(label->key, value), next);
			if (index == next)
				vec_push(&totals, {label->key,
						   value,
						   {0},
						   !label->text,
						   INT64_MAX,
						   INT64_MIN});
			struct label_total *total = &totals.items[index];
			weight_add(&total->weight, set_weights[set]);
			total->lowest = MIN(total->lowest, label->number);
			total->highest = MAX(total->highest, label->number);
		}
	}
	vec_sort_by(&totals, view->strings, {.text = key_of}, {.number = heaviest_first},
		    {.text = value_of});
	return totals;
}

void label_total_add_range(const struct profile *view, const struct label_units *units,
			   const struct label_total *total, struct buffer *filter)
{
	struct span unit = profile_text(view, label_units_get(units, total->key));
	if (!scale_automatic(unit).from)
		unit = SPAN("");
	buffer_add(filter, profile_text(view, total->key));
	buffer_printf(filter, "=%" PRId64 "%.*s", total->lowest, SPAN_ARG(unit));
	if (total->highest != total->lowest)
		buffer_printf(filter, ":%" PRId64 "%.*s", total->highest, SPAN_ARG(unit));
}
