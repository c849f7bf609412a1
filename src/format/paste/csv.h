// format/paste/csv.h: splits comma-separated values into cells, as RFC 4180 has them.
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

struct csv {
	size_t width;
	VEC(struct span) cells; // Row by row, as written but without their outer quotes. Borrowed.
	bool has_header;	// The first row names the columns.
	bool is_cut_off;	// In the last row, which is filled up with empty cells.
	bool is_open_ended;	// Nothing ends the last cell, so that may be cut off too.
};

static inline void csv_deinit(struct csv *csv)
{
	vec_deinit(&csv->cells);
}

// Whether the text is rows of one width, with a header or a quoted cell to show that this is no
// accident. With a header, a few lines may come first, and semicolons or tabs may be the separator.
// Other text is mostly given up at once.
bool csv_parse(struct span text, struct csv *csv_out);

static inline size_t csv_height(const struct csv *csv)
{
	return csv->cells.len / csv->width;
}

static inline struct span csv_cell(const struct csv *csv, size_t row, size_t column)
{
	return csv->cells.items[row * csv->width + column];
}

// Appends the cell's value.
void csv_decode(struct buffer *out, struct span cell);
