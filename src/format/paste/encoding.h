// format/paste/encoding.h: text as Windows tools save it.
#pragma once

#include "format/paste/text.h"

// Drops a byte order mark, and turns UTF-16 into UTF-8. Any other bytes stay as they are.
void encoding_to_utf8(struct text *text);

// If the two UTF-16 units are a pair, the first becomes their character.
bool encoding_join_surrogates(uint32_t *high, uint32_t low);
