#include "symbolize/open_binaries.h"

#include <sys/stat.h>

#include "base/clock.h"

enum { MAX_OPEN = 128 };

static struct open_binary take_out(struct open_binaries *open, size_t index)
{
	struct open_binary *items = open->items.items, taken = items[index];
	memmove(items + index, items + index + 1, (--open->items.len - index) * sizeof(*items));
	return taken;
}

static void release(struct open_binary item)
{
	free(item.key);
	binary_close(item.binary);
}

// A new build can take the place of an old one, or be written over it. A local path can lead to
// another file each time.
static char *key_of(const struct binary_request *request)
{
	struct stat file = {0};
	stat(*request->local_path ? request->local_path : request->path, &file);
	return memory_printf("%s\n%s\n%ju %ju %jd.%ld", request->path, request->build_id,
			     (uintmax_t)file.st_dev, (uintmax_t)file.st_ino,
			     (intmax_t)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

struct error *open_binaries_get(struct open_binaries *open, struct binary_request request,
				struct binary **binary_out)
{
	AUTO_FREE char *key = key_of(&request);
	size_t index = 0;
	while (index < open->items.len && strcmp(open->items.items[index].key, key) != 0)
		index++;
	struct open_binary item = {0};
	if (request.servers) {
		open->servers.diag = request.servers->diag;
		open->servers.timeout_seconds = request.servers->timeout_seconds;
		request.servers = &open->servers;
	}
	if (index < open->items.len) {
		item = take_out(open, index);
	} else {
		TRY(binary_open(&request, &item.binary));
		item.key = TAKE(key);
	}
	if (open->items.len == MAX_OPEN)
		release(take_out(open, 0));
	item.used_at = clock_monotonic();
	vec_push(&open->items, item);
	*binary_out = item.binary;
	return NULL;
}

void open_binaries_close_unused(struct open_binaries *open, int64_t nanos)
{
	while (open->items.len && clock_monotonic() - open->items.items[0].used_at > nanos)
		release(take_out(open, 0));
}

void open_binaries_deinit(struct open_binaries *open)
{
	vec_for_each (item, &open->items)
		release(*item);
	vec_deinit(&open->items);
}
