// report/annotate/source_listing.h: the source lines of the functions that a report's pattern
// matches, with their values. This is the data of -list, -weblist and the web interface's source
// view.
#pragma once

#include "report/annotate/listing.h"
#include "report/annotate/source_search.h"

struct source_line {
	int64_t number; // 0 for samples without a line.
	struct span text;
	struct tally tally;
	bool is_stray; // It has values, but lies outside the text that was found, and has no text.
};

// The part of a function that lies in one file.
struct source_routine {
	struct span function;
	struct span file;     // As reports name it. Empty if the profile has none.
	const char *found_at; // The file that was read, or NULL.
	const char *problem;  // Why none was, or NULL. All lines are stray then.
	struct tally tally;   // As in -top: a sample that passes several lines counts once.
	VEC(struct source_line) lines; // In order.
};

// Everything in it lasts while both it and the report do.
struct source_listing {
	VEC(struct source_routine) routines; // By function, then by file.
	VEC(struct source_file) files;
};

// It is an error if no function with samples matches. Files that are missing or of another version
// are warnings. Call source_listing_deinit() whether or not this fails.
struct error *source_listing_init(struct source_listing *listing, struct report *report,
				  enum listing_match match);
void source_listing_deinit(struct source_listing *listing);
