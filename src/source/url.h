// source/url.h: profiles from servers: http, https, https+insecure and plain "host:port/path".
#pragma once

#include "source/source.h"

// Each mapping gets the URL as its origin, so that the server can be asked for symbols.
extern const struct source_kind url_source;
