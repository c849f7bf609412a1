#include "transform/frame_filters.h"

#include "model/holder_stacks.h"

enum verdict { FOCUSED = 1, IGNORED = 2, HIDDEN = 4 };

// Keeps the lines for which the matcher says `wanted`. A matching mapping speaks for all of them.
static void retain_lines(struct profile *view, struct location *location, struct matcher *matcher,
			 bool wanted)
{
	if (matcher_matches_mapping(matcher, location)) {
		location->line_count = wanted ? location->line_count : 0;
		return;
	}
	struct line *lines = profile_lines(view, location);
	uint32_t kept = 0;
	for (size_t i = 0; i < location->line_count; i++)
		if (matcher_matches_line(matcher, &lines[i]) == wanted)
			lines[kept++] = lines[i];
	location->line_count = kept;
}

static uint8_t judge_location(struct profile *view, struct location *location,
			      struct name_filters *filters, struct name_matches *matches)
{
	uint8_t verdict = 0;
	if (filters->ignore.regex && matcher_matches_location(&filters->ignore, location)) {
		matches->ignore = true;
		verdict = IGNORED;
	} else if (!filters->focus.regex || matcher_matches_location(&filters->focus, location)) {
		matches->focus = true;
		verdict = FOCUSED;
	}
	if (filters->hide.regex && matcher_matches_location(&filters->hide, location)) {
		matches->hide = true;
		retain_lines(view, location, &filters->hide, false);
		verdict |= location->line_count ? 0 : HIDDEN;
	}
	if (filters->show.regex) {
		bool is_shown = matcher_matches_nameless(&filters->show, location);
		retain_lines(view, location, &filters->show, true);
		is_shown |= location->line_count > 0;
		matches->show |= is_shown;
		verdict |= is_shown ? 0 : HIDDEN;
	}
	return verdict;
}

struct stack_filter {
	const struct profile *view;
	uint8_t *verdicts; // By location.
	uint8_t decisive;  // The verdict after which the rest of a stack does not matter.
	bool hides;
	index_vec frames; // The new stacks, if it hides.
};

static bool filter_stack(void *context, struct sample *sample, size_t index)
{
	struct stack_filter *filter = context;
	const uint32_t *stack = profile_stack(filter->view, sample);
	profile_prefetch_stack(filter->view, index + SAMPLES_AHEAD);
	uint8_t seen = 0;
	for (size_t i = 0; i < sample->depth && !(seen & filter->decisive); i++)
		seen |= filter->verdicts[stack[i]];
	if ((seen & (FOCUSED | IGNORED)) != FOCUSED)
		return false;
	if (!filter->hides)
		return true;

	index_vec *frames = &filter->frames;
	vec_reserve(frames, sample->depth);
	size_t first = frames->len;
	for (size_t i = 0; i < sample->depth; i++) {
		frames->items[frames->len] = stack[i];
		frames->len += !(filter->verdicts[stack[i]] & HIDDEN);
	}
	sample->first_frame = first;
	sample->depth = (uint32_t)(frames->len - first);
	return sample->depth > 0;
}

// So that a filtered file is blamed without the hidden frames.
static void hide_in_holder_stacks(struct profile *view, const uint8_t *verdicts)
{
	vec_own(&view->holder_stacks);
	vec_own(&view->holder_frames);
	vec_for_each (stack, &view->holder_stacks) {
		uint32_t *frames = holder_stacks_frames(view, stack), kept = 0;
		for (size_t i = 0; i < stack->depth; i++)
			if (!(verdicts[frames[i]] & HIDDEN))
				frames[kept++] = frames[i];
		stack->depth = kept;
	}
}

struct name_matches frame_filters_apply(struct profile *view, struct name_filters *filters)
{
	struct name_matches matches = {0};
	bool edits_lines = filters->hide.regex || filters->show.regex;
	if (!edits_lines && !filters->focus.regex && !filters->ignore.regex)
		return matches;
	if (edits_lines) {
		vec_own(&view->locations);
		vec_own(&view->lines);
	}

	AUTO_FREE uint8_t *verdicts = NEW_ARRAY(uint8_t, view->locations.len);
	struct stack_filter filter = {.view = view, .verdicts = verdicts};
	filter.decisive = filters->ignore.regex ? IGNORED : FOCUSED;
	for (size_t i = 0; i < view->locations.len; i++) {
		verdicts[i] = judge_location(view, &view->locations.items[i], filters, &matches);
		filter.hides |= verdicts[i] & HIDDEN;
	}
	if (filter.hides)
		vec_reserve(&filter.frames, view->frames.len);
	profile_retain_samples(view, filter_stack, &filter);
	if (filter.hides) {
		vec_deinit(&view->frames);
		view->frames = filter.frames;
		hide_in_holder_stacks(view, verdicts);
	}
	return matches;
}

static bool cut_callers(void *context, struct sample *sample, UNUSED size_t index)
{
	const struct stack_filter *filter = context;
	const uint32_t *stack = profile_stack(filter->view, sample);
	while (sample->depth && !filter->verdicts[stack[sample->depth - 1]])
		sample->depth--;
	return sample->depth > 0;
}

// Also cuts the inlined callers of the outermost matching line.
static bool starts_stack(const struct profile *view, struct location *location,
			 struct matcher *start)
{
	if (matcher_matches_mapping(start, location))
		return true;
	for (uint32_t count = location->line_count; count; count--)
		if (matcher_matches_line(start, &profile_lines(view, location)[count - 1])) {
			location->line_count = count;
			return true;
		}
	return false;
}

bool frame_filters_show_from(struct profile *view, struct matcher *start)
{
	vec_own(&view->locations);
	AUTO_FREE uint8_t *verdicts = NEW_ARRAY(uint8_t, view->locations.len);
	bool has_matched = false;
	for (size_t i = 0; i < view->locations.len; i++) {
		verdicts[i] = starts_stack(view, &view->locations.items[i], start);
		has_matched |= verdicts[i];
	}
	profile_retain_samples(view, cut_callers,
			       &(struct stack_filter){.view = view, .verdicts = verdicts});
	return has_matched;
}
