// format/folded/stray_lines.h: signs that what stands before a count is a log's or a person's, and
// no folded stack. None is proof, since a frame may have any name.
#pragma once

#include "base/span.h"

// Several words, and none of the signs that come with blanks in the name of a function.
bool stray_may_be_sentence(struct span text);

// Such a sentence with a word in lower case, unlike "VM Periodic Task Thread", or "Total:".
bool stray_is_wordy(struct span text);

// Several words, with a time or a log level among the first.
bool stray_is_logged(struct span text);
