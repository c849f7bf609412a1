// format/paste/decoration.h: what terminals, browsers and chat programs add to any text.
#pragma once

#include "format/paste/text.h"

#define NO_BREAK_SPACE "\xc2\xa0"

// Removes colour codes, links and table bars, and mends no-break spaces, lone carriage returns,
// syslog's escapes and lines that a container runtime has split. Each is done to all of the text if
// its first `sample_len` bytes show the need.
void decoration_remove(struct text *text, size_t sample_len);

// Resolves backslash escapes, quoted or not, if there is one for a line break. This would damage
// Windows paths, so it is a last resort.
bool decoration_remove_escapes(struct text *text);

// Leaves what a browser would show of an HTML page.
void decoration_remove_html(struct text *text);

// Some viewers put a blank line after every line. This undoes it if the text at `offset` is so.
void decoration_remove_double_spacing(struct text *text, size_t offset);
