#include "symbolize/open_binaries.h"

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

struct error *open_binaries_get(struct open_binaries *open, struct binary_request request,
				struct binary **binary_out)
{
	// Without a build id, only the place tells two files of one name apart.
	AUTO_FREE char *key = memory_printf(
		"%s\n%s", request.path, *request.build_id ? request.build_id : request.local_path);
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
	vec_push(&open->items, item);
	*binary_out = item.binary;
	return NULL;
}

void open_binaries_deinit(struct open_binaries *open)
{
	vec_for_each (item, &open->items)
		release(*item);
	vec_deinit(&open->items);
}
