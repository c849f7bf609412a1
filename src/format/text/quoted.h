// format/text/quoted.h: strings in double quotes, with the escapes of JSON and of Go.
#pragma once

#include "base/buffer.h"

// `rest` starts after the opening quote. Takes the string and its closing quote off it, and gives
// the content as written. Without a closing quote it takes all, and returns false.
bool quoted_take(struct span *rest, struct span *content_out);

// Appends the content with its escapes resolved. Unknown escapes stay as they are.
void quoted_decode(struct buffer *out, struct span content);
