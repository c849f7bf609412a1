// report/settings.h: the options that shape a report, by the names that the user knows.
#pragma once

#include <math.h>

#include "analysis/granularity.h"
#include "transform/filters.h"
#include "transform/time_range.h"

#define NEVER_FAIL (-INFINITY)

enum sort_order { SORT_FLAT, SORT_CUM };

// The strings are borrowed, and "" means unset.
struct report_settings {
	const char *sample_index, *unit;
	double divide_by;
	bool mean, relative_percentages;

	struct time_ranges times;
	struct filters filters;
	const char *tagroot, *tagleaf;
	bool blame;

	enum granularity granularity;
	bool noinlines, showcolumns;

	enum sort_order sort;
	int64_t nodecount; // -1 leaves it to the report, and 0 means all.
	double nodefraction, edgefraction;
	bool trim, drop_negative, call_tree, compact_labels;

	const char *source_path, *trim_path, *tools;
	bool intel_syntax;

	// Only the page sets these.
	bool inverts;	      // A flame graph starts from the leaves.
	bool keeps_unchanged; // In a diff, what has samples is shown even if they cancel out.

	size_t terminal_columns; // 0 unless the report is text for a terminal.

	bool split_threads; // Numbered threads of a pool get a tree each.
	bool normalize;	    // Set only for a report that does this itself.
	double fail_above;  // In percent; or NEVER_FAIL.
};
