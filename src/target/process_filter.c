#include "target/process_filter.h"

#include <unistd.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "codec/regex.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"

bool process_filter_recognizes(struct span text)
{
	return span_is(text, "all") || span_starts_with(text, "name=") ||
	       span_starts_with(text, "cgroup=");
}

// The path may also be that of the cgroup's folder.
static char *plain_cgroup_path(struct span path)
{
	struct span name;
	bool is_folder = span_is(path, CGROUP_MOUNT) || span_starts_with(path, CGROUP_MOUNT "/");
	if (is_folder)
		path = span_skip(path, strlen(CGROUP_MOUNT "/"));
	// With cgroup v1, each hierarchy is mounted on a folder of its own.
	if (is_folder && access(CGROUP_MOUNT "/cgroup.controllers", F_OK) != 0)
		span_next_field(&path, '/', &name);
	CLEANUP(buffer_deinit) struct buffer plain = {0};
	while (span_next_field(&path, '/', &name))
		if (name.len)
			buffer_printf(&plain, "/%.*s", SPAN_ARG(name));
	return span_to_string(buffer_span(&plain));
}

struct error *process_filter_parse(struct span text, struct process_filter *filter)
{
	if (span_strip_prefix(&text, "name="))
		return text.len ? regex_compile(text, &filter->name)
				: error_new("expected a regex, as in pid:name=nginx");
	if (!span_strip_prefix(&text, "cgroup="))
		return NULL;
	if (!text.len)
		return error_new("expected a path, as in pid:cgroup=/system.slice/nginx.service");
	filter->cgroup = plain_cgroup_path(text);
	return NULL;
}

void process_filter_deinit(struct process_filter *filter)
{
	regex_destroy(filter->name);
	free(filter->cgroup);
}

bool process_filter_takes_name(const struct process_filter *filter, struct span name,
			       struct span program)
{
	return !filter->name || regex_search(filter->name, name) ||
	       (program.len && regex_search(filter->name, program));
}
