// base/utf8.h: text that ought to be UTF-8. As in Go, each invalid byte counts as one U+FFFD.
#pragma once

#include "base/buffer.h"

#define UTF8_REPLACEMENT 0xfffdU

// Takes one character off `rest`, which must not be empty.
uint32_t utf8_next(struct span *rest);

size_t utf8_count(struct span text);
bool utf8_is_valid(struct span text);

void utf8_add_character(struct buffer *out, uint32_t character);

// Adds the text with U+FFFD in place of each invalid byte.
void utf8_add_repaired(struct buffer *out, struct span text);

// Adds the text with `\xNN` in place of whatever could steer a terminal. Tabs and line feeds stay.
void utf8_add_printable(struct buffer *out, struct span text);

// These fill up with blanks to `width` characters.
void utf8_add_right_aligned(struct buffer *buffer, struct span text, size_t width);
void utf8_add_left_aligned(struct buffer *buffer, struct span text, size_t width);
