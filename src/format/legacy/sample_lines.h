// format/legacy/sample_lines.h: the body of the text formats that have one "NUMBERS @ ADDRESSES"
// line for each sample.
#pragma once

#include "base/diag.h"
#include "format/legacy/address_stacks.h"
#include "format/text/lines.h"

// Splits what stands before the "@" into exactly two numbers.
struct error *sample_lines_parse_pair(struct span numbers, int64_t *first_out, int64_t *second_out);

struct sample_numbers {
	int64_t values[4];
	bool has_object_size;
	int64_t object_size;
};

struct sample_format {
	bool (*is_heading)(struct span line);
	// Makes sense of what stands before the "@".
	struct error *(*parse)(void *context, struct span numbers,
			       struct sample_numbers *sample_out);
	// Says whether the samples after another heading add to those so far. NULL if they never
	// do.
	bool (*goes_on)(void *context, struct span heading);
	// The count that the headings promise, less the samples parsed. NULL if they give none.
	const int64_t *missing;
	void *context;
};

// Reads the samples after the current line, and then the memory map. Where Go has written a
// sample's frames below it, as lines "# ADDRESS NAME+OFFSET FILE:LINE", they are its stack.
struct error *sample_lines_read(struct lines *lines, const struct sample_format *format,
				struct profile *profile, struct diag *diag);
