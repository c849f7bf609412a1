// format/paste/locate.h: finds a format's heading in text that may be a log or a document.
#pragma once

#include "format/reader.h"

// Where the heading starts in the line, or NOT_FOUND.
size_t locate_in_line(const struct heading *heading, struct span line);

struct site {
	size_t line_offset; // Of the heading's line in the text.
	struct span prefix; // What stands before the heading, if more than white space.
	// If the heading is inside a quoted field of a structured log: the field's name and all up
	// to the opening quote.
	struct span field;
	bool field_has_line_break; // Its writer keeps the break at the end of each line.
};

// Finds the first heading. The site borrows from the text.
bool locate_heading(const struct heading *heading, struct span text, struct site *site_out);

// The same, but only inside quoted fields.
bool locate_field(const struct heading *heading, struct span text, struct site *site_out);
