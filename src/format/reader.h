// format/reader.h: what each format provides. format/reader_table.c lists them all.
#pragma once

#include "base/diag.h"
#include "base/file.h"
#include "model/profile.h"

// A kind of line that only one format has. It finds a dump anywhere in a log or a document, and
// whatever stands before it on its line shows what was put before the other lines too.
struct heading {
	const char *landmarks[5];	   // Every such line holds one of these.
	bool (*matches)(struct span line); // The line comes trimmed.
};

struct reader {
	const char *name; // As in "reading NAME: ...".
	// By content, cheaply; never by file name. NULL if the heading says all.
	bool (*recognizes)(struct span input);
	// Fills an empty profile, and copies what it keeps. It warns of whatever it had to skip.
	struct error *(*read)(struct span input, struct profile *profile, struct diag *diag);
	// Optional. A format that has no heading may name any line that it is known by.
	struct heading heading;
	// In place of `read`, for text that comes in gigabytes: see format/text/scan.h.
	struct error *(*read_blob)(struct blob input, struct profile *profile, struct diag *diag);
};

static inline struct error *reader_read(const struct reader *reader, struct blob input,
					struct profile *profile, struct diag *diag)
{
	return reader->read ? reader->read(input.bytes, profile, diag)
			    : reader->read_blob(input, profile, diag);
}
