// report/page/document.h: the HTML that starts the front end, from a server or from one file.
#pragma once

#include "base/buffer.h"

// It links to the assets, under assets/. `setup` is JSON from codec/json_writer.h.
void document_write_served(struct buffer *out, struct span setup);

// It holds the assets, and the JSON of the whole report in a packed form.
void document_write_standalone(struct buffer *out, struct span report);
