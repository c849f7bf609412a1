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
		matches[i] = span_contains(name, text) || (regex && regex_search(regex, name));
		has_match |= matches[i];
	}
	return has_match ? NULL : error_wrap(TAKE(invalid), "search: invalid regex");
}

// Returns, by sample, whether it has a match. `is_used` is by location.
static bool *match_samples(const struct page *page, const bool *matches, bool *is_used)
{
	const struct profile *view = page->nodes.profile;
	const struct step_map *map = &page->nodes.steps;
	AUTO_FREE bool *has_match = NEW_ARRAY(bool, view->locations.len);
	for (size_t i = 0; i < view->locations.len; i++)
		for (uint32_t at = map->ends.items[i]; at < map->ends.items[i + 1]; at++)
			has_match[i] |= matches[step_node(map->steps.items[at])];

	bool *is_counted = NEW_ARRAY(bool, view->samples.len);
	for (size_t i = 0; i < view->samples.len; i++) {
		if (weight_is_zero(measure_sample(page->report->measure, view, i)))
			continue;
		const struct sample *sample = &view->samples.items[i];
		const uint32_t *stack = profile_stack(view, sample);
		bool is_found = false;
		for (size_t depth = 0; depth < sample->depth; depth++) {
			is_found |= has_match[stack[depth]];
			is_used[stack[depth]] = true;
		}
		is_counted[i] = is_found;
	}
	return is_counted;
}

struct error *page_write_search(struct page *page, const char *text)
{
	const struct profile *view = page->nodes.profile;
	const struct step_map *map = &page->nodes.steps;
	AUTO_FREE bool *matches = NEW_ARRAY(bool, page->nodes.nodes.len);
	TRY(search_nodes(&page->nodes, text, matches));
	AUTO_FREE bool *is_used = NEW_ARRAY(bool, view->locations.len);
	AUTO_FREE bool *is_counted = match_samples(page, matches, is_used);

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
