#include "base/path.h"

static struct span without_closing_slashes(struct span path)
{
	while (path.len > 1 && path.data[path.len - 1] == '/')
		path.len--;
	return path;
}

struct span path_base(struct span path)
{
	if (path.len == 0)
		return SPAN(".");
	path = without_closing_slashes(path);
	size_t slash = span_find_last_char(path, '/');
	return slash == NOT_FOUND || path.len == 1 ? path : span_skip(path, slash + 1);
}

struct span path_folder(struct span path)
{
	size_t slash = span_find_last_char(path, '/');
	return slash == NOT_FOUND ? SPAN(".") : without_closing_slashes(span_head(path, slash + 1));
}

void path_clean(struct buffer *out, struct span path)
{
	out->len = 0;
	bool is_absolute = span_starts_with(path, "/");
	if (is_absolute)
		buffer_add_char(out, '/');

	size_t root_len = out->len;
	size_t fixed_len = out->len; // The root or leading "..", which a later ".." cannot remove.
	for (struct span element; span_next_field(&path, '/', &element);) {
		bool is_parent = span_is(element, "..");
		if (element.len == 0 || span_is(element, "."))
			continue;
		if (is_parent && out->len > fixed_len) {
			size_t slash = span_find_last_char(buffer_span(out), '/');
			out->len = slash == NOT_FOUND ? 0 : MAX(slash, root_len);
		} else if (!is_parent || !is_absolute) {
			if (out->len > root_len)
				buffer_add_char(out, '/');
			buffer_add(out, element);
			fixed_len = is_parent ? out->len : fixed_len;
		}
	}
	if (out->len == 0)
		buffer_add_char(out, '.');
}

bool path_is_plainly_clean(struct span path)
{
	if (path.len == 0 || path.data[0] == '.' || path.data[path.len - 1] == '/')
		return false;
	for (size_t i = 1; i < path.len; i++)
		if (path.data[i - 1] == '/' && (path.data[i] == '/' || path.data[i] == '.'))
			return false;
	return true;
}
