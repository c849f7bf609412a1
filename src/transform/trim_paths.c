#include "transform/trim_paths.h"

#include "base/path.h"

static bool strip_folder(struct span *file, struct span folder)
{
	span_strip_suffix(&folder, "/");
	struct span rest = span_skip(*file, folder.len);
	if (!span_equal(span_head(*file, folder.len), folder) || !span_strip_prefix(&rest, "/"))
		return false;
	*file = rest;
	return true;
}

static bool strip_through(struct span *file, struct span folder_name)
{
	for (struct span rest = *file; span_find_char(rest, '/') != NOT_FOUND;) {
		rest = span_skip(rest, span_find_char(rest, '/') + 1);
		if (strip_folder(&rest, folder_name)) {
			*file = rest;
			return true;
		}
	}
	return false;
}

struct span trim_paths_apply(struct span file, const char *trim_path, const char *source_path)
{
	struct span folder, folders = span_of(source_path), prefixes = span_of(trim_path);
	while (prefixes.len == 0 && span_next_field(&folders, ':', &folder))
		if (strip_through(&file, path_base(folder)))
			return file;
	while (span_next_field(&prefixes, ':', &folder))
		if (strip_folder(&file, folder))
			return file;
	// Bazel compiles in this folder.
	if (span_strip_prefix(&file, "/proc/self/cwd/"))
		span_strip_prefix(&file, "./");
	return file;
}
