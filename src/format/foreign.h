// format/foreign.h: files that people mistake for profiles, so that an error can name them.
#pragma once

#include "base/span.h"

struct foreign_format {
	const char *name;     // As in "this is NAME".
	const char *remedy;   // Or NULL.
	bool may_hold_stacks; // It is text, and a dump may have been pasted into it.
	bool is_markup;
};

// NULL if the input is nothing that we know.
const struct foreign_format *foreign_format_of(struct span input);

// The same by a mark anywhere in the text. That is only evidence once no reader has claimed it.
const struct foreign_format *foreign_format_in(struct span text);
