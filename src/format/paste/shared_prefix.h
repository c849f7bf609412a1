// format/paste/shared_prefix.h: finds a log prefix in text that has no heading to show where it
// ends.
//
// The root of folded stacks may be any text, and is often the same on each line. So a prefix has to
// hold something that no name would: a time, a log level, a quote mark, a rising line number.
#pragma once

#include "base/span.h"

enum prefix_kind {
	PREFIX_NONE,
	PREFIX_DOUBTFUL,  // It could be part of a name as well.
	PREFIX_OF_LOG,	  // Other lines have one like the example.
	PREFIX_OF_FILE,	  // "FILE:", from grep -H.
	PREFIX_OF_NUMBER, // "NUMBER:" or "FILE:NUMBER:", from grep -n.
};

struct shared_prefix {
	enum prefix_kind kind;
	struct span example; // Borrowed from the text.
};

// The outermost prefix that most lines at the start of the text have.
struct shared_prefix shared_prefix_find(struct span text);

static inline bool shared_prefix_is_certain(struct shared_prefix prefix)
{
	return prefix.kind > PREFIX_DOUBTFUL;
}

// Whether the word is a time or a log level.
bool shared_prefix_is_stamp(struct span word);

// How much of the line is such a prefix.
size_t shared_prefix_len(struct shared_prefix prefix, struct span line);
