#include "target/maps.h"

#include <sys/sysmacros.h>

static bool take_number(struct span *rest, unsigned base, const char *separator, uint64_t *out)
{
	return span_take_u64(rest, base, out) && span_strip_prefix(rest, separator);
}

// START-LIMIT PERMISSIONS OFFSET MAJOR:MINOR INODE PATH
static bool parse_line(struct span text, struct maps_line *line)
{
	struct span permissions;
	uint64_t major, minor;
	if (!take_number(&text, 16, "-", &line->range.start) ||
	    !take_number(&text, 16, " ", &line->range.limit) ||
	    !span_next_field(&text, ' ', &permissions) ||
	    !take_number(&text, 16, " ", &line->range.offset) ||
	    !take_number(&text, 16, ":", &major) || !take_number(&text, 16, " ", &minor) ||
	    !span_take_u64(&text, 10, &line->inode))
		return false;
	line->is_executable = span_find_char(permissions, 'x') != NOT_FOUND;
	line->device = makedev(major, minor);
	line->path = span_trim_left(text);
	return true;
}

bool maps_next(struct span *rest, struct maps_line *line_out)
{
	for (struct span text; span_next_field(rest, '\n', &text);)
		if (parse_line(text, line_out))
			return true;
	return false;
}
