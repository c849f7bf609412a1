// format/paste/unwrap.h: gets the lines of a dump back out of a log.
#pragma once

#include "format/paste/locate.h"
#include "format/paste/text.h"

// `site` is where locate_heading() found the heading, and is kept up to date. Returns whether the
// heading then starts its line. Dumps that several writers interleaved come out one after the
// other.
bool unwrap_dump(struct text *text, const struct heading *heading, struct site *site);

// For formats without a heading: if the text is a log in JSON, leaves the lines that were logged.
void unwrap_records(struct text *text);

// Takes a prefix like `pattern` off every line that has one.
void unwrap_lines(struct text *text, struct span pattern);
