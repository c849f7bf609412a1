// net/http_server.h: answers HTTP requests, with a thread for each connection.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// The strings last until the handler returns. A header that is missing is "".
struct http_question {
	const char *method;
	struct span path, query; // As they were sent, without the "?".
	struct MHD_Connection *connection;
};

const char *http_question_header(const struct http_question *question, const char *name);
const char *http_question_cookie(const struct http_question *question, const char *name);

struct http_answer {
	unsigned status;       // 200 unless the handler changes it.
	struct buffer headers; // For http_answer_add_header() alone.
	struct buffer body;
};

PRINTF(3, 4)
void http_answer_add_header(struct http_answer *answer, const char *name, const char *format, ...);

// Several threads call it at once.
typedef void http_handler(void *context, const struct http_question *question,
			  struct http_answer *answer);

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
