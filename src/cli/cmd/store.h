// cli/cmd/store.h: stacktop store, which lists, prunes and checks a store.
#pragma once

#include "cli/cmd/command.h"

extern const struct command store_command;

// Rows that each command which opens a store has in its table of options.
#define STORE_OPTION_HELP "A SQLite file, or clickhouse://HOST:PORT/DB[?cluster=NAME]"
#define STORE_TLS_OPTION(name, http_at, help, group)                                               \
	{                                                                                          \
#name, OPTION_TEXT, (http_at) + offsetof(struct http_settings, name), "FILE",      \
			help, group                                                                \
	}
#define STORE_TLS_OPTIONS(http_at, group)                                                          \
	STORE_TLS_OPTION(tls_cert, http_at, "A client certificate for TLS", group),                \
		STORE_TLS_OPTION(tls_key, http_at, "Its private key", group),                      \
		STORE_TLS_OPTION(tls_ca, http_at, "The authorities to trust for TLS", group)
