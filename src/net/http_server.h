// net/http_server.h: answers HTTP requests, with a thread for each connection.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// The strings last until the handler returns. A header that is missing is "".
struct server_request {
	const char *method;
	struct span path, query; // As they were sent, without the "?".
	struct MHD_Connection *connection;
};

const char *server_request_header(const struct server_request *request, const char *name);
const char *server_request_cookie(const struct server_request *request, const char *name);

struct server_response {
	unsigned status;       // 200 unless the handler changes it.
	struct buffer headers; // For server_response_add_header() alone.
	struct buffer body;
};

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

	http_handler *handler;
	void *context;
	struct MHD_Daemon *daemon;
};

// Claims the address; port "0" is any free one. Call http_server_deinit() even if this fails.
struct error *http_server_listen(struct http_server *server, const char *host, const char *port);

// Begins to answer. Do not move the server afterwards.
struct error *http_server_start(struct http_server *server, http_handler *handler, void *context);

// Waits for the handlers that are running.
void http_server_deinit(struct http_server *server);
