#include "transform/prune.h"

#include "base/buffer.h"

static struct span without_arguments(struct span name)
{
	span_strip_prefix(&name, "."); // As PowerPC marks function entries.
	struct span rest = name;
	while (rest.len &&
	       !(rest.data[0] == '(' && !span_starts_with(rest, "(anonymous namespace)")))
		if (!span_strip_prefix(&rest, "operator()"))
			rest = span_skip(rest, 1);
	return span_head(name, name.len - rest.len);
}

// For each function, whether it matches `pattern` and not `exception`, which may be NULL.
static bool *match_functions(const struct profile *profile, const struct regex *pattern,
			     const struct regex *exception)
{
	bool *matches = NEW_ARRAY(bool, profile->functions.len);
	for (size_t i = 0; i < profile->functions.len; i++) {
		str_id name = profile->functions.items[i].name;
		struct span bare = without_arguments(profile_text(profile, name));
		matches[i] = name && regex_search(pattern, bare) &&
			     !(exception && regex_search(exception, bare));
	}
	return matches;
}

static void drop_inner_lines(struct location *location, uint32_t count)
{
	location->first_line += count;
	location->line_count -= count;
}

static void drop_inner_frames(struct sample *sample, uint32_t count)
{
	sample->first_frame += count;
	sample->depth -= count;
}

enum cut { CUT_NOTHING, CUT_CALLEES, CUT_ITSELF };

static enum cut cut_location(const struct profile *profile, struct location *location,
			     const bool *is_dropped)
{
	uint32_t count = location->line_count;
	while (count && !is_dropped[profile_lines(profile, location)[count - 1].function])
		count--;
	if (count == 0)
		return CUT_NOTHING;
	if (count == location->line_count)
		return CUT_ITSELF;
	drop_inner_lines(location, count);
	return CUT_CALLEES;
}

static void cut_sample(const struct profile *profile, struct sample *sample, const uint8_t *cuts)
{
	const uint32_t *stack = profile_stack(profile, sample);
	uint32_t left = sample->depth;
	// Matches at the root stay, or a thread that the runtime started would vanish.
	while (left && cuts[stack[left - 1]] != CUT_NOTHING)
		left--;
	while (left && cuts[stack[left - 1]] == CUT_NOTHING)
		left--;
	if (left)
		drop_inner_frames(sample, cuts[stack[left - 1]] == CUT_ITSELF ? left : left - 1);
}

static struct error *compile_anchored(const struct profile *profile, str_id pattern,
				      struct regex **regex_out)
{
	CLEANUP(buffer_deinit) struct buffer anchored = {0};
	buffer_add_string(&anchored, "^(");
	buffer_add(&anchored, profile_text(profile, pattern));
	buffer_add_string(&anchored, ")$");
	return regex_compile(buffer_span(&anchored), regex_out);
}

struct error *prune_dropped_frames(struct profile *profile)
{
	if (!profile->drop_frames || profile->functions.len == 0)
		return NULL;
	CLEANUP(regex_destroyp) struct regex *drop = NULL;
	CLEANUP(regex_destroyp) struct regex *keep = NULL;
	TRY(error_wrap(compile_anchored(profile, profile->drop_frames, &drop), "drop_frames"));
	if (profile->keep_frames)
		TRY(error_wrap(compile_anchored(profile, profile->keep_frames, &keep),
			       "keep_frames"));

	AUTO_FREE bool *is_dropped = match_functions(profile, drop, keep);
	AUTO_FREE uint8_t *cuts = NEW_ARRAY(uint8_t, profile->locations.len);
	vec_own(&profile->locations);
	vec_own(&profile->samples);
	for (size_t i = 0; i < profile->locations.len; i++)
		cuts[i] = cut_location(profile, &profile->locations.items[i], is_dropped);
	vec_for_each (sample, &profile->samples)
		cut_sample(profile, sample, cuts);
	return NULL;
}

void prune_from(struct profile *view, struct matcher *matcher)
{
	AUTO_FREE bool *matches = match_functions(view, matcher->regex, NULL);
	AUTO_FREE bool *is_last = NEW_ARRAY(bool, view->locations.len);
	vec_own(&view->locations);
	vec_own(&view->samples);
	for (size_t i = 0; i < view->locations.len; i++) {
		struct location *location = &view->locations.items[i];
		is_last[i] = matcher_matches_nameless(matcher, location);
		for (uint32_t line = 0; !is_last[i] && line < location->line_count; line++) {
			is_last[i] = matches[profile_lines(view, location)[line].function];
			if (is_last[i])
				drop_inner_lines(location, line);
		}
	}
	vec_for_each (sample, &view->samples) {
		const uint32_t *stack = profile_stack(view, sample);
		uint32_t callees = 0;
		while (callees < sample->depth && !is_last[stack[callees]])
			callees++;
		if (callees < sample->depth)
			drop_inner_frames(sample, callees);
	}
}

void prune_inlined_calls(struct profile *view)
{
	vec_own(&view->locations);
	vec_own(&view->mappings);
	vec_for_each (location, &view->locations)
		if (location->line_count > 1)
			drop_inner_lines(location, location->line_count - 1);
	vec_for_each (mapping, &view->mappings)
		mapping->has_inline_frames = false;
}
