// model/units.h: units of memory and time, and conversion between them.
#pragma once

#include "base/buffer.h"

// Counts with fractions are held in millionths, and always shown as counts.
#define MICROCOUNT_UNIT "microcount"
enum { MICROCOUNTS = 1000000 };

struct unit;

// A conversion. The names are looked up once, since it is applied to many values.
struct scale {
	const struct unit *from; // NULL if it is unknown, and values stay as they are.
	const struct unit *to;	 // NULL to choose one for each value.
	struct span unknown_name;
};

// Names ignore case and a plural s. A target of "auto" or "minimum" means the largest unit that
// leaves a value at 1 or more. The scale borrows `to`.
struct scale scale_between(struct span from, struct span to);

static inline struct scale scale_automatic(struct span from)
{
	return scale_between(from, SPAN("auto"));
}

struct quantity {
	double number;
	struct span unit;
};

struct quantity scale_apply(struct scale scale, int64_t value);

// Such as "1.50s". What rounds to zero is "0".
void scale_add_label(struct buffer *out, struct scale scale, int64_t value);

// Whether the names are equal, or are units of the same thing.
bool units_are_convertible(struct span a, struct span b);
