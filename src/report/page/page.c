#include "report/page/page.h"

#include <float.h>

#include "analysis/names/frame_origin.h"
#include "analysis/names/short_paths.h"
#include "analysis/node_key.h"
#include "model/labels.h"

// The text reports follow pprof, which splits a file by where its functions start.
static void keep_files_whole(struct profile *view)
{
	vec_own(&view->functions);
	vec_for_each (function, &view->functions)
		function->start_line = 0;
}

bool page_is_diff(const struct report *report)
{
	const struct profile *whole = report->whole;
	AUTO_FREE uint8_t *marks = labels_find_marks(whole);
	AUTO_FREE bool *is_in_use = labels_sets_in_use(whole);
	for (size_t set = 0; set < whole->label_sets.len; set++)
		if (is_in_use[set] && marks[set] & MARK_BASE)
			return true;
	return false;
}

struct error *page_check(const struct report *report)
{
	if (report->measure.is_mean && page_is_diff(report))
		return error_new("mean: a diff has none; open each side alone for its means");
	return NULL;
}

void page_drop_foreign_unit(struct report *report)
{
	if (span_is(report->output_unit, "auto") ||
	    units_are_convertible(report->output_unit, report->sample_unit))
		return;
	report->output_unit = SPAN("minimum");
	report->scale = scale_between(report->sample_unit, report->output_unit);
}

void page_init_nodes(struct node_table *nodes, struct report *report)
{
	page_drop_foreign_unit(report);
	report->settings.keeps_unchanged = page_is_diff(report);
	struct node_detail detail = report_node_detail(report);
	if (detail.granularity == GRANULARITY_FILES)
		keep_files_whole(report->view);
	node_table_init(nodes, report->view, &detail);
}

void page_init(struct page *page, struct report *report, struct buffer *out)
{
	*page = (struct page){.report = report, .json.out = out};
	page_init_nodes(&page->nodes, report);
	page->numbers = memory_no_indexes(page->nodes.nodes.len);
	json_write_open(&page->json, '{');
}

void page_deinit(struct page *page)
{
	node_table_deinit(&page->nodes);
	free(page->numbers);
	vec_deinit(&page->mentioned);
}

void page_mention(struct page *page, uint32_t node)
{
	if (node != NO_INDEX && page->numbers[node] == NO_INDEX) {
		page->numbers[node] = (uint32_t)page->mentioned.len;
		vec_push(&page->mentioned, node);
	}
	json_write_integer(&page->json, node == NO_INDEX ? -1 : (int64_t)page->numbers[node]);
}

void page_write_integers(struct page *page, const int64_t *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		json_write_integer(&page->json, values[i]);
}

void page_write_units(struct json_writer *json, struct scale scale, double divide_by)
{
	struct span last = {0};
	json_write_open(json_write_key(json, "units"), '[');
	for (int64_t value = 1; value <= INT64_MAX / 10; value *= 10) {
		struct quantity quantity = scale_apply(scale, value);
		if (value > 1 && span_equal(quantity.unit, last))
			continue;
		last = quantity.unit;
		json_write_open(json, '[');
		json_write_text(json, quantity.unit);
		double size = (double)value / quantity.number * (divide_by > 0 ? divide_by : 1);
		json_write_real(json, MIN(size, DBL_MAX));
		json_write_close(json, ']');
	}
	json_write_close(json, ']');
}

void page_write_label_value(struct page *page, str_id text, int64_t sum, struct span range)
{
	struct json_writer *json = &page->json;
	json_write_open(json, '{');
	json_write_text(json_write_key(json, "text"), profile_text(page->report->view, text));
	json_write_integer(json_write_key(json, "value"), sum);
	if (range.len)
		json_write_text(json_write_key(json, "range"), range);
	json_write_close(json, '}');
}

struct page_key page_key_of(const struct page *page, uint32_t index)
{
	uint64_t hash = node_key(&page->nodes, index);
	struct page_key key;
	for (size_t i = 0; i < PAGE_KEY_CHARS; i++, hash >>= 5)
		key.text[i] = "0123456789abcdefghijklmnopqrstuv"[hash & 31];
	return key;
}

struct error *page_find_nodes(struct page *page, struct page_subject subject, index_vec *nodes)
{
	struct span key = span_of(subject.key);
	for (uint32_t i = 0; key.len == PAGE_KEY_CHARS && i < page->nodes.nodes.len; i++) {
		if (memcmp(page_key_of(page, i).text, key.data, key.len) == 0) {
			vec_push(nodes, i);
			return NULL;
		}
	}
	const struct profile *view = page->nodes.profile;
	CLEANUP(regex_destroyp) struct regex *regex = NULL;
	TRY(filters_compile(view, "function", subject.pattern, &regex));
	for (uint32_t i = 0; regex && i < page->nodes.nodes.len; i++) {
		const struct node *node = &page->nodes.nodes.items[i];
		str_id name = node->name ? node->name : node->file ? node->file : node->object;
		if (regex_search(regex, name ? profile_text(view, name)
					     : node_table_name(&page->nodes, i)))
			vec_push(nodes, i);
	}
	return NULL;
}

// Where a node's code is, which its name may not tell.
struct home {
	str_id file, binary;
	int64_t line;
	bool has_many_files;
};

// Without a start line, the first line that was sampled is the nearest thing.
static void note_line(struct home *home, const struct function *function, const struct line *line)
{
	home->has_many_files |= home->file && function->file && home->file != function->file;
	home->file = home->file ? home->file : function->file;
	int64_t number = function->start_line > 0 ? function->start_line : line->number;
	if (number > 0 && (home->line == 0 || number < home->line))
		home->line = number;
}

// By number. The caller frees the result.
static struct home *find_homes(const struct page *page)
{
	const struct profile *view = page->nodes.profile;
	const struct step_map *map = &page->nodes.steps;
	struct home *homes = NEW_ARRAY(struct home, page->mentioned.len);
	for (size_t i = 0; i < view->locations.len; i++) {
		const struct location *location = &view->locations.items[i];
		uint32_t end = map->ends.items[i + 1];
		for (uint32_t at = map->ends.items[i]; at < end; at++) {
			uint32_t number = page->numbers[step_node(map->steps.items[at])];
			if (number == NO_INDEX)
				continue;
			struct home *home = &homes[number];
			if (!home->binary && location->mapping != NO_INDEX)
				home->binary = view->mappings.items[location->mapping].file;
			if (location->line_count == 0)
				continue;
			const struct line *line = &profile_lines(view, location)[end - 1 - at];
			note_line(home, &view->functions.items[line->function], line);
		}
	}
	return homes;
}

// Files and binaries, each written once.
struct places {
	struct number_map numbers;
	index_vec names;
};

static int64_t number_place(struct places *places, str_id name)
{
	uint32_t number = number_map_intern(&places->numbers, name, (uint32_t)places->names.len);
	if (number == places->names.len)
		vec_push(&places->names, name);
	return number;
}

static void write_function(struct page *page, uint32_t index, const struct home *home,
			   struct places *places)
{
	struct json_writer *json = &page->json;
	const struct node *node = &page->nodes.nodes.items[index];
	struct span name = node_table_name(&page->nodes, index);
	struct span function = profile_text(page->nodes.profile, node->name);
	struct page_key key = page_key_of(page, index);
	str_id file = home->has_many_files ? 0 : home->file;
	int64_t line = node->line ? node->line : file && node->name ? home->line : 0;

	json_write_open(json, '[');
	json_write_text(json, (struct span){key.text, PAGE_KEY_CHARS});
	json_write_text(json, name);
	int64_t numbers[] = {
		number_place(places, file),
		line,
		number_place(places, home->binary),
		frame_origin_guess(function, profile_text(page->nodes.profile, home->file)),
	};
	page_write_integers(page, numbers, ARRAY_LEN(numbers));
	if (!span_equal(function, name))
		json_write_text(json, function);
	json_write_close(json, ']');
}

void page_finish(struct page *page)
{
	struct json_writer *json = &page->json;
	AUTO_FREE struct home *homes = page->mentioned.len ? find_homes(page) : NULL;
	struct places places = {0};
	json_write_open(json_write_key(json, "functions"), '[');
	for (size_t i = 0; i < page->mentioned.len; i++)
		write_function(page, page->mentioned.items[i], &homes[i], &places);
	json_write_close(json, ']');

	json_write_open(json_write_key(json, "places"), '[');
	vec_for_each (name, &places.names)
		json_write_text(json, short_file(profile_text(page->nodes.profile, *name)));
	json_write_close(json, ']');
	json_write_close(json, '}');
	number_map_deinit(&places.numbers);
	vec_deinit(&places.names);
}
