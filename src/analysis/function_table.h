// analysis/function_table.h: flat and cum of every node that has any, in no order.
#pragma once

#include "analysis/measure.h"
#include "analysis/nodes.h"

enum row_mark { FLAT_EXCEEDS_NOISE = 1, CUM_EXCEEDS_NOISE = 2, IS_NEW = 4, IS_GONE = 8 };

struct function_row {
	uint32_t node, marks;
	int64_t flat, cum; // In a diff, the changes.
	int64_t base_flat, base_cum;
};

struct function_table {
	VEC(struct function_row) rows;
	bool judges_noise;
};

struct function_table_request {
	const struct profile *whole; // Before the filters.
	struct node_table *nodes;
	struct measure measure;
	bool is_diff, drops_negative;
};

// Call function_table_deinit() whether or not this fails.
struct error *function_table_init(struct function_table *table,
				  const struct function_table_request *request);
void function_table_deinit(struct function_table *table);
