// format/folded/folded.h: a line for each stack, as flame graph tools write it: "main;parse;hash
// 12".
#pragma once

#include "format/reader.h"

extern const struct reader folded_reader;

// Whether a line of the text is a stack of several frames, and cannot be prose.
bool folded_has_sure_stack(struct span text);
