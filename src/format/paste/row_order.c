#include "format/paste/row_order.h"

#include "base/hash.h"

static uint64_t hash_text(const struct profile *profile, str_id id)
{
	struct span text = profile_text(profile, id);
	return hash_bytes(text.data, text.len);
}

static uint64_t hash_sample(const struct profile *profile, const struct sample *sample)
{
	uint64_t hash = 0;
	for (uint32_t i = 0; i < sample->depth; i++) {
		const struct location *location =
			&profile->locations.items[profile_stack(profile, sample)[i]];
		const struct line *line = profile_lines(profile, location);
		hash = hash_mix(
			hash,
			line ? hash_text(profile, profile->functions.items[line->function].name)
			     : location->address);
	}
	struct label_set set = profile->label_sets.items[sample->label_set];
	for (uint32_t i = set.first; i < set.first + set.count; i++)
		hash = hash_mix(hash, hash_text(profile, profile->labels.items[i].text));
	return hash;
}

// The same for the same stacks, labels and counts, in whatever order they were read.
static uint64_t digest_profile(const struct profile *profile)
{
	uint64_t digest = 0;
	for (size_t i = 0; i < profile->samples.len; i++)
		digest += hash_sample(profile, &profile->samples.items[i]) *
			  (uint64_t)*profile_values(profile, i);
	return digest;
}

static struct error *read_in_order(struct log_export *export, enum row_order order,
				   text_reader *read, struct profile *profile, struct diag *diag)
{
	CLEANUP(buffer_deinit) struct buffer log = {0};
	log_export_write(export, order, &log);
	return read(buffer_span(&log), profile, diag);
}

struct vote {
	size_t count;
	enum row_order order;
	uint64_t digest;
	bool is_split;
};

static void cast_vote(struct vote *vote, enum row_order order, uint64_t digest)
{
	if (vote->count++ == 0)
		*vote = (struct vote){1, order, digest};
	vote->is_split |= digest != vote->digest;
}

static bool choose_order(struct log_export *export, text_reader *read, struct diag *diag,
			 enum row_order *order_out)
{
	struct vote all = {0}, clean = {0};
	for (enum row_order order = export->first_order; order <= export->last_order; order++) {
		CLEANUP(profile_destroyp) struct profile *profile = profile_create();
		CLEANUP(diag_deinit) struct diag warnings = {0};
		struct error *err = read_in_order(export, order, read, profile, &warnings);
		uint64_t digest = err ? 0 : digest_profile(profile);
		cast_vote(&all, order, digest);
		if (!err && !warnings.kept.len)
			cast_vote(&clean, order, digest);
		error_destroy(err);
	}
	const struct vote *vote = clean.count ? &clean : &all;
	// Rows that a service has shuffled can read well by chance.
	if (all.is_split && !vote->is_split)
		diag_warn(
			diag,
			"the times do not give the order of the CSV file's rows; using the one that reads without a fault");
	*order_out = vote->order;
	return !vote->is_split;
}

struct error *row_order_read(struct log_export *export, text_reader *read, struct profile *profile,
			     struct diag *diag)
{
	enum row_order order = export->first_order;
	if (order != export->last_order && !choose_order(export, read, diag, &order))
		return error_new(
			"the order of the CSV file's rows cannot be told from their times or "
			"their text; export the log oldest first, with its times");
	TRY(read_in_order(export, order, read, profile, diag));
	if (export->csv.is_cut_off)
		diag_warn(diag, "the CSV file is cut off in its last row");
	return NULL;
}
