#include "net/http_server.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <netinet/in.h>
#include <pthread.h>

#include "base/file.h"
#include "base/library.h"
#include "base/memory.h"

enum {
	MAX_CONNECTIONS = 256,
	IDLE_SECONDS = 120,
	REQUEST_BYTES = 512 << 10, // A URL can hold the whole path to a deep frame.
	BACKLOG = 128,
	CHUNK_BYTES = 64 << 10,
};

static struct microhttpd {
	LIBRARY_FUNCTION(MHD_start_daemon);
	LIBRARY_FUNCTION(MHD_stop_daemon);
	LIBRARY_FUNCTION(MHD_lookup_connection_value);
	LIBRARY_FUNCTION(MHD_create_response_from_buffer);
	LIBRARY_FUNCTION(MHD_create_response_from_callback);
	LIBRARY_FUNCTION(MHD_get_connection_values);
	LIBRARY_FUNCTION(MHD_get_connection_info);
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
		LIBRARY_SYMBOL(struct microhttpd, MHD_create_response_from_callback),
		LIBRARY_SYMBOL(struct microhttpd, MHD_get_connection_values),
		LIBRARY_SYMBOL(struct microhttpd, MHD_get_connection_info),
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

struct parameter_walk {
	parameter_visitor *visit;
	void *context;
};

static enum MHD_Result visit_parameter(void *context, UNUSED enum MHD_ValueKind kind,
				       const char *name, const char *value)
{
	const struct parameter_walk *walk = context;
	walk->visit(walk->context, name, value ? value : "");
	return MHD_YES;
}

void server_request_parameters(const struct server_request *request, parameter_visitor *visit,
			       void *context)
{
	mhd.MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, visit_parameter,
				      &(struct parameter_walk){visit, context});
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

// One request, from its first line to the last byte of its response.
//
// The library pulls a streamed body, and a handler pushes it. So the handler has a thread of its
// own, and a socket pair between the two holds it back while the client is slow.
struct call {
	struct server_response response;
	struct server_request request;
	const struct http_server *server;
	bool has_headers, is_running;
	pthread_t thread;
	int reader, writer; // The handler's thread closes the second as it ends.
	char target[];	    // As it was sent, which the library does not keep.
};

// Once the client has gone, the rest is dropped.
static void pass_body_on(struct buffer *body)
{
	struct call *call = (struct call *)((char *)body - offsetof(struct call, response.body));
	call->response.is_under_way = true;
	for (struct span rest = buffer_span(body); rest.len;) {
		ssize_t sent = send(call->writer, rest.data, rest.len, MSG_NOSIGNAL);
		if (sent < 0 && errno != EINTR)
			break;
		rest = span_skip(rest, (size_t)MAX(sent, 0));
	}
	body->len = 0;
}

void server_response_stream(struct server_response *response)
{
	response->body.drain = pass_body_on;
}

static void *run_handler(void *context)
{
	struct call *call = context;
	call->server->handler(call->server->context, &call->request, &call->response);
	if (call->response.is_under_way)
		pass_body_on(&call->response.body);
	file_closep(&call->writer);
	return NULL;
}

static void wait_for_handler(struct call *call)
{
	if (call->is_running)
		pthread_join(call->thread, NULL);
	call->is_running = false;
}

static ssize_t pull_body(void *context, UNUSED uint64_t position, char *room, size_t size)
{
	struct call *call = context;
	ssize_t got = TEMP_FAILURE_RETRY(recv(call->reader, room, size, 0));
	if (got != 0)
		return got > 0 ? got : MHD_CONTENT_READER_END_WITH_ERROR;
	wait_for_handler(call);
	return call->response.is_broken ? MHD_CONTENT_READER_END_WITH_ERROR
					: MHD_CONTENT_READER_END_OF_STREAM;
}

// Waits until the handler has ended, or has begun to stream.
static struct MHD_Response *await_body(struct call *call)
{
	if (TEMP_FAILURE_RETRY(recv(call->reader, &(char){0}, 1, MSG_PEEK)) > 0)
		return mhd.MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, CHUNK_BYTES,
							     pull_body, call, NULL);
	wait_for_handler(call);
	struct span body = buffer_span(&call->response.body);
	return mhd.MHD_create_response_from_buffer(body.len, (char *)body.data,
						   MHD_RESPMEM_PERSISTENT);
}

static enum MHD_Result send_response(struct call *call)
{
	struct MHD_Response *reply = await_body(call);
	if (!reply)
		memory_exhausted();
	const struct server_response *response = &call->response;
	mhd.MHD_add_response_header(reply, "Content-Type", response->type);
	if (response->file_name) {
		AUTO_FREE char *saving =
			memory_printf("attachment; filename=%s", response->file_name);
		mhd.MHD_add_response_header(reply, "Content-Disposition", saving);
	}
	struct span rest = buffer_span(&response->headers), name, value;
	while (span_next_field(&rest, '\0', &name) && span_next_field(&rest, '\0', &value))
		mhd.MHD_add_response_header(reply, name.data, value.data);
	enum MHD_Result result =
		mhd.MHD_queue_response(call->request.connection, response->status, reply);
	mhd.MHD_destroy_response(reply);
	return result;
}

static void *begin_request(UNUSED void *context, const char *target,
			   UNUSED struct MHD_Connection *connection)
{
	struct span text = span_of(target);
	struct call *call = memory_zeroed(1, sizeof(*call) + text.len + 1);
	call->reader = call->writer = -1;
	memcpy(call->target, text.data, text.len);
	return call;
}

static void end_request(UNUSED void *context, UNUSED struct MHD_Connection *connection,
			void **state, UNUSED enum MHD_RequestTerminationCode reason)
{
	AUTO_FREE struct call *call = TAKE(*state);
	if (!call)
		return;
	file_closep(&call->reader);
	wait_for_handler(call);
	buffer_deinit(&call->response.headers);
	buffer_deinit(&call->response.body);
}

static bool start_handler(struct call *call)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return false;
	call->reader = ends[0];
	call->writer = ends[1];
	call->is_running = pthread_create(&call->thread, NULL, run_handler, call) == 0;
	if (!call->is_running)
		file_closep(&call->writer);
	return call->is_running;
}

static enum MHD_Result continue_request(void *server, struct MHD_Connection *connection,
					UNUSED const char *path, const char *method,
					UNUSED const char *version, UNUSED const char *upload,
					size_t *upload_len, void **state)
{
	// An answer that comes before the end of the request would close the connection.
	struct call *call = *state;
	if (!call->has_headers || *upload_len) {
		call->has_headers = true;
		*upload_len = 0;
		return MHD_YES;
	}
	const union MHD_ConnectionInfo *info =
		mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD);
	call->server = server;
	call->request = (struct server_request){method, .socket = info->connect_fd,
						.connection = connection};
	span_cut(span_of(call->target), "?", &call->request.path, &call->request.query);
	call->response = (struct server_response){MHD_HTTP_OK, PLAIN_TEXT};
	return start_handler(call) ? send_response(call) : MHD_NO;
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
