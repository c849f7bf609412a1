#include "analysis/search.h"
#include "report/page/parts.h"
#include "report/page/totals.h"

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
	struct totals totals =
		totals_count(page->nodes.profile, page->report->measure, search.samples);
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
