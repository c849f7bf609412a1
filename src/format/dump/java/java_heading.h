// format/dump/java/java_heading.h: the line above a Java thread's frames. Every library and server
// has its own, so this looks for the parts, in any order: a name, ids and a state.
#pragma once

#include "base/span.h"

struct java_heading {
	struct span name, state;
	struct span details; // What follows the name.
	int64_t id;	     // By which the dump refers to the thread, or 0.
	int64_t tid;	     // The system's id if it is given, else the same.
};

// For a quoted name with a priority or an id, which no other text has. The line comes trimmed.
bool java_heading_parse(struct span line, struct java_heading *heading_out);

// For any line that is taken to be a heading.
struct java_heading java_heading_parse_any(struct span line);

// Whether the line has a quoted name at its start, a state, or the word "thread".
bool java_heading_is_likely(struct span line);

// The first of Thread.State's names in the text, or the empty span.
struct span java_heading_find_state(struct span text);

// The first id in the text, as in "Id=13" or "tid=0xd", or 0.
int64_t java_heading_find_id(struct span text);
