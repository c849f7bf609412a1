// net/http_client.h: one HTTP request and its answer. Any number of threads may call at once.
#pragma once

#include "base/file.h"
#include "net/http_message.h"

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
