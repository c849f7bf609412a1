#include "model/pushed.h"

#define MARK "# pushed to stacktop" // Stores hold it. The # keeps it out of legends.

void pushed_mark(struct profile *profile)
{
	if (!pushed_is_marked(profile))
		vec_push(&profile->comments, profile_intern(profile, SPAN(MARK)));
}

bool pushed_is_marked(const struct profile *profile)
{
	vec_for_each (comment, &profile->comments)
		if (span_is(profile_text(profile, *comment), MARK))
			return true;
	return false;
}

void pushed_unmark(struct profile *profile)
{
	size_t kept = 0;
	vec_own(&profile->comments);
	vec_for_each (comment, &profile->comments)
		if (!span_is(profile_text(profile, *comment), MARK))
			profile->comments.items[kept++] = *comment;
	profile->comments.len = kept;
}
