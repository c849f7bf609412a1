// web/guard.h: who may ask the server, and from where a change may come.
#pragma once

#include "driver/options.h"
#include "net/http_server.h"
#include "web/query.h"

enum { TOKEN_CHARS = 32 };

// For WWW-Authenticate. A browser then asks for a name, which may be any, and the token.
#define GUARD_CHALLENGE "Basic realm=\"stacktop\""

struct guard {
	const char *host;	  // As -http gave it. Borrowed, like the next.
	const text_list *proxies; // The names of -http_host.
	bool is_loopback;
	bool checks_user;
	char token[TOKEN_CHARS + 1]; // "" if none is required.
	const char *given_token; // It takes the place of that one, and is never printed. Borrowed.
	bool is_secure;
	char cookie[32]; // The name of the one that holds the token.
};

// Random hexadecimal digits.
struct error *guard_make_secret(char text[TOKEN_CHARS + 1]);

struct error *guard_init(struct guard *guard, const char *host, const struct http_server *server,
			 const struct options *options);

// From now on this token is needed, and is enough under any host name.
void guard_require(struct guard *guard, const char *token);

// Whether the request has the token, as a Bearer token or as the password of Basic authentication.
bool guard_has_credentials(const struct server_request *request, const char *token);

// What to open in a browser. The caller frees it.
char *guard_url(const struct guard *guard, const struct http_server *server);

// The error says why the request is refused, and what would allow it. A token that comes in the
// URL is handed back as a cookie, so that links without one work from then on.
struct error *guard_check(const struct guard *guard, const struct server_request *request,
			  const struct query *query, struct server_response *response);

// For a request that changes something: refuses one that another site's page has sent.
struct error *guard_check_origin(const struct guard *guard, const struct server_request *request);

// Of [HOST]:[PORT], where the host is localhost unless it is given. The caller frees the results.
struct error *guard_parse_address(const char *address, char **host_out, char **port_out);
