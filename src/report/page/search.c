#include "report/page/search.h"

#include "report/page/parts.h"
#include "report/page/totals.h"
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

struct error *page_write_search(struct page *page, const char *text)
{
	CLEANUP(search_deinit) struct search search;
	TRY(search_find(&search, &page->nodes, text));
	search_keep_sampled(&search, &page->nodes, page->report->measure);

	struct json_writer *json = &page->json;
	json_write_open(json, '{');
	json_write_open(json_write_key(json, "keys"), '[');
	for (uint32_t i = 0; i < page->nodes.nodes.len; i++) {
		if (!search.nodes[i])
			continue;
		struct page_key key = page_key_of(page, i);
		json_write_text(json, (struct span){key.text, PAGE_KEY_CHARS});
	}
	json_write_close(json, ']');
	struct page_totals totals = page_totals_count(page, search.samples);
	page_totals_write(page, "total", &totals);
	json_write_close(json, '}');
	return NULL;
}

struct file_list {
	struct number_map numbers, written;
	index_vec names;
};

static void write_file_of(struct page *page, struct file_list *files, uint32_t function,
			  str_id source, str_id binary)
{
	int64_t entry[3] = {function};
	const str_id names[] = {source, binary};
	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		entry[i + 1] =
			number_map_intern(&files->numbers, names[i], (uint32_t)files->names.len);
		if (entry[i + 1] == (int64_t)files->names.len)
			vec_push(&files->names, names[i]);
	}
	uint32_t next = (uint32_t)files->written.count;
	uint64_t key = hash_mix(number_pair(source, binary), function);
	if (number_map_intern(&files->written, key, next) == next)
		page_write_integers(page, entry, ARRAY_LEN(entry));
}

void page_write_searched_files(struct page *page)
{
	const struct profile *view = page->nodes.profile;
	const struct step_map *map = &page->nodes.steps;
	struct json_writer *json = &page->json;
	struct file_list files = {0};
	json_write_open(json_write_key(json, "filesOf"), '[');
	for (size_t i = 0; i < view->locations.len; i++) {
		const struct location *location = &view->locations.items[i];
		str_id binary = location->mapping == NO_INDEX
					? 0
					: view->mappings.items[location->mapping].file;
		for (uint32_t at = map->ends.items[i], end = map->ends.items[i + 1]; at < end;
		     at++) {
			uint32_t function = page->numbers[step_node(map->steps.items[at])];
			const struct line *line =
				location->line_count ? &profile_lines(view, location)[end - 1 - at]
						     : NULL;
			if (function != NO_INDEX)
				write_file_of(page, &files, function,
					      line ? view->functions.items[line->function].file : 0,
					      binary);
		}
	}
	json_write_close(json, ']');
	json_write_open(json_write_key(json, "files"), '[');
	vec_for_each (name, &files.names)
		json_write_text(json, profile_text(view, *name));
	json_write_close(json, ']');
	number_map_deinit(&files.numbers);
	number_map_deinit(&files.written);
	vec_deinit(&files.names);
}
