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

static const char *look_up(const struct http_question *question, enum MHD_ValueKind kind,
			   const char *name)
{
	const char *value = mhd.MHD_lookup_connection_value(question->connection, kind, name);
	return value ? value : "";
}

const char *http_question_header(const struct http_question *question, const char *name)
{
	return look_up(question, MHD_HEADER_KIND, name);
}

const char *http_question_cookie(const struct http_question *question, const char *name)
{
	return look_up(question, MHD_COOKIE_KIND, name);
}

// Names and values take turns in the buffer, each with its NUL.
void http_answer_add_header(struct http_answer *answer, const char *name, const char *format, ...)
{
	buffer_add(&answer->headers, (struct span){name, strlen(name) + 1});
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&answer->headers, format, arguments);
	va_end(arguments);
	buffer_add_char(&answer->headers, '\0');
}

// Takes the body over.
static enum MHD_Result send_answer(struct MHD_Connection *connection, struct http_answer *answer)
{
	size_t len = answer->body.len;
	char *body = buffer_take_string(&answer->body);
	struct MHD_Response *response =
		mhd.MHD_create_response_from_buffer(len, body, MHD_RESPMEM_MUST_FREE);
	if (!response)
		memory_exhausted();
	struct span rest = buffer_span(&answer->headers), name, value;
	while (span_next_field(&rest, '\0', &name) && span_next_field(&rest, '\0', &value))
		mhd.MHD_add_response_header(response, name.data, value.data);
	enum MHD_Result result = mhd.MHD_queue_response(connection, answer->status, response);
	mhd.MHD_destroy_response(response);
	return result;
}

struct request {
	bool has_headers;
	char target[]; // The library would decode it, and take the query apart.
};

static void *begin_request(UNUSED void *context, const char *target,
			   UNUSED struct MHD_Connection *connection)
{
	struct span text = span_of(target);
	struct request *request = memory_zeroed(1, sizeof(*request) + text.len + 1);
	memcpy(request->target, text.data, text.len);
	return request;
}

static void end_request(UNUSED void *context, UNUSED struct MHD_Connection *connection,
			void **request, UNUSED enum MHD_RequestTerminationCode reason)
{
	free(TAKE(*request));
}

static enum MHD_Result continue_request(void *context, struct MHD_Connection *connection,
					UNUSED const char *path, const char *method,
					UNUSED const char *version, UNUSED const char *upload,
					size_t *upload_len, void **state)
{
	// An answer that comes before the end of the request would close the connection.
	struct request *request = *state;
	if (!request->has_headers || *upload_len) {
		request->has_headers = true;
		*upload_len = 0;
		return MHD_YES;
	}
	struct http_question question = {.method = method, .connection = connection};
	span_cut(span_of(request->target), "?", &question.path, &question.query);
	struct http_answer answer = {.status = MHD_HTTP_OK};
	const struct http_server *server = context;
	server->handler(server->context, &question, &answer);
	enum MHD_Result result = send_answer(connection, &answer);
	buffer_deinit(&answer.headers);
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
