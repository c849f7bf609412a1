#include "analysis/diff/comparison.h"
#include "analysis/graph/graph.h"
#include "report/page/parts.h"
#include "report/page/totals.h"

enum row_mark { FLAT_EXCEEDS_NOISE = 1, CUM_EXCEEDS_NOISE = 2, IS_NEW = 4, IS_GONE = 8 };

struct row {
	uint32_t node, marks;
	int64_t flat, cum; // In a diff, the changes.
	int64_t base_flat, base_cum;
};

struct table {
	VEC(struct row) rows;
	bool judges_noise;
};

static void table_deinit(struct table *table)
{
	vec_deinit(&table->rows);
}

static void count_rows(struct page *page, struct table *table)
{
	CLEANUP(graph_deinit) struct graph graph;
	graph_init(&graph, &page->nodes, page->report->measure, false);
	vec_for_each (index, &graph.shown) {
		const struct vertex *vertex = &graph.vertices.items[*index];
		vec_push(&table->rows, {vertex->node, .flat = weight_value(vertex->flat),
					.cum = weight_value(vertex->cum)});
	}
}

// `row_by_node` leads to the rows that were made so far.
static void add_changes(const struct changes *changes, bool is_cum, uint32_t *row_by_node,
			struct table *table)
{
	vec_for_each (change, &changes->list) {
		if (row_by_node[change->node] == NO_INDEX) {
			row_by_node[change->node] = (uint32_t)table->rows.len;
			vec_push(&table->rows, {change->node});
		}
		struct row *row = &table->rows.items[row_by_node[change->node]];
		*(is_cum ? &row->cum : &row->flat) = change_size(change);
		*(is_cum ? &row->base_cum : &row->base_flat) = change->before;
		row->marks |= (change->is_new ? IS_NEW : 0) | (change->is_gone ? IS_GONE : 0);
		if (change->exceeds_noise)
			row->marks |= is_cum ? CUM_EXCEEDS_NOISE : FLAT_EXCEEDS_NOISE;
	}
}

static struct error *compare_sides(struct page *page, struct table *table)
{
	struct comparison_request request = {page->report->whole, &page->nodes,
					     page->report->measure.column};
	CLEANUP(comparison_deinit) struct comparison comparison;
	TRY(comparison_init(&comparison, &request));
	table->judges_noise = noise_is_judged(&comparison.noise);
	AUTO_FREE uint32_t *row_by_node = memory_no_indexes(page->nodes.nodes.len);
	add_changes(&comparison.cum, true, row_by_node, table);
	add_changes(&comparison.flat, false, row_by_node, table);
	return NULL;
}

static void drop_shrunken_rows(struct table *table)
{
	size_t kept = 0;
	vec_for_each (row, &table->rows)
		if ((row->flat ? row->flat : row->cum) >= 0)
			table->rows.items[kept++] = *row;
	table->rows.len = kept;
}

static int compare_rows(const void *left, const void *right, UNUSED void *context)
{
	const struct row *a = left, *b = right;
	int order = COMPARE(MAX(magnitude(b->cum), magnitude(b->flat)),
			    MAX(magnitude(a->cum), magnitude(a->flat)));
	return order ? order : COMPARE(a->node, b->node);
}

struct error *page_write_table(struct page *page, size_t max_rows)
{
	CLEANUP(table_deinit) struct table table = {0};
	bool is_diff = page_is_diff(page->report);
	if (is_diff)
		TRY(compare_sides(page, &table));
	else
		count_rows(page, &table);
	if (page->report->settings.drop_negative)
		drop_shrunken_rows(&table);
	if (table.rows.len > max_rows)
		vec_sort(&table.rows, compare_rows, NULL);

	struct json_writer *json = &page->json;
	json_write_open(json, '{');
	json_write_integer(json_write_key(json, "count"), (int64_t)table.rows.len);
	json_write_bool(json_write_key(json, "judgesNoise"), table.judges_noise);
	json_write_open(json_write_key(json, "rows"), '[');
	table.rows.len = MIN(table.rows.len, max_rows);
	vec_for_each (row, &table.rows) {
		int64_t numbers[] = {row->flat, row->cum, row->base_flat, row->base_cum,
				     row->marks};
		json_write_open(json, '[');
		page_mention(page, row->node);
		page_write_integers(page, numbers, is_diff ? ARRAY_LEN(numbers) : 2);
		json_write_close(json, ']');
	}
	json_write_close(json, ']');
	json_write_close(json, '}');
	return NULL;
}
