// format/paste/unwrap.h: gets the lines of a dump back out of a log.
#pragma once

#include "format/paste/locate.h"
#include "format/paste/text.h"

enum { MOST_LAYERS = 4 }; // A log of a log of a log.

// `site` is where locate_heading() found the heading, and is kept up to date. Returns whether the
// heading then starts its line. Dumps that several writers interleaved come out one after the
// other.
bool unwrap_dump(struct text *text, const struct heading *heading, struct site *site);

// A key serves as the heading of JSON.
extern const struct heading unwrap_json_key;

// If a quoted field in the first `reach` bytes holds JSON, leaves what was logged in that field.
bool unwrap_json_field(struct text *text, size_t reach);
