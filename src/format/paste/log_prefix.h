// format/paste/log_prefix.h: the prefix of a log, in text that has no heading to show where it
// ends.
//
// The root of folded stacks may be any text. So a prefix must start its line with what only a
// logger writes there: a clock, "[INFO]", "level=", "[pod/", a quote mark, a line number.
#pragma once

#include "format/paste/text.h"

// Whether the line starts so.
bool log_prefix_starts(struct span line);

// Takes off the outermost prefix that most lines have, and says whether there was one.
bool log_prefix_remove(struct text *text);
