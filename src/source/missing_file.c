#include "source/missing_file.h"

#include <dirent.h>

#include "base/memory.h"
#include "base/path.h"
#include "base/spelling.h"

// Thousands of names may be missing from a folder of thousands.
enum { MAX_NEIGHBOURS = 2000 };

static char *suggest_neighbour(struct span path)
{
	struct spelling spelling = {path_base(path), .completes = true};
	AUTO_FREE char *folder = span_to_string(path_folder(path));
	DIR *listing = span_ends_with(path, "/") ? NULL : opendir(folder);
	if (!listing)
		return NULL;
	char *advice = NULL;
	const struct dirent *entry;
	for (size_t i = 0; i < MAX_NEIGHBOURS && (entry = readdir(listing)); i++) {
		struct span name = span_of(entry->d_name);
		// A broken link is listed under the very name that is missing.
		if (name.data[0] == '.' || span_equal(name, spelling.typed) ||
		    !spelling_offer(&spelling, name))
			continue;
		free(advice);
		advice = memory_printf("did you mean %.*s%s?", (int)(path.len - spelling.typed.len),
				       path.data, entry->d_name);
	}
	closedir(listing);
	return advice;
}

bool missing_file_is_like_url(const char *name)
{
	const char *colon = strchr(name, ':'), *query = strchr(name, '?');
	return (colon && strchr(colon, '@')) || (query && strchr(query, '='));
}

static char *advise(struct span name)
{
	if (missing_file_is_like_url(name.data))
		return memory_string("a URL starts with http:// or https://");
	if (span_starts_with(name, "~/"))
		return memory_string(
			"the shell leaves ~ alone in a flag or in quotes, so write $HOME");
	struct span digits = name;
	span_strip_prefix(&digits, "pid=");
	uint64_t number;
	if (span_to_u64(digits, 10, &number))
		return memory_printf("a process is pid:%.*s, and a server is HOST:PORT",
				     SPAN_ARG(digits));
	return name.len ? suggest_neighbour(name) : NULL;
}

struct error *missing_file_error(const char *name)
{
	AUTO_FREE char *advice = advise(span_of(name));
	return error_new("cannot open it: No such file or directory%s%s", advice ? "; " : "",
			 advice ? advice : "");
}
