// symbolize/symbol_server.h: the `symbol` and `symbolz` pages of Go's and gperftools' servers.
// They take addresses joined by "+", and answer with lines of an address and a name.
#pragma once

#include "base/arena.h"
#include "base/diag.h"
#include "base/hash.h"
#include "net/http_client.h"

struct symbol_server {
	char *url; // It may hold credentials.
	VEC(struct remote_symbol {
		uint64_t address;
		struct span name; // Empty until the server gives one.
	})
	symbols;
	struct number_map by_address;
	struct arena names;
};

void symbol_server_deinit(struct symbol_server *server);

// The page that goes with a profile's URL. The caller frees the result.
char *symbol_server_url(struct span profile_url);

// Notes an address to ask about, and returns its index in `symbols`.
uint32_t symbol_server_add(struct symbol_server *server, uint64_t address);

// `request` has the settings and limits. An answer without any name is an error. The names that
// came before an error are kept.
struct error *symbol_server_ask(struct symbol_server *server, struct http_request request);
