// format/paste/log_export.h: gets the log back out of the table that a log service exports.
//
// Such a table mostly has its newest row first, and services differ in how they order the many rows
// that share a millisecond. So the times may leave several orders possible.
#pragma once

#include "format/paste/csv.h"
#include "format/reader.h"

enum row_order {
	ROWS_AS_WRITTEN,
	ROWS_REVERSED,
	TIMES_REVERSED, // Rows of the same time stay as written.
};

struct log_row {
	size_t index;	 // In the table.
	size_t moment;	 // The first of the run of rows that have its time.
	uint32_t writer; // Numbered as they appear.
};

struct log_export {
	struct csv csv; // The caller parses it; the rest starts as zeros.
	size_t text_column;
	VEC(struct log_row) rows;
	enum row_order first_order, last_order; // These and those between are possible.
};

void log_export_deinit(struct log_export *export);

// Takes the largest column that holds the heading for the log's text, if there is one.
bool log_export_find(struct log_export *export, const struct heading *heading);

// Appends the log, one writer after the other.
void log_export_write(struct log_export *export, enum row_order order, struct buffer *out);
