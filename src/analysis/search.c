#include "analysis/search.h"

#include "transform/matcher.h"

void search_deinit(struct search *search)
{
	free(search->nodes);
	free(search->samples);
}

static bool *samples_with(const struct profile *view, const bool *by_location)
{
	bool *by_sample = NEW_ARRAY(bool, view->samples.len);
	for (size_t i = 0; i < view->samples.len; i++) {
		profile_prefetch_beyond(view, i);
		const uint32_t *stack = profile_stack(view, &view->samples.items[i]);
		bool is_found = false;
		for (size_t depth = view->samples.items[i].depth; depth--;)
			is_found |= by_location[stack[depth]];
		by_sample[i] = is_found;
	}
	return by_sample;
}

void search_take_nodes(struct search *search, const struct node_table *nodes,
		       const index_vec *found)
{
	const struct profile *view = nodes->profile;
	const struct step_map *map = &nodes->steps;
	search->nodes = NEW_ARRAY(bool, nodes->nodes.len);
	vec_for_each (node, found)
		search->nodes[*node] = true;
	AUTO_FREE bool *by_location = NEW_ARRAY(bool, view->locations.len);
	for (size_t i = 0; i < view->locations.len; i++)
		for (uint32_t at = map->ends.items[i]; at < map->ends.items[i + 1]; at++)
			by_location[i] |= search->nodes[step_node(map->steps.items[at])];
	search->samples = samples_with(view, by_location);
}

static bool find_whole_name(struct search *search, struct node_table *nodes, struct span text)
{
	if (!span_strip_suffix(&text, " (inline)"))
		span_strip_suffix(&text, " (partial-inline)");
	CLEANUP(vec_deinit) index_vec found = {0};
	for (uint32_t i = 0; i < nodes->nodes.len; i++) {
		str_id function = nodes->nodes.items[i].name;
		if (function && (span_equal(text, profile_text(nodes->profile, function)) ||
				 span_equal(text, node_table_name(nodes, i))))
			vec_push(&found, i);
	}
	if (found.len)
		search_take_nodes(search, nodes, &found);
	return found.len > 0;
}

// A name such as "f main.go:12" or "[libc.so]" is in no string of the profile.
static bool *match_composed_names(struct node_table *nodes, const struct regex *regex)
{
	bool *matches = NEW_ARRAY(bool, nodes->nodes.len);
	for (uint32_t i = 0; i < nodes->nodes.len; i++) {
		struct span name = node_table_name(nodes, i);
		matches[i] =
			name.len != profile_text(nodes->profile, nodes->nodes.items[i].name).len &&
			regex_search(regex, name);
	}
	return matches;
}

// Takes the regex over. Without one it finds nothing.
static bool find_matches(struct search *search, struct node_table *nodes, struct regex *regex)
{
	if (!regex)
		return false;
	const struct profile *view = nodes->profile;
	const struct step_map *map = &nodes->steps;
	CLEANUP(matcher_deinit) struct matcher matcher;
	matcher_init(&matcher, view, regex);
	AUTO_FREE bool *by_name = match_composed_names(nodes, regex);
	AUTO_FREE bool *by_node = NEW_ARRAY(bool, nodes->nodes.len);
	AUTO_FREE bool *by_location = NEW_ARRAY(bool, view->locations.len);
	bool has_match = false;
	for (size_t i = 0; i < view->locations.len; i++) {
		const struct location *location = &view->locations.items[i];
		for (uint32_t at = map->ends.items[i], end = map->ends.items[i + 1]; at < end;
		     at++) {
			uint32_t node = step_node(map->steps.items[at]);
			if (by_name[node] || matcher_matches_mapping(&matcher, location) ||
			    (location->line_count &&
			     matcher_matches_line(&matcher,
						  &profile_lines(view, location)[end - 1 - at])))
				has_match = by_node[node] = by_location[i] = true;
		}
	}
	if (has_match)
		*search = (struct search){TAKE(by_node), samples_with(view, by_location)};
	return has_match;
}

// NULL if the result is no valid regex.
static struct regex *compile_after(const char *prefix, struct span text)
{
	AUTO_FREE char *pattern = memory_printf("%s%.*s", prefix, SPAN_ARG(text));
	struct regex *regex = NULL;
	error_destroy(regex_compile(span_of(pattern), &regex));
	return regex;
}

struct error *search_find(struct search *search, struct node_table *nodes, const char *typed)
{
	*search = (struct search){0};
	struct span text = span_trim(span_of(typed));
	if (find_whole_name(search, nodes, text))
		return NULL;
	struct regex *regex = NULL;
	CLEANUP(error_destroyp) struct error *invalid = regex_compile(text, &regex);
	if (find_matches(search, nodes, regex) ||
	    find_matches(search, nodes, compile_after("(?i)", text)) ||
	    find_matches(search, nodes, compile_after("(?i)\\Q", text)))
		return NULL;
	search_take_nodes(search, nodes, &(index_vec){0});
	return error_wrap(TAKE(invalid), "search: invalid regex");
}

void search_keep_sampled(struct search *search, const struct node_table *nodes,
			 struct measure measure)
{
	const struct profile *view = nodes->profile;
	AUTO_FREE bool *is_used = NEW_ARRAY(bool, view->locations.len);
	for (size_t i = 0; i < view->samples.len; i++) {
		if (!search->samples[i] || weight_is_zero(measure_sample(measure, view, i)))
			continue;
		const uint32_t *stack = profile_stack(view, &view->samples.items[i]);
		for (size_t depth = view->samples.items[i].depth; depth--;)
			is_used[stack[depth]] = true;
	}
	const struct step_map *map = &nodes->steps;
	AUTO_FREE bool *matches = search->nodes;
	search->nodes = NEW_ARRAY(bool, nodes->nodes.len);
	for (size_t i = 0; i < view->locations.len; i++) {
		for (uint32_t at = map->ends.items[i]; is_used[i] && at < map->ends.items[i + 1];
		     at++) {
			uint32_t node = step_node(map->steps.items[at]);
			search->nodes[node] = matches[node];
		}
	}
}
