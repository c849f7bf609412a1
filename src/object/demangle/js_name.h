// object/demangle/js_name.h: the name and file of a JavaScript frame, the same in V8's profiles and
// in recordings.
#pragma once

#include "base/buffer.h"

static inline struct span js_name_of(struct span function)
{
	return function.len ? function : SPAN("(anonymous)");
}

// Appends the path that a script's file: URL stands for. Any other text is appended as it is.
void js_name_add_file(struct buffer *out, struct span url);
