// net/http_message.h: a request to a server, and its response.
#pragma once

#include <stdatomic.h>

#include "base/buffer.h"
#include "base/error.h"
#include "net/http_settings.h"

// Everything is borrowed for the length of the call, and only `url` is required.
struct http_request {
	const char *url; // http, https or https+insecure. "user:password@" is sent as basic auth.
	const struct http_settings *settings;
	const char *const *headers; // More "Name: value" lines; NULL ends them.
	bool is_post;
	struct span body;

	int64_t deadline;	      // By clock_monotonic(), for the whole exchange; 0 means none.
	uint64_t max_bytes;	      // Of the answer's body; 0 means no limit.
	const atomic_bool *cancelled; // Setting it ends the call within a tenth of a second.

	// Called about ten times a second. `expected` is 0 while the size is unknown.
	void (*on_progress)(void *context, uint64_t received, uint64_t expected);
	void *context;
};

// All zeros is empty.
struct http_response {
	int status;
	struct buffer head;    // The status line and the headers.
	struct buffer body;    // As it was sent: a Content-Encoding is not undone.
	bool may_echo_secrets; // The request may have held some.

	// After an error these tell which limit was met, so that the caller can name the remedy.
	bool is_late, is_too_large;
};

void http_response_deinit(struct http_response *response);

// The value of the first header of this name, in any case. It is empty if there is none.
struct span http_response_header(const struct http_response *response, const char *name);

// NULL for status 200. Else "the server answered 404 Not Found", with the server's own words if
// they are plain text and can hold no secret.
struct error *http_response_check(const struct http_response *response);
