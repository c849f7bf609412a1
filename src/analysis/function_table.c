#include "analysis/function_table.h"

#include "analysis/diff/comparison.h"
#include "analysis/graph/graph.h"

static void count_rows(const struct function_table_request *request, struct function_table *table)
{
	CLEANUP(graph_deinit) struct graph graph;
	graph_init(&graph, request->nodes, request->measure, false);
	vec_for_each (index, &graph.shown) {
		const struct vertex *vertex = &graph.vertices.items[*index];
		vec_push(&table->rows, {vertex->node, .flat = weight_value(vertex->flat),
					.cum = weight_value(vertex->cum)});
	}
}

// `row_by_node` leads to the rows that were made so far.
static void add_changes(const struct changes *changes, bool is_cum, uint32_t *row_by_node,
			struct function_table *table)
{
	vec_for_each (change, &changes->list) {
		if (row_by_node[change->node] == NO_INDEX) {
			row_by_node[change->node] = (uint32_t)table->rows.len;
			vec_push(&table->rows, {change->node});
		}
		struct function_row *row = &table->rows.items[row_by_node[change->node]];
		*(is_cum ? &row->cum : &row->flat) = change_size(change);
		*(is_cum ? &row->base_cum : &row->base_flat) = change->before;
		row->marks |= (change->is_new ? IS_NEW : 0) | (change->is_gone ? IS_GONE : 0);
		if (change->exceeds_noise)
			row->marks |= is_cum ? CUM_EXCEEDS_NOISE : FLAT_EXCEEDS_NOISE;
	}
}

static struct error *compare_sides(const struct function_table_request *request,
				   struct function_table *table)
{
	struct comparison_request sides = {request->whole, request->nodes, request->measure.column};
	CLEANUP(comparison_deinit) struct comparison comparison;
	TRY(comparison_init(&comparison, &sides));
	table->judges_noise = noise_is_judged(&comparison.noise);
	AUTO_FREE uint32_t *row_by_node = memory_no_indexes(request->nodes->nodes.len);
	add_changes(&comparison.cum, true, row_by_node, table);
	add_changes(&comparison.flat, false, row_by_node, table);
	return NULL;
}

static void drop_shrunken_rows(struct function_table *table)
{
	size_t kept = 0;
	vec_for_each (row, &table->rows)
		if ((row->flat ? row->flat : row->cum) >= 0)
			table->rows.items[kept++] = *row;
	table->rows.len = kept;
}

struct error *function_table_init(struct function_table *table,
				  const struct function_table_request *request)
{
	*table = (struct function_table){0};
	if (request->is_diff)
		TRY(compare_sides(request, table));
	else
		count_rows(request, table);
	if (request->drops_negative)
		drop_shrunken_rows(table);
	return NULL;
}

void function_table_deinit(struct function_table *table)
{
	vec_deinit(&table->rows);
}
