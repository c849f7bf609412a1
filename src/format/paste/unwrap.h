// format/paste/unwrap.h: gets the lines of a dump back out of a log.
#pragma once

#include "format/paste/locate.h"
#include "format/paste/text.h"

// `site` is where locate_heading() found the heading in the text. Lines of several writers whose
// dumps are interleaved come out one writer after the other.
void unwrap_dump(struct text *text, const struct heading *heading, struct site site);

// Takes a prefix like `pattern` off every line that has one.
void unwrap_lines(struct text *text, struct span pattern);
