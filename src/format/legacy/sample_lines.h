// format/legacy/sample_lines.h: the body of the text formats that have one "NUMBERS @ ADDRESSES"
// line for each sample.
#pragma once

#include "format/legacy/address_stacks.h"
#include "format/lines.h"

// Moves to the next line that is neither blank nor a comment, and trims it.
bool sample_lines_next(struct lines *lines);

// Takes a line "NAME = VALUE", if one comes next.
bool sample_lines_take_attribute(struct lines *lines, struct span *name_out,
				 struct span *value_out);

// Splits what stands before the "@" into exactly two numbers.
struct error *sample_lines_parse_pair(struct span numbers, int64_t *first_out, int64_t *second_out);

struct sample_numbers {
	int64_t values[4];
	bool has_object_size;
	int64_t object_size;
};

// Makes sense of what stands before the "@".
typedef struct error *sample_parser(const void *context, struct span numbers,
				    struct sample_numbers *sample_out);

// Reads the samples after the current line, and then the memory map.
struct error *sample_lines_read(struct lines *lines, sample_parser *parse, const void *context,
				struct profile *profile);
