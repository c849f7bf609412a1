// format/reader_table.h: from the bytes of any known format to a profile.
#pragma once

#include "format/reader.h"

// Unpacks the input if need be, to at most `max_bytes`, and reads it into an empty profile.
// Several threads may read at once.
struct error *reader_read_any(struct blob input, uint64_t max_bytes, struct profile *profile,
			      struct diag *diag);

// The rows of the table, then NULL.
const struct reader *reader_at(size_t index);
