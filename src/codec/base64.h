// codec/base64.h: reads base64, of either alphabet, with or without padding.
#pragma once

#include "base/buffer.h"

// Appends the bytes. It returns false if the text is no base64.
bool base64_decode(struct span text, struct buffer *out);
