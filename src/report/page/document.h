// report/page/document.h: the HTML that starts the front end, from a server or from one file.
#pragma once

#include "base/buffer.h"

// Both hold all of ui/, since a request for each file would delay the first picture.

// `module` is the file of ui/ that starts the page.
// `setup` is JSON from codec/json_writer.h. The server's security policy must allow the nonce.
void document_write_served(struct buffer *out, const char *module, const char *nonce,
			   struct span setup);

// `report` is the JSON of all that the page will show.
void document_write_standalone(struct buffer *out, struct span report);
