// net/url.h: URLs as text. Nothing is decoded, and nothing here touches the network.
#pragma once

#include "base/buffer.h"

// The parts borrow from the text, and come without their delimiters. A fragment is dropped.
struct url {
	struct span scheme;	 // Empty in "host:port/path".
	struct span credentials; // "user:password"
	struct span host;	 // An IPv6 address keeps its brackets.
	struct span port, path, query;
};

// Any text has parts; they need not be valid.
struct url url_parse(struct span text);

// Schemes are compared without regard to case.
bool url_has_scheme(const struct url *url, const char *scheme);

// Whether the second leads to the same server as the first, and no less safely.
bool url_is_same_server(const struct url *from, const struct url *to);

bool url_is_loopback(const struct url *url);

// Takes the next "name=value" off a query. `whole_out` is the parameter as it was written.
bool url_next_parameter(struct span *query, struct span *name_out, struct span *whole_out);

// Whether url_without_secrets() would hide anything.
bool url_may_hold_secrets(const struct url *url);

// The caller frees the results.
char *url_to_string(const struct url *url);

// For messages: no credentials, and no values of parameters but those known to be harmless.
char *url_without_secrets(const char *text);
