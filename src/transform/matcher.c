#include "transform/matcher.h"

void matcher_init(struct matcher *matcher, const struct profile *profile, struct regex *regex)
{
	*matcher = (struct matcher){.regex = regex, .profile = profile};
	if (regex)
		matcher->verdicts = NEW_ARRAY(uint8_t, strtab_count(profile->strings));
}

void matcher_deinit(struct matcher *matcher)
{
	regex_destroy(matcher->regex);
	free(matcher->verdicts);
	*matcher = (struct matcher){0};
}

bool matcher_matches_line(struct matcher *matcher, const struct line *line)
{
	const struct function *function = &matcher->profile->functions.items[line->function];
	return matcher_matches(matcher, function->name) || matcher_matches(matcher, function->file);
}

bool matcher_matches_mapping(struct matcher *matcher, const struct location *location)
{
	return location->mapping != NO_INDEX &&
	       matcher_matches(matcher, matcher->profile->mappings.items[location->mapping].file);
}

bool matcher_matches_location(struct matcher *matcher, const struct location *location)
{
	for (size_t i = 0; i < location->line_count; i++)
		if (matcher_matches_line(matcher, &profile_lines(matcher->profile, location)[i]))
			return true;
	return matcher_matches_mapping(matcher, location);
}
