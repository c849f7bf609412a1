// format/reader.h: from the bytes of any known format to a profile.
#pragma once

#include "base/diag.h"
#include "model/profile.h"

struct reader {
	const char *name; // As in "reading NAME: ...".
	// By content, cheaply; never by file name.
	bool (*recognizes)(struct span input);
	// Fills an empty profile, and copies what it keeps. It warns of whatever it had to skip.
	struct error *(*read)(struct span input, struct profile *profile, struct diag *diag);
};

// Unpacks the input if need be, to at most `max_bytes`, and reads it into an empty profile.
// Several threads may read at once.
struct error *reader_read_any(struct span input, uint64_t max_bytes, struct profile *profile,
			      struct diag *diag);
