#include "transform/merge/unlisted.h"

#include "model/builder.h"
#include "model/labels.h"

// By name: whether every cut table has its row. NULL if there is no cut table.
static bool *find_listed(const struct profile *profile)
{
	str_id key = strtab_find(profile->strings, SPAN(CUT_TABLE_LABEL_KEY));
	if (key == NO_INDEX)
		return NULL;
	size_t name_count = strtab_count(profile->strings);
	AUTO_FREE uint32_t *row_counts = NEW_ARRAY(uint32_t, name_count);
	CLEANUP(number_map_deinit) struct number_map tables = {0}, rows = {0};
	for (uint32_t i = 0; i < profile->samples.len; i++) {
		const struct sample *sample = &profile->samples.items[i];
		const struct label *table =
			labels_find_text(labels_of(profile, sample->label_set), key);
		if (!table)
			continue;
		number_map_intern(&tables, table->text, i);
		const struct location *row =
			sample->depth ? &profile->locations.items[*profile_stack(profile, sample)]
				      : NULL;
		if (!row || !row->line_count)
			continue;
		str_id name = profile->functions.items[profile_lines(profile, row)->function].name;
		row_counts[name] +=
			number_map_intern(&rows, number_pair(table->text, name), i) == i;
	}
	bool *is_listed = NEW_ARRAY(bool, name_count);
	for (size_t name = 0; name < name_count; name++)
		is_listed[name] = row_counts[name] == tables.count;
	return is_listed;
}

static void warn(const struct profile *profile, const index_vec *names, struct diag *diag)
{
	enum { MOST_NAMES = 3 };
	CLEANUP(buffer_deinit) struct buffer list = {0};
	for (size_t i = 0; i < MIN(names->len, MOST_NAMES); i++)
		buffer_printf(&list, "%s%s", i ? ", " : "",
			      profile_string(profile, names->items[i]));
	if (names->len > MOST_NAMES)
		buffer_printf(&list, " and %zu more", names->len - MOST_NAMES);
	diag_warn(diag,
		  "a pasted table is cut short, so [unlisted] stands for what it has no row for: "
		  "%s; print tables with -nodecount=0 -nodefraction=0",
		  buffer_string(&list));
}

// Removes the lines of unlisted functions, and lists their names. The result says by location
// whether its innermost function was one.
static bool *remove_lines(struct profile *profile, const bool *is_listed, index_vec *names)
{
	bool *ends_unlisted = NEW_ARRAY(bool, profile->locations.len);
	AUTO_FREE bool *is_named = NEW_ARRAY(bool, strtab_count(profile->strings));
	CLEANUP(vec_deinit) VEC(struct line) kept = {0};
	for (uint32_t i = 0; i < profile->locations.len; i++) {
		const struct location *location = &profile->locations.items[i];
		kept.len = 0;
		for (uint32_t at = 0; at < location->line_count; at++) {
			struct line line = profile_lines(profile, location)[at];
			str_id name = profile->functions.items[line.function].name;
			ends_unlisted[i] |= at == 0 && !is_listed[name];
			if (is_listed[name])
				vec_push(&kept, line);
			else if (!is_named[name])
				vec_push(names, name);
			is_named[name] = true;
		}
		if (kept.len < location->line_count)
			profile_set_lines(profile, i, kept.items, kept.len);
	}
	return ends_unlisted;
}

void unlisted_combine(struct profile *profile, struct diag *diag)
{
	AUTO_FREE bool *is_listed = find_listed(profile);
	if (!is_listed)
		return;
	CLEANUP(vec_deinit) index_vec names = {0};
	AUTO_FREE bool *ends_unlisted = remove_lines(profile, is_listed, &names);
	if (!names.len)
		return;
	warn(profile, &names, diag);

	CLEANUP(builder_deinit) struct builder builder = {profile};
	uint32_t unlisted = builder_named_frame(&builder, SPAN("[unlisted]"), SPAN(""), 0);
	AUTO_FREE uint8_t *marks = labels_find_marks(profile);
	index_vec frames = {0};
	vec_for_each (sample, &profile->samples) {
		const uint32_t *stack = profile_stack(profile, sample);
		sample->first_frame = frames.len;
		if (!(marks[sample->label_set] & MARK_CUM_ONLY) &&
		    (!stack || ends_unlisted[stack[0]]))
			vec_push(&frames, unlisted);
		for (uint32_t i = 0; i < sample->depth; i++)
			if (!ends_unlisted[stack[i]] ||
			    profile->locations.items[stack[i]].line_count)
				vec_push(&frames, stack[i]);
		sample->depth = (uint32_t)(frames.len - sample->first_frame);
	}
	vec_deinit(&profile->frames);
	profile->frames = frames;
}
