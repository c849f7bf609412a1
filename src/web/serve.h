// web/serve.h: stacktop serve, which is the collector, the page and the push endpoints in one.
#pragma once

#include "collect/service.h"
#include "driver/options.h"

// Everything is borrowed; NULL means unset.
struct serve_settings {
	struct service_settings service;
	const struct options *page; // Its `http` is the address to listen on.
	const char *push_token, *read_token;
	const char *tls_cert, *tls_key; // Paths.
	int64_t retention;		// 0 keeps everything.
	uint64_t max_push_bytes;
	size_t max_series;
};

// Serves until SIGINT or SIGTERM. The log is `diag`, which must have a stream.
struct error *serve_run(const struct serve_settings *settings, struct diag *diag);
