#include "symbolize/jit_map.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "object/queries.h"

bool jit_map_is_path(const char *path)
{
	struct span name = path_base(span_of(path));
	uint64_t pid;
	return span_strip_prefix(&name, "perf-") && span_strip_suffix(&name, ".map") &&
	       span_to_u64(name, 10, &pid);
}

static bool take_hex(struct span *rest, uint64_t *value_out)
{
	struct span word;
	if (!span_next_word(rest, &word))
		return false;
	span_strip_prefix(&word, "0x");
	return span_to_u64(word, 16, value_out);
}

static struct error *read_map(const char *path, bool is_vouched_for, struct blob *map)
{
	CLEANUP(file_closep) int fd = -1;
	TRY(file_open_regular(path, &fd));
	struct stat status = {0};
	fstat(fd, &status);
	if (!is_vouched_for && status.st_uid != 0 && status.st_uid != geteuid())
		return error_new("it belongs to user %u; if you trust it, make it yours with chown",
				 status.st_uid);
	// A link may lead into /proc, where a file without a size can block for ever.
	return status.st_size ? blob_read_fd(map, fd, UINT64_MAX) : NULL;
}

struct error *jit_map_find_frames(const char *path, bool is_vouched_for, const uint64_t *addresses,
				  size_t count, struct frame_list *list)
{
	CLEANUP(blob_deinit) struct blob file = {0};
	TRY(read_map(path, is_vouched_for, &file));
	CLEANUP(vec_deinit) query_vec queries = {0};
	for (size_t i = 0; i < count; i++)
		vec_push(&queries, (struct query){addresses[i], (uint32_t)i});
	queries_sort(&queries);

	// Lines are "START SIZE NAME". Memory is reused, so the last line for an address counts.
	AUTO_FREE struct span *names = NEW_ARRAY(struct span, count);
	for (struct span rest = file.bytes, line; span_next_line(&rest, &line);) {
		uint64_t start, size;
		if (!take_hex(&line, &start) || !take_hex(&line, &size))
			continue;
		for (size_t i = queries_from(&queries, start);
		     queries_has_below(&queries, i, start + size); i++)
			names[queries.items[i].number] = span_trim(line);
	}

	frame_list_init(list, count);
	for (size_t i = 0; i < count; i++)
		if (names[i].len)
			frame_list_add_name(list, i, arena_copy(&list->strings, names[i]).data);
	return NULL;
}
