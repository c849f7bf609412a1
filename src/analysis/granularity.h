// analysis/granularity.h: what tells two frames apart in a report.
#pragma once

enum granularity {
	GRANULARITY_DEFAULT, // Functions, unless a report knows better.
	GRANULARITY_FUNCTIONS,
	GRANULARITY_FILE_FUNCTIONS,
	GRANULARITY_FILES,
	GRANULARITY_LINES,
	GRANULARITY_ADDRESSES,
};
