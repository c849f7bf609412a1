// source/url.h: profiles from servers: http, https, https+insecure and plain "host:port/path".
#pragma once

#include "source/kind.h"

// Each mapping gets the URL as its origin, so that the server can be asked for symbols.
extern const struct source_kind url_source;

// How long the server will profile before it answers, if -seconds is `wanted` or 0.
int64_t url_source_seconds(const char *name, int64_t wanted);
