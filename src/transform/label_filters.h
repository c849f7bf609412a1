// transform/label_filters.h: the values of -tagfocus and -tagignore.
//
//	RE,RE...	each pattern matches some "key:value"
//	KEY=RE,RE...	any pattern matches a value of the key
//	[KEY=]RANGE	a number is N, N:, :N or N:M, inclusive; each may have a unit
//	TEST && TEST	for tagfocus, all of several such tests
//	TEST || TEST	for tagignore, any of them
#pragma once

#include "base/diag.h"
#include "model/labels.h"

// Says for each label set whether it matches. The caller frees the result.
struct error *label_filter_match(const struct profile *profile, const struct label_units *units,
				 const char *option, const char *value, struct diag *diag,
				 bool **matches_out);
