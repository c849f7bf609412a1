// codec/xml.h: text inside XML or HTML, as content or as a quoted attribute.
#pragma once

#include "base/buffer.h"

// The result is valid UTF-8. Invalid bytes and the characters that XML forbids become U+FFFD.
void xml_add_escaped(struct buffer *out, struct span text);

bool xml_allows(uint32_t character);
