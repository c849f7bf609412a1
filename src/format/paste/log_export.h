// format/paste/log_export.h: gets the log back out of the table that a log service exports.
#pragma once

#include "format/paste/csv.h"
#include "format/reader.h"

struct log_row {
	size_t index;	 // In the table.
	size_t moment;	 // The first of the run of rows that have its time.
	uint32_t writer; // Numbered as they appear.
};

struct log_export {
	struct csv csv; // The caller parses it; the rest starts as zeros.
	size_t text_column;
	VEC(struct log_row) rows;
	const struct heading *heading; // The one that was found.
	bool has_times, times_rise, times_fall;
};

void log_export_deinit(struct log_export *export);

// Takes the largest column that holds the heading for the log's text, if there is one.
bool log_export_find(struct log_export *export, const struct heading *heading);

// Appends the log, one writer after the other and oldest first. Unless it `takes_any_order`, it is
// an error if neither the times nor the text show the order.
struct error *log_export_write(struct log_export *export, bool takes_any_order, struct buffer *out,
			       struct diag *diag);
