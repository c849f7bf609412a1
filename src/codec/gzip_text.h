// codec/gzip_text.h: unpacks large gzipped text without holding all of it: see base/spill.h.
#pragma once

#include "base/file.h"

// Replaces the content by its text. Anything else, and damaged data too, is left for
// compression_unpack().
struct error *gzip_text_unpack(struct blob *content, uint64_t max_bytes);
