// codec/dot.h: text inside the quotes of Graphviz's DOT language.
#pragma once

#include "base/buffer.h"

// A quote and a backslash get a backslash, and a line break becomes `\l`. Other bytes stay.
static inline void dot_add_escaped(struct buffer *out, struct span text)
{
	for (size_t i = 0; i < text.len; i++) {
		char c = text.data[i];
		if (c == '"' || c == '\\' || c == '\n')
			buffer_add_char(out, '\\');
		buffer_add_char(out, c == '\n' ? 'l' : c);
	}
}
