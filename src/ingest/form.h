// ingest/form.h: the fields of a multipart/form-data body.
#pragma once

#include "base/error.h"
#include "base/span.h"

struct form_field {
	const char *name;
	struct span content; // It borrows from the body. Its data stays NULL if there is none.
};

// Fills in the fields of these names, and skips all others.
struct error *form_read(struct span content_type, struct span body, struct form_field *fields,
			size_t count);
