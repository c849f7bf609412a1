#include "net/http_server.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <netinet/in.h>

#include "base/file.h"
#include "base/library.h"
#include "base/memory.h"

enum {
	MAX_CONNECTIONS = 256,
	IDLE_SECONDS = 120,
	REQUEST_BYTES = 512 << 10, // A URL can hold the whole path to a deep frame.
	BACKLOG = 128,
};

static struct microhttpd {
	LIBRARY_FUNCTION(MHD_start_daemon);
	LIBRARY_FUNCTION(MHD_stop_daemon);
	LIBRARY_FUNCTION(MHD_lookup_connection_value);
	LIBRARY_FUNCTION(MHD_create_response_from_buffer);
	LIBRARY_FUNCTION(MHD_add_response_header);
	LIBRARY_FUNCTION(MHD_queue_response);
	LIBRARY_FUNCTION(MHD_destroy_response);
} mhd;

static struct error *load_library(void)
{
	static const struct library_symbol symbols[] = {
		LIBRARY_SYMBOL(struct microhttpd, MHD_start_daemon),
		LIBRARY_SYMBOL(struct microhttpd, MHD_stop_daemon),
		LIBRARY_SYMBOL(struct microhttpd, MHD_lookup_connection_value),
		LIBRARY_SYMBOL(struct microhttpd, MHD_create_response_from_buffer),
		LIBRARY_SYMBOL(struct microhttpd, MHD_add_response_header),
		LIBRARY_SYMBOL(struct microhttpd, MHD_queue_response),
		LIBRARY_SYMBOL(struct microhttpd, MHD_destroy_response),
	};
	static const char *const files[] = {"libmicrohttpd.so.12", NULL};
	struct library library = {files, "libmicrohttpd12", symbols, ARRAY_LEN(symbols)};
	return library_load(&library, &mhd);
}

static const char *look_up(const struct server_request *request, enum MHD_ValueKind kind,
			   const char *name)
{
	const char *value = mhd.MHD_lookup_connection_value(request->connection, kind, name);
	return value ? value : "";
}

const char *server_request_header(const struct server_request *request, const char *name)
{
	return look_up(request, MHD_HEADER_KIND, name);
}

const char *server_request_cookie(const struct server_request *request, const char *name)
{
	return look_up(request, MHD_COOKIE_KIND, name);
}

// Names and values take turns in the buffer, each with its NUL.
void server_response_add_header(struct server_response *response, const char *name,
				const char *format, ...)
{
	buffer_add(&response->headers, (struct span){name, strlen(name) + 1});
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&response->headers, format, arguments);
	va_end(arguments);
	buffer_add_char(&response->headers, '\0');
}

// Takes the body over.
static enum MHD_Result send_response(struct MHD_Connection *connection,
				     struct server_response *response)
{
	size_t len = response->body.len;
	char *body = buffer_take_string(&response->body);
	struct MHD_Response *reply =
		mhd.MHD_create_response_from_buffer(len, body, MHD_RESPMEM_MUST_FREE);
	if (!reply)
		memory_exhausted();
	struct span rest = buffer_span(&response->headers), name, value;
	while (span_next_field(&rest, '\0', &name) && span_next_field(&rest, '\0', &value))
		mhd.MHD_add_response_header(reply, name.data, value.data);
	enum MHD_Result result = mhd.MHD_queue_response(connection, response->status, reply);
	mhd.MHD_destroy_response(reply);
	return result;
}

struct pending_request {
	bool has_headers;
	char target[]; // The library would decode it, and take the query apart.
};

static void *begin_request(UNUSED void *context, const char *target,
			   UNUSED struct MHD_Connection *connection)
{
	struct span text = span_of(target);
	struct pending_request *pending = memory_zeroed(1, sizeof(*pending) + text.len + 1);
	memcpy(pending->target, text.data, text.len);
	return pending;
}

static void end_request(UNUSED void *context, UNUSED struct MHD_Connection *connection,
			void **pending, UNUSED enum MHD_RequestTerminationCode reason)
{
	free(TAKE(*pending));
}

static enum MHD_Result continue_request(void *context, struct MHD_Connection *connection,
					UNUSED const char *path, const char *method,
					UNUSED const char *version, UNUSED const char *upload,
					size_t *upload_len, void **state)
{
	// An answer that comes before the end of the request would close the connection.
	struct pending_request *pending = *state;
	if (!pending->has_headers || *upload_len) {
		pending->has_headers = true;
		*upload_len = 0;
		return MHD_YES;
	}
	struct server_request request = {.method = method, .connection = connection};
	span_cut(span_of(pending->target), "?", &request.path, &request.query);
	struct server_response response = {.status = MHD_HTTP_OK};
	const struct http_server *server = context;
	server->handler(server->context, &request, &response);
	enum MHD_Result result = send_response(connection, &response);
	buffer_deinit(&response.headers);
	return result;
}

static void free_addresses(struct addrinfo **addresses)
{
	if (*addresses)
		freeaddrinfo(*addresses);
}

// A name such as localhost has an address of each family. Every client tries the older one.
static const struct addrinfo *prefer_ipv4(const struct addrinfo *addresses)
{
	for (const struct addrinfo *address = addresses; address; address = address->ai_next)
		if (address->ai_family == AF_INET)
			return address;
	return addresses;
}

static void note_address(struct http_server *server)
{
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} bound = {.v6 = {0}};
	getsockname(server->socket, &bound.any, &(socklen_t){sizeof(bound)});
	bool is_v4 = bound.any.sa_family == AF_INET;
	server->port = ntohs(is_v4 ? bound.v4.sin_port : bound.v6.sin6_port);
	server->is_loopback = is_v4 ? ntohl(bound.v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
				    : IN6_IS_ADDR_LOOPBACK(&bound.v6.sin6_addr);
}

struct error *http_server_listen(struct http_server *server, const char *host, const char *port)
{
	*server = (struct http_server){.socket = -1};
	TRY(load_library());
	struct addrinfo wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
	CLEANUP(free_addresses) struct addrinfo *addresses = NULL;
	int failure = getaddrinfo(host, port, &wanted, &addresses);
	if (failure)
		return error_new("cannot find the host %s: %s", host, gai_strerror(failure));

	const struct addrinfo *address = prefer_ipv4(addresses);
	server->socket = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (server->socket < 0 ||
	    setsockopt(server->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
	    bind(server->socket, address->ai_addr, address->ai_addrlen) != 0 ||
	    listen(server->socket, BACKLOG) != 0)
		return errno == EADDRINUSE
			       ? error_new("the port is in use; leave it out to get a free one")
			       : error_errno(errno, "cannot listen");
	note_address(server);
	return NULL;
}

struct error *http_server_start(struct http_server *server, http_handler *handler, void *context)
{
	server->handler = handler;
	server->context = context;
	struct MHD_OptionItem options[] = {
		{MHD_OPTION_LISTEN_SOCKET, server->socket},
		{MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS},
		{MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS},
		{MHD_OPTION_CONNECTION_MEMORY_LIMIT, REQUEST_BYTES},
		{MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)begin_request},
		{MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)end_request},
		{MHD_OPTION_END},
	};
	unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
	server->daemon = mhd.MHD_start_daemon(flags, 0, NULL, NULL, continue_request, server,
					      MHD_OPTION_ARRAY, options, MHD_OPTION_END);
	return server->daemon ? NULL : error_errno(errno, "cannot start the server");
}

void http_server_deinit(struct http_server *server)
{
	if (server->daemon)
		mhd.MHD_stop_daemon(server->daemon); // It closes the socket.
	else
		file_closep(&server->socket);
	*server = (struct http_server){.socket = -1};
}
