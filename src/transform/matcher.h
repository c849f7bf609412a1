// transform/matcher.h: a regex that is run once for each distinct string of a profile.
#pragma once

#include "codec/regex.h"
#include "model/profile.h"

// All zeros is unset.
struct matcher {
	struct regex *regex;
	const struct profile *profile;
	uint8_t *verdicts;	    // By str_id: 0 until tried, then 1 plus whether it matched.
	uint8_t *function_verdicts; // Likewise, by function.
	uint8_t *nameless_verdicts; // Likewise, by the file of a frame that has no name.
	bool skips_nameless;	    // Only names that the profile holds count, as in pprof.
};

// Takes the regex over; NULL leaves the matcher unset. It serves the strings and functions
// that there are so far.
void matcher_init(struct matcher *matcher, const struct profile *profile, struct regex *regex);
void matcher_deinit(struct matcher *matcher);

static inline bool matcher_matches(struct matcher *matcher, str_id text)
{
	if (!matcher->verdicts[text])
		matcher->verdicts[text] =
			1 + regex_search(matcher->regex, profile_text(matcher->profile, text));
	return matcher->verdicts[text] - 1;
}

// By the name or the file of its function.
bool matcher_matches_line(struct matcher *matcher, const struct line *line);

// By what reports print for a frame without a name: [FILE] or <unknown>.
bool matcher_matches_nameless(struct matcher *matcher, const struct location *location);

// By the file of its mapping, or as a frame without a name.
bool matcher_matches_mapping(struct matcher *matcher, const struct location *location);

// By its mapping or any line.
bool matcher_matches_location(struct matcher *matcher, const struct location *location);
