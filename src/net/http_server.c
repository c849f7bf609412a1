#include "net/http_server.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/library.h"
#include "base/memory.h"

enum {
	MAX_CONNECTIONS = 256,
	IDLE_SECONDS = 120,
	REQUEST_BYTES = 512 << 10, // A URL can hold the whole path to a deep frame.
	BACKLOG = 4096,
	LINGER_MILLIS = 2000,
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

char *server_request_address(const struct server_request *request)
{
	struct sockaddr_storage peer;
	socklen_t len = sizeof(peer);
	char text[NI_MAXHOST] = "";
	if (getpeername(request->socket, (struct sockaddr *)&peer, &len) == 0)
		getnameinfo((struct sockaddr *)&peer, len, text, sizeof(text), NULL, 0,
			    NI_NUMERICHOST);
	struct span address = span_of(text);
	span_strip_prefix(&address, "::ffff:");
	return span_to_string(address);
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
	struct http_server *server;
	struct buffer body;
	size_t body_limit;
	bool has_headers, is_running;
	bool is_cut_short; // It was answered before its body came.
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

static void drop_body(struct call *call)
{
	if (call->body.len)
		call->server->body_bytes -= call->body.len;
	buffer_deinit(&call->body);
}

// Closing a socket that has unread bytes resets it, and the client might never see the answer.
static void linger(int socket)
{
	int64_t deadline = clock_monotonic() + LINGER_MILLIS * NANOS_PER_MILLI;
	struct pollfd wait = {socket, POLLIN};
	while (clock_monotonic() < deadline && poll(&wait, 1, LINGER_MILLIS) > 0 &&
	       recv(socket, NULL, INT32_MAX, MSG_TRUNC | MSG_DONTWAIT) > 0)
		continue;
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
	drop_body(call);
	if (call->is_cut_short)
		linger(call->request.socket);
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

static void take_headers(struct call *call, struct http_server *server,
			 struct MHD_Connection *connection, const char *method)
{
	const union MHD_ConnectionInfo *info =
		mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD);
	struct server_request *request = &call->request;
	*request = (struct server_request){method, .socket = info->connect_fd,
					   .connection = connection};
	span_cut(span_of(call->target), "?", &request->path, &request->query);
	call->server = server;
	call->has_headers = true;
	if (!server->body_limit)
		return;
	call->body_limit = server->body_limit(server->context, request);
	uint64_t size = 0;
	span_to_u64(span_of(server_request_header(request, "Content-Length")), 10, &size);
	call->is_cut_short = size > call->body_limit;
	request->body_fault = call->is_cut_short ? BODY_TOO_LARGE : BODY_WHOLE;
}

// Room is taken as the bytes come, so a client cannot hold it by a promise.
static void take_upload(struct call *call, struct span bytes)
{
	struct server_request *request = &call->request;
	if (request->body_fault)
		return;
	if (bytes.len > call->body_limit - call->body.len) {
		request->body_fault = BODY_TOO_LARGE;
	} else {
		buffer_add(&call->body, bytes);
		size_t before = atomic_fetch_add(&call->server->body_bytes, bytes.len);
		if (before + bytes.len > call->server->max_body_bytes)
			request->body_fault = BODY_NO_ROOM;
	}
	if (request->body_fault)
		drop_body(call);
}

static enum MHD_Result continue_request(void *server, struct MHD_Connection *connection,
					UNUSED const char *path, const char *method,
					UNUSED const char *version, const char *upload,
					size_t *upload_len, void **state)
{
	// An answer that comes before the end of the request closes the connection.
	struct call *call = *state;
	if (!call->has_headers) {
		take_headers(call, server, connection, method);
		if (!call->is_cut_short)
			return MHD_YES;
	} else if (*upload_len) {
		take_upload(call, (struct span){upload, *upload_len});
		*upload_len = 0;
		return MHD_YES;
	}
	call->request.body = buffer_span(&call->body);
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
		{MHD_OPTION_CONNECTION_LIMIT, MAX(server->max_connections, MAX_CONNECTIONS)},
		{MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS},
		{MHD_OPTION_CONNECTION_MEMORY_LIMIT, REQUEST_BYTES},
		{MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)begin_request},
		{MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)end_request},
		{server->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, (void *)server->key},
		{MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)server->certificate},
		{MHD_OPTION_END},
	};
	unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD |
			 MHD_USE_ITC | (server->key ? MHD_USE_TLS : 0);
	server->daemon = mhd.MHD_start_daemon(flags, 0, NULL, NULL, continue_request, server,
					      MHD_OPTION_ARRAY, options, MHD_OPTION_END);
	if (!server->daemon && server->key)
		return error_new(
			"cannot serve TLS: -tls_cert and -tls_key must be in PEM, belong together, and need no passphrase");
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
