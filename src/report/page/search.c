#include "report/page/search.h"

#include "report/page/parts.h"
#include "report/page/totals.h"

static bool has_capital(const char *text)
{
	for (; *text; text++)
		if (*text >= 'A' && *text <= 'Z')
			return true;
	return false;
}

struct error *search_nodes(struct node_table *nodes, const char *text, bool *matches)
{
	CLEANUP(regex_destroyp) struct regex *regex = NULL;
	CLEANUP(error_destroyp) struct error *invalid = regex_compile(span_of(text), &regex);
	if (!invalid && !has_capital(text)) {
		AUTO_FREE char *pattern = memory_printf("(?i)%s", text);
		regex_destroy(TAKE(regex));
		invalid = regex_compile(span_of(pattern), &regex);
	}
	bool has_match = false;
	for (uint32_t i = 0; i < nodes->nodes.len; i++) {
		struct span name = node_table_name(nodes, i);
		struct span function = profile_text(nodes->profile, nodes->nodes.items[i].name);
		matches[i] = span_contains(name, text) || (regex && regex_search(regex, name)) ||
			     (regex && function.len && function.len < name.len &&
			      regex_search(regex, function));
		has_match |= matches[i];
	}
	return has_match ? NULL : error_wrap(TAKE(invalid), "search: invalid regex");
}

bool *search_samples(const struct node_table *nodes, const bool *matches)
{
	const struct profile *view = nodes->profile;
	const struct step_map *map = &nodes->steps;
	AUTO_FREE bool *by_location = NEW_ARRAY(bool, view->locations.len);
	for (size_t i = 0; i < view->locations.len; i++)
		for (uint32_t at = map->ends.items[i]; at < map->ends.items[i + 1]; at++)
			by_location[i] |= matches[step_node(map->steps.items[at])];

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

// By location, whether one of the samples has it and a value. The caller frees the result.
static bool *find_used_locations(const struct page *page, const bool *is_counted)
{
	const struct profile *view = page->nodes.profile;
	bool *is_used = NEW_ARRAY(bool, view->locations.len);
	for (size_t i = 0; i < view->samples.len; i++) {
		if (!is_counted[i] ||
		    weight_is_zero(measure_sample(page->report->measure, view, i)))
			continue;
		const uint32_t *stack = profile_stack(view, &view->samples.items[i]);
		for (size_t depth = view->samples.items[i].depth; depth--;)
			is_used[stack[depth]] = true;
	}
	return is_used;
}

struct error *page_write_search(struct page *page, const char *text)
{
	const struct profile *view = page->nodes.profile;
	const struct step_map *map = &page->nodes.steps;
	AUTO_FREE bool *matches = NEW_ARRAY(bool, page->nodes.nodes.len);
	TRY(search_nodes(&page->nodes, text, matches));
	AUTO_FREE bool *is_counted = search_samples(&page->nodes, matches);
	AUTO_FREE bool *is_used = find_used_locations(page, is_counted);

	struct json_writer *json = &page->json;
	json_write_open(json, '{');
	json_write_open(json_write_key(json, "keys"), '[');
	for (size_t i = 0; i < view->locations.len; i++) {
		for (uint32_t at = map->ends.items[i]; is_used[i] && at < map->ends.items[i + 1];
		     at++) {
			uint32_t node = step_node(map->steps.items[at]);
			if (!matches[node])
				continue;
			matches[node] = false;
			struct page_key key = page_key_of(page, node);
			json_write_text(json, (struct span){key.text, PAGE_KEY_CHARS});
		}
	}
	json_write_close(json, ']');
	struct page_totals totals = page_totals_count(page, is_counted);
	page_totals_write(page, "total", &totals);
	json_write_close(json, '}');
	return NULL;
}
