// report/annotate/listing.h: what the listings of source lines and of instructions have in common.
#pragma once

#include "report/report.h"

// Show either with weight_value().
struct tally {
	struct weight flat, cum;
	uint32_t last_sample; // The last to be counted in `cum`, plus one.
};

// Counts one frame of a sample. A sample counts once in `cum`, however often it comes by.
static inline void tally_count(struct tally *tally, struct weight weight, uint32_t sample,
			       bool is_leaf)
{
	if (is_leaf)
		weight_add(&tally->flat, weight);
	if (tally->last_sample != sample + 1)
		weight_add(&tally->cum, weight);
	tally->last_sample = sample + 1;
}

static inline void tally_add(struct tally *to, const struct tally *more)
{
	weight_add(&to->flat, more->flat);
	weight_add(&to->cum, more->cum);
}

// Whether it is zero, or goes under -drop_negative.
bool tally_is_left_out(const struct tally *tally, const struct report *report);

// Orders by the size of flat, then of cum, the largest first.
int tally_compare(const struct tally *a, const struct tally *b);

// What the report's pattern is tried on.
enum listing_match { MATCH_FUNCTIONS, MATCH_FUNCTIONS_AND_FILES };

bool listing_matches(const struct profile *profile, const struct function *function,
		     const struct regex *pattern, enum listing_match match);

MAKES_ERROR struct error *listing_no_match(const struct report *report);

// As report_value(), but "." for zero.
struct span listing_value(struct report *report, int64_t value);

// The lines of the text reports: the first, the one below a routine's name, and the start of a row.
void listing_add_total(struct report *report, struct buffer *out);
void listing_add_sums(struct report *report, struct buffer *out, int64_t flat, int64_t cum);
void listing_add_values(struct report *report, struct buffer *out, int64_t flat, int64_t cum);

#define LISTING_ROUTINE "ROUTINE ======================== "
