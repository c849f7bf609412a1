#include "target/cgroup.h"

#include "target/proc.h"

enum { ID_DIGITS = 64, SHORT_ID_DIGITS = 12 };

bool cgroup_read(pid_t pid, struct buffer *text)
{
	AUTO_FREE char *path = memory_printf("/proc/%d/cgroup", pid);
	return proc_read_path(path, text);
}

// A line is NUMBER:CONTROLLERS:PATH.
static bool next_path(struct span *rest, struct span *path_out)
{
	struct span skipped;
	return span_next_line(rest, path_out) && span_cut(*path_out, ":", &skipped, path_out) &&
	       span_cut(*path_out, ":", &skipped, path_out);
}

bool cgroup_is_within(struct span text, const char *path)
{
	for (struct span own; next_path(&text, &own);)
		if (span_strip_prefix(&own, path) && (!own.len || own.data[0] == '/'))
			return true;
	return false;
}

// Docker, containerd, CRI-O and Podman name a cgroup ID, or RUNTIME-ID.scope under systemd.
static struct span container_of(struct span name)
{
	if (span_strip_prefix(&name, "lxc.payload."))
		return name;
	span_strip_suffix(&name, ".scope");
	size_t digits = 0;
	for (; digits < name.len; digits++) {
		char c = name.data[name.len - 1 - digits];
		if (!char_is_digit(c) && (c < 'a' || c > 'f'))
			break;
	}
	return digits == ID_DIGITS ? span_head(span_skip(name, name.len - digits), SHORT_ID_DIGITS)
				   : SPAN("");
}

struct cgroup_owner cgroup_find_owner(struct span text)
{
	struct span container = {0}, unit = {0};
	// The unified hierarchy comes last, and so wins.
	for (struct span path; next_path(&text, &path);) {
		for (struct span name; span_next_field(&path, '/', &name);) {
			if (container_of(name).len)
				container = container_of(name);
			else if (span_ends_with(name, ".service") || span_ends_with(name, ".scope"))
				unit = name;
		}
	}
	return container.len ? (struct cgroup_owner){.container = container}
			     : (struct cgroup_owner){.unit = unit};
}
