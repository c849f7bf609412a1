// format/dump/go/go_heading.h: the lines that stand around a goroutine's frames.
//
//	goroutine 18 [STATE, 12 minutes, locked to thread labels:{"a": "b"}]:
//	created by NAME in goroutine 1
#pragma once

#include "base/span.h"

struct go_heading {
	struct span state;
	struct span labels; // From the opening brace on, or empty.
	uint32_t minutes;   // That the goroutine has waited.
};

// The line comes trimmed.
bool go_heading_parse(struct span line, struct go_heading *heading_out);

// The name in what follows "created by ".
struct span go_heading_creator(struct span creator);
