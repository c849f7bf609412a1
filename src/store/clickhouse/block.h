// store/clickhouse/block.h: rows to insert, in the format Native. It goes column by column, so a
// server cannot take a request that was cut short for a smaller one.
#pragma once

#include "store/clickhouse/schema.h"

enum { BLOCK_MAX_COLUMNS = 12 };

// It starts as its table, and zeros.
struct block {
	const struct table *table;
	struct buffer data[BLOCK_MAX_COLUMNS];
	size_t row_count, next_column;
};

void block_deinit(struct block *block);

// The other columns of the row follow, in the table's order.
void block_start_row(struct block *block, int32_t day);
void block_add_number(struct block *block, uint64_t number);
void block_add_text(struct block *block, struct span text);

// Uses the block up.
struct error *block_insert(struct client *client, struct block *block);
