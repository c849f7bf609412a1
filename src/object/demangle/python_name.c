#include "object/demangle/python_name.h"

static bool is_separator(char c)
{
	return c == '/' || c == '\\';
}

// Where the component that ends at `end` starts.
static size_t component_start(struct span path, size_t end)
{
	while (end && !is_separator(path.data[end - 1]))
		end--;
	return end;
}

// Such a folder is on the import path, so all that is below it is a module's full name.
static bool holds_libraries(struct span folder)
{
	if (span_is(folder, "site-packages") || span_is(folder, "dist-packages") ||
	    span_is(folder, "lib-dynload") || span_is(folder, "Lib") ||
	    span_ends_with(folder, ".zip") || span_ends_with(folder, ".egg"))
		return true;
	uint64_t major;
	return (span_strip_prefix(&folder, "python") || span_strip_prefix(&folder, "pypy")) &&
	       span_take_u64(&folder, 10, &major) && (!folder.len || folder.data[0] == '.');
}

// Whether the folder that starts at `start` can be a package that holds another.
static bool may_be_package(struct span path, size_t start, size_t end)
{
	struct span folder = span_skip(span_head(path, end), start), above = span_head(path, start);
	for (size_t i = 0; i < folder.len; i++)
		if (folder.data[i] != '_' && !char_is_letter(folder.data[i]) &&
		    !(i && char_is_digit(folder.data[i])))
			return false;
	return folder.len && !span_is(folder, "src") && !span_is(above, "/") &&
	       !span_is(above, "/home/") && !span_is(above, "/Users/");
}

static struct span module_path(struct span path)
{
	size_t file = component_start(path, path.len);
	for (size_t start = file; start;) {
		size_t folder = component_start(path, start - 1);
		if (holds_libraries(span_skip(span_head(path, start - 1), folder)))
			return span_skip(path, start);
		start = folder;
	}
	size_t start = file ? component_start(path, file - 1) : 0;
	while (start && may_be_package(path, component_start(path, start - 1), start - 1))
		start = component_start(path, start - 1);
	return span_skip(path, start);
}

static void add_module(struct buffer *out, struct span path)
{
	path = module_path(path);
	while (path.len > 1 && (path.data[0] == '.' || is_separator(path.data[0])))
		path = span_skip(path, 1);
	size_t file = component_start(path, path.len);
	size_t dot = span_find_char(span_skip(path, file), '.');
	struct span extension = dot == NOT_FOUND ? SPAN("") : span_skip(path, file + dot);
	if (span_starts_with(extension, ".py"))
		path.len -= extension.len;
	if (file && span_is(span_skip(path, file), "__init__"))
		path.len = file - 1;
	for (size_t i = 0; i < path.len; i++)
		buffer_add_char(out, (char)(is_separator(path.data[i]) ? '.' : path.data[i]));
}

void python_name_add(struct buffer *out, struct span path, struct span function)
{
	if (span_ends_with(path, ">") && span_strip_prefix(&path, "<frozen "))
		buffer_add(out, span_head(path, path.len - 1));
	else if (span_starts_with(path, "<"))
		buffer_add(out, path);
	else
		add_module(out, path);
	if (path.len)
		buffer_add_char(out, ':');
	buffer_add(out, function);
}
