// transform/filters.h: narrows a view to the samples, frames and labels that the user asked for.
#pragma once

#include "base/diag.h"
#include "codec/regex.h"
#include "model/labels.h"

// The options of the same names. The strings are borrowed; NULL or "" means unset.
struct filters {
	const char *focus, *ignore, *hide, *show, *show_from, *prune_from;
	const char *tagfocus, *tagignore, *tagshow, *taghide;
	bool keeps_base_label; // Whatever tagshow and taghide say.
	bool skips_nameless;   // See struct matcher.
};

// It warns of each filter that matches nothing. An error starts with the name of the option.
struct error *filters_apply(struct profile *view, const struct filters *filters,
			    const struct label_units *units, struct diag *diag);

// Compiles the value of an option, or gives NULL for an unset one. A value that is no valid regex
// but is the whole name of a function, such as main.(*T).Put, selects that function.
struct error *filters_compile(const struct profile *profile, const char *option, const char *value,
			      struct regex **regex_out);

// These give the errors that the two above would, before there is a profile. They pass whatever
// looks like a function's name.
struct error *filters_check(const struct filters *filters);
struct error *filters_check_pattern(const char *option, const char *value);
