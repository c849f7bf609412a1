// report/page/document.h: the HTML that starts the front end, from a server or from one file.
#pragma once

#include "base/buffer.h"

// Both hold all of ui/, since a request for each file would delay the first picture.

struct served_document {
	const char *module; // The file of ui/ that starts the page.
	const char *nonce;  // The server's security policy must allow it.
	struct span setup;  // JSON from codec/json_writer.h.
	// URLs that the page is sure to fetch. The server can work on them while the scripts load.
	// NULL ends the list.
	const char *const *preloads;
};

void document_write_served(struct buffer *out, const struct served_document *document);

// `report` is the JSON of all that the page will show.
void document_write_standalone(struct buffer *out, struct span report);
