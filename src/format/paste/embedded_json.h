// format/paste/embedded_json.h: finds JSON objects in a document or a log, without parsing them.
#pragma once

#include "base/buffer.h"

// Takes all up to the end of the next object off `rest`, if that opens in the first `reach` bytes.
// One that is never closed ends with its code block, or with the text.
bool embedded_json_next(struct span *rest, size_t reach, struct span *object_out);

// Appends an object that lies in `text`. What stands before it on its first line is the pattern of
// the prefixes to take off its other lines.
void embedded_json_extract(struct buffer *out, struct span text, struct span object);
