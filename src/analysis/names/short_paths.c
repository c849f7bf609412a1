#include "analysis/names/short_paths.h"

static bool strip_through_last(struct span *text, size_t limit, const char *marker)
{
	size_t end = 0;
	for (size_t at; (at = span_find(span_skip(span_head(*text, limit), end),
					span_of(marker))) != NOT_FOUND;)
		end += at + strlen(marker);
	*text = span_skip(*text, end);
	return end > 0;
}

struct span short_function(struct span name)
{
	// The arguments of a generic function have import paths too.
	strip_through_last(&name, span_find_char(name, '['), "/vendor/");
	return name;
}

struct span short_file(struct span file)
{
	static const char *const markers[] = {
		"/vendor/",	   "/pkg/mod/",	     "/go/src/",       "/site-packages/",
		"/dist-packages/", "/node_modules/", "/registry/src/",
	};
	for (size_t i = 0; i < ARRAY_LEN(markers); i++)
		if (strip_through_last(&file, file.len, markers[i]))
			return file;
	// Such as /usr/lib/go-1.19/src/.
	size_t root = span_find(file, SPAN("/go-1."));
	struct span before, after;
	return root != NOT_FOUND && span_cut(span_skip(file, root), "/src/", &before, &after)
		       ? after
		       : file;
}

struct span common_folder(struct span a, struct span b)
{
	size_t slash = span_find_last_char(span_common_start(a, b), '/');
	return span_head(a, slash == NOT_FOUND ? 0 : slash + 1);
}

struct span short_function_without_path(struct span name)
{
	size_t end = 0;
	while (end < name.len && !strchr("([< ", name.data[end]))
		end++;
	// Only Go has a package and a dot after the last slash; C++ has operator/.
	size_t slash = span_find_last_char(span_head(name, end), '/');
	struct span rest = span_skip(name, slash + 1);
	return slash != NOT_FOUND && span_find_char(rest, '.') != NOT_FOUND ? rest : name;
}
