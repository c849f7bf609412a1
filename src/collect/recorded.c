#include "collect/recorded.h"

#include "base/path.h"
#include "model/copier.h"
#include "sampler/settings.h"
#include "transform/idle.h"

struct series {
	store_labels labels;
	index_vec samples;
};

struct split {
	struct profile *whole;
	const struct target *target;
	VEC(struct series) series;
	struct number_map indexes; // By the hash of their labels.
};

static void split_deinit(struct split *split)
{
	vec_for_each (series, &split->series) {
		vec_deinit(&series->labels);
		vec_deinit(&series->samples);
	}
	vec_deinit(&split->series);
	number_map_deinit(&split->indexes);
}

// The user's labels win, and may make one series of many.
static uint32_t find_series(struct split *split, struct process_labels of)
{
	CLEANUP(vec_deinit) store_labels labels = {0};
	vec_append(&labels, split->target->labels.items, split->target->labels.len);
	store_labels_set(&labels, SPAN("process"), profile_text(split->whole, of.process));
	store_labels_set(&labels, SPAN("unit"), profile_text(split->whole, of.unit));
	store_labels_set(&labels, SPAN("container"), profile_text(split->whole, of.container));
	vec_for_each (label, &split->target->overrides)
		store_labels_set(&labels, label->key, label->value);

	uint32_t index =
		number_map_intern(&split->indexes, batch_series_key(SPAN(""), SPAN(""), &labels),
				  (uint32_t)split->series.len);
	if (index == split->series.len) {
		vec_push(&split->series, {labels});
		labels = (store_labels){0};
	}
	return index;
}

static str_id find_text(struct profile *profile, uint32_t label_set, const char *key)
{
	const struct label *label = labels_find_text(labels_of(profile, label_set),
						     profile_intern(profile, span_of(key)));
	return label ? label->text : 0;
}

static void share_out_samples(struct split *split)
{
	struct profile *whole = split->whole;
	AUTO_FREE uint32_t *series_of = memory_no_indexes(whole->label_sets.len);
	for (uint32_t i = 0; i < whole->samples.len; i++) {
		uint32_t set = whole->samples.items[i].label_set;
		if (series_of[set] == NO_INDEX)
			series_of[set] = find_series(
				split, (struct process_labels){find_text(whole, set, "process"),
							       find_text(whole, set, "unit"),
							       find_text(whole, set, "container")});
		vec_push(&split->series.items[series_of[set]].samples, i);
	}
}

static bool is_program(struct span path)
{
	struct span name = path_base(path);
	return span_starts_with(path, "/") && !span_starts_with(path, "//") &&
	       !span_ends_with(name, ".so") && !span_contains(name, ".so.") &&
	       !span_ends_with(name, ".map");
}

// The first mapping counts as the main program.
static void copy_program(struct copier *copier, const struct series *series)
{
	const struct profile *whole = copier->from;
	vec_for_each (index, &series->samples) {
		const struct sample *sample = &whole->samples.items[*index];
		for (size_t i = sample->depth; i-- > 0;) {
			uint32_t mapping =
				whole->locations.items[profile_stack(whole, sample)[i]].mapping;
			if (mapping != NO_INDEX &&
			    is_program(profile_text(whole, whole->mappings.items[mapping].file))) {
				copier_mapping(copier, mapping);
				return;
			}
		}
	}
	if (series->samples.len && whole->mappings.len)
		copier_mapping(copier, 0); // For many processes it is blank.
}

static struct error *pack_series(const struct profile *whole, const struct series *series,
				 packed_profile_vec *packed)
{
	CLEANUP(profile_destroyp) struct profile *part = profile_create();
	CLEANUP(copier_deinit) struct copier copier;
	copier_init_sparse(&copier, whole, part);
	part->axis = (struct time_axis){0}; // A store keeps no times within a profile.
	copy_program(&copier, series);
	vec_for_each (index, &series->samples)
		copier_sample(&copier, *index);
	struct hash128 id;
	TRY(batch_identify(part, &series->labels, &id));
	vec_push(packed, {0});
	packed_profile_pack(part, &series->labels, id, &vec_last(packed));
	return NULL;
}

struct error *recorded_pack(const struct target *target, struct profile *profile,
			    const struct recording *recording,
			    const struct symbolize_settings *symbols, struct diag *diag,
			    packed_profile_vec *packed)
{
	TRY(symbolize_profile(profile, symbols, diag));
	idle_add_labels(profile);

	CLEANUP(split_deinit) struct split split = {profile, target};
	share_out_samples(&split);
	vec_for_each (labels, &recording->living)
		find_series(&split, *labels);
	vec_for_each (series, &split.series)
		TRY(pack_series(profile, series, packed));
	return NULL;
}
