// net/url.h: URLs, taken apart by libcurl. Nothing is decoded, and nothing touches the network.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

// The parts come without their delimiters, and may be replaced. A fragment is dropped.
// All zeros is empty.
struct url {
	struct span scheme;	 // Empty in "host:port/path".
	struct span credentials; // "user:password"
	struct span host;	 // An IPv6 address keeps its brackets. In ":6060" it is localhost.
	struct span port, path, query;
	struct arena texts;
};

void url_deinit(struct url *url);

// Loads libcurl, so keep it from the names of files. The error does not quote the text.
struct error *url_parse(struct span text, struct url *url);

// Whether url_parse() can work on this machine.
bool url_has_parser(void);

// Schemes are compared without regard to case.
bool url_has_scheme(const struct url *url, const char *scheme);

// Whether the second leads to the same server as the first, and no less safely.
bool url_is_same_server(const struct url *from, const struct url *to);

bool url_is_loopback(const struct url *url);

// Takes the next "name=value" off a query. `whole_out` is the parameter as it was written.
bool url_next_parameter(struct span *query, struct span *name_out, struct span *whole_out);

// Appends "name=value" to the query of a URL that was parsed. The value is escaped.
void url_add_parameter(struct url *url, const char *name, struct span value);

// Whether url_without_secrets() would hide anything.
bool url_may_hold_secrets(const struct url *url);

// The same, of the last part of the path alone.
bool url_path_may_end_in_secret(struct span path);

// The caller frees the results.
char *url_to_string(const struct url *url);

// For messages: no credentials, and of the path and the query only what is known to be harmless.
char *url_without_secrets(const char *text);
