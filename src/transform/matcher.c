#include "transform/matcher.h"

#include "base/path.h"

void matcher_init(struct matcher *matcher, const struct profile *profile, struct regex *regex)
{
	*matcher = (struct matcher){.regex = regex, .profile = profile};
	if (!regex)
		return;
	matcher->function_verdicts = NEW_ARRAY(uint8_t, profile->functions.len);
	matcher->nameless_verdicts = NEW_ARRAY(uint8_t, strtab_count(profile->strings));
	matcher->verdicts = NEW_ARRAY(uint8_t, strtab_count(profile->strings));
}

void matcher_deinit(struct matcher *matcher)
{
	regex_destroy(matcher->regex);
	free(matcher->verdicts);
	free(matcher->function_verdicts);
	free(matcher->nameless_verdicts);
	*matcher = (struct matcher){0};
}

bool matcher_matches_line(struct matcher *matcher, const struct line *line)
{
	const struct function *function = &matcher->profile->functions.items[line->function];
	uint8_t *verdict = &matcher->function_verdicts[line->function];
	if (!*verdict)
		*verdict = 1 + (matcher_matches(matcher, function->name) ||
				matcher_matches(matcher, function->file));
	return *verdict - 1;
}

bool matcher_matches_nameless(struct matcher *matcher, const struct location *location)
{
	if (matcher->skips_nameless)
		return false;
	const struct profile *profile = matcher->profile;
	str_id file =
		location->mapping == NO_INDEX ? 0 : profile->mappings.items[location->mapping].file;
	if (!matcher->nameless_verdicts[file]) {
		struct span bare = file ? path_base(profile_text(profile, file)) : SPAN("unknown");
		AUTO_FREE char *printed = memory_printf(file ? "[%.*s]" : "<%.*s>", SPAN_ARG(bare));
		// pprof: it never tries this name, so only a pattern that needs the brackets does.
		matcher->nameless_verdicts[file] =
			1 + (regex_search(matcher->regex, span_of(printed)) &&
			     !regex_search(matcher->regex, bare));
	}
	bool matches = matcher->nameless_verdicts[file] - 1;
	for (size_t i = 0; matches && i < location->line_count; i++)
		matches = !profile->functions.items[profile_lines(profile, location)[i].function]
				   .name;
	return matches;
}

bool matcher_matches_mapping(struct matcher *matcher, const struct location *location)
{
	if (location->mapping != NO_INDEX &&
	    matcher_matches(matcher, matcher->profile->mappings.items[location->mapping].file))
		return true;
	return matcher_matches_nameless(matcher, location);
}

bool matcher_matches_location(struct matcher *matcher, const struct location *location)
{
	for (size_t i = 0; i < location->line_count; i++)
		if (matcher_matches_line(matcher, &profile_lines(matcher->profile, location)[i]))
			return true;
	return matcher_matches_mapping(matcher, location);
}
