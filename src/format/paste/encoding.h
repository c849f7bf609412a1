// format/paste/encoding.h: text as Windows tools save it.
#pragma once

#include "base/error.h"
#include "format/paste/text.h"

// Drops a byte order mark, and turns UTF-16 into UTF-8. Any other bytes stay as they are.
struct error *encoding_to_utf8(struct text *text);
