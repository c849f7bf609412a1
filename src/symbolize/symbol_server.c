#include "symbolize/symbol_server.h"

#include <inttypes.h>

#include "net/url.h"

// Common proxies refuse a request line of more than 8 kB.
enum { MAX_QUERY_BYTES = 6000, MAX_ANSWER_BYTES = 1 << 30 };

void symbol_server_deinit(struct symbol_server *server)
{
	free(server->url);
	vec_deinit(&server->symbols);
	number_map_deinit(&server->by_address);
	arena_deinit(&server->names);
}

static bool is_go_or_gperftools(struct span path)
{
	static const char *const pages[] = {"/pprof/heap", "/pprof/growth", "/pprof/profile",
					    "/pprof/pmuprofile", "/pprof/contention"};
	for (size_t i = 0; i < ARRAY_LEN(pages); i++)
		if (span_ends_with(path, pages[i]))
			return true;
	return span_contains(path, "/debug/pprof/");
}

char *symbol_server_url(struct span profile_url)
{
	CLEANUP(url_deinit) struct url url = {0};
	error_destroy(url_parse(profile_url, &url)); // It has been fetched, so it is valid.
	const char *page = is_go_or_gperftools(url.path) ? "symbol" : "symbolz";
	span_strip_suffix(&url.path, "/");
	struct span folder = span_head(url.path, span_find_last_char(url.path, '/'));
	AUTO_FREE char *path = memory_printf("%.*s/%s", SPAN_ARG(folder), page);
	url.path = span_of(path);
	url.query = SPAN("");
	return url_to_string(&url);
}

uint32_t symbol_server_add(struct symbol_server *server, uint64_t address)
{
	uint32_t index =
		number_map_intern(&server->by_address, address, (uint32_t)server->symbols.len);
	if (index == server->symbols.len)
		vec_push(&server->symbols, (struct remote_symbol){address});
	return index;
}

static void read_names(struct symbol_server *server, struct span answer)
{
	// A last line without its line break may have been cut off.
	answer = span_head(answer, span_find_last_char(answer, '\n') + 1);
	for (struct span line; span_next_line(&answer, &line);) {
		uint64_t address;
		line = span_trim(line);
		if (!span_strip_prefix(&line, "0x") || !span_take_u64(&line, 16, &address) ||
		    !line.len || !char_is_space(line.data[0]))
			continue;
		uint32_t index = number_map_get(&server->by_address, address);
		struct span name = span_trim(line);
		if (index != NO_INDEX && !span_is(name, "??"))
			server->symbols.items[index].name = arena_copy(&server->names, name);
	}
}

// Adds addresses from `*next` on, until the list has `max_bytes`.
static void list_addresses(const struct symbol_server *server, size_t *next, size_t max_bytes,
			   struct buffer *list)
{
	for (; *next < server->symbols.len && list->len < max_bytes; ++*next)
		buffer_printf(list, "%s0x%" PRIx64, list->len ? "+" : "",
			      server->symbols.items[*next].address);
}

static struct error *exchange(struct symbol_server *server, const struct http_request *request,
			      struct http_response *response)
{
	TRY(http_send(request, response));
	TRY(http_response_check(response));
	read_names(server, buffer_span(&response->body));
	return NULL;
}

static struct error *ask_by_post(struct symbol_server *server, struct http_request request,
				 bool *is_late_out)
{
	CLEANUP(buffer_deinit) struct buffer list = {0};
	list_addresses(server, &(size_t){0}, SIZE_MAX, &list);
	request.url = server->url;
	request.is_post = true;
	request.body = buffer_span(&list);
	CLEANUP(http_response_deinit) struct http_response response = {0};
	struct error *err = exchange(server, &request, &response);
	*is_late_out = response.is_late;
	return err;
}

static struct error *ask_by_get(struct symbol_server *server, struct http_request request)
{
	for (size_t next = 0; next < server->symbols.len;) {
		CLEANUP(buffer_deinit) struct buffer list = {0};
		list_addresses(server, &next, MAX_QUERY_BYTES, &list);
		AUTO_FREE char *url = memory_printf("%s?%s", server->url, buffer_string(&list));
		request.url = url;
		CLEANUP(http_response_deinit) struct http_response response = {0};
		TRY(exchange(server, &request, &response));
	}
	return NULL;
}

struct error *symbol_server_ask(struct symbol_server *server, struct http_request request)
{
	request.max_bytes = MAX_ANSWER_BYTES;
	bool is_late;
	struct error *err = ask_by_post(server, request, &is_late);
	if (err && !is_late) { // Go's own server has refused POST since its routes got methods.
		error_destroy(err);
		err = ask_by_get(server, request);
	}
	TRY(err);
	vec_for_each (symbol, &server->symbols)
		if (symbol->name.len)
			return NULL;
	return error_new("its answer holds no names");
}
