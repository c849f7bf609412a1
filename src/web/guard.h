// web/guard.h: who may ask the server, and from where a change may come.
#pragma once

#include "driver/options.h"
#include "net/http_server.h"
#include "web/query.h"

enum { TOKEN_CHARS = 32 };

struct guard {
	const char *host;	  // As -http gave it. Borrowed, like the next.
	const text_list *proxies; // The names of -http_host.
	bool is_loopback;
	bool checks_user;
	char token[TOKEN_CHARS + 1]; // "" if none is required.
	char cookie[32];	     // The name of the one that holds the token.
};

// Random hexadecimal digits.
struct error *guard_make_secret(char text[TOKEN_CHARS + 1]);

struct error *guard_init(struct guard *guard, const char *host, const struct http_server *server,
			 const struct options *options);

// The error says why the request is refused, and what would allow it. A token that comes in the
// URL is handed back as a cookie, so that links without one work from then on.
struct error *guard_check(const struct guard *guard, const struct server_request *request,
			  const struct query *query, struct server_response *response);

// For a request that changes something: refuses one that another site's page has sent.
struct error *guard_check_origin(const struct guard *guard, const struct server_request *request);

// Splits "host:port" or "[::1]:port", and drops the brackets. Returns whether there was a colon.
bool guard_split_address(struct span address, struct span *host_out, struct span *port_out);
