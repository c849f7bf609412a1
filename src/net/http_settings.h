// net/http_settings.h: how to reach a server. The strings are borrowed; NULL or "" means unset.
#pragma once

#include "base/vec.h"

struct http_settings {
	const char *tls_cert, *tls_key, *tls_ca;
	const char *unix_socket;
	text_list headers; // Each is "Name: value", or "@FILE" for a file of such lines.
};
