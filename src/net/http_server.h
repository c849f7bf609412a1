// net/http_server.h: answers HTTP requests, with a thread for each connection.
#pragma once

#include <stdatomic.h>

#include "base/buffer.h"
#include "base/error.h"

enum body_fault { BODY_WHOLE, BODY_TOO_LARGE, BODY_NO_ROOM };

// The strings last until the handler returns. A header that is missing is "".
struct server_request {
	const char *method;
	struct span path, query; // As they were sent, without the "?".
	int socket;		 // To learn who asks, and whether they still wait. Never read it.
	struct MHD_Connection *connection;
	struct span body; // Empty unless the server's body_limit() wanted it, and it is whole.
	enum body_fault body_fault;
};

const char *server_request_header(const struct server_request *request, const char *name);
const char *server_request_cookie(const struct server_request *request, const char *name);

// The client's IP address, which the caller frees.
char *server_request_address(const struct server_request *request);

// Calls visit() for each parameter of the query, decoded. One without a value has "".
typedef void parameter_visitor(void *context, const char *name, const char *value);
void server_request_parameters(const struct server_request *request, parameter_visitor *visit,
			       void *context);

#define PLAIN_TEXT "text/plain; charset=utf-8"

struct server_response {
	unsigned status;       // 200 unless the handler changes it.
	const char *type;      // Of the body. Static text, like the next.
	const char *file_name; // If set, a browser saves the body under it.
	struct buffer headers; // For server_response_add_header() alone.
	struct buffer body;

	bool is_under_way; // Some was sent, so nothing above but the body may change any more.
	bool is_broken;	   // Set it then to tell the client that the body is not whole.
};

// From now on a body that grows large is sent while it is written, as fast as the client takes it.
void server_response_stream(struct server_response *response);

PRINTF(3, 4)
void server_response_add_header(struct server_response *response, const char *name,
				const char *format, ...);

// Several threads call it at once.
typedef void http_handler(void *context, const struct server_request *request,
			  struct server_response *response);

struct http_server {
	int socket;
	uint16_t port;
	bool is_loopback;

	// These may be set before the start. Without body_limit(), which sees the headers and gets
	// the handler's context, bodies are dropped.
	size_t (*body_limit)(void *context, const struct server_request *request);
	size_t max_body_bytes; // For all requests together.
	unsigned max_connections;
	const char *certificate, *key; // Borrowed PEM text, for TLS.

	_Atomic size_t body_bytes;
	http_handler *handler;
	void *context;
	struct MHD_Daemon *daemon;
};

// Claims the address; port "0" is any free one. Call http_server_deinit() even if this fails.
struct error *http_server_listen(struct http_server *server, const char *host, const char *port);

// Begins to answer. Do not move the server afterwards.
struct error *http_server_start(struct http_server *server, http_handler *handler, void *context);

// Hangs up on every client, and waits for the handlers that are running.
void http_server_deinit(struct http_server *server);
