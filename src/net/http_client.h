// net/http_client.h: one HTTP request and its answer. Any number of threads may call at once.
#pragma once

#include <stdatomic.h>

#include "base/buffer.h"
#include "base/file.h"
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

// Any whole answer is a success, whatever its status. An error holds neither the URL, which the
// caller adds through url_without_secrets(), nor a secret.
//
// Redirects are followed to http and https. Another server gets no credentials, no headers and no
// client certificate, and never a POST: there the redirect itself is the answer.
struct error *http_send(const struct http_request *request, struct http_response *response);

// Whether a line has the form "Name: value". The error does not quote it.
struct error *http_check_header(struct span line);

// Appends the headers that come through a pipe, as settings take them. Getting none is an error.
struct error *http_read_header_pipe(const char *path, string_vec *headers);

// The value of the first header of this name, in any case. It is empty if there is none.
struct span http_response_header(const struct http_response *response, const char *name);

// NULL for status 200. Else "the server answered 404 Not Found", with the server's own words if
// they are plain text and can hold no secret.
struct error *http_response_check(const struct http_response *response);
