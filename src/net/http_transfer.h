// net/http_transfer.h: one exchange with one server, through libcurl. For net/http_client.c.
#pragma once

#include "base/file.h"
#include "net/http_message.h"
#include "net/url.h"

struct http_transfer {
	const struct http_request *request; // Its URL and headers give way to those below.
	struct url url;			    // http or https. Its parts are borrowed.
	const string_vec *headers;	    // Or NULL.
	bool shows_certificate;
	bool is_insecure; // The server's certificate is not checked.
};

// Replaces the content of `response`. After a redirect, `location_out` is an absolute URL, which
// the caller frees.
struct error *http_transfer_run(const struct http_transfer *transfer,
				struct http_response *response, char **location_out);
