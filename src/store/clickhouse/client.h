// store/clickhouse/client.h: statements to ClickHouse, and their answers.
// A statement holds only numbers, hex digits, and the two names that the location was checked for.
#pragma once

#include "base/cursor.h"
#include "base/file.h"
#include "store/backend.h"

// What each request to a server carries, of the settings that only some servers know.
struct node_settings {
	char *address, *parameters;
};

struct client {
	struct store store;
	enum store_access access;
	const char *scheme;
	string_vec addresses; // HOST:PORT of the HTTP interface. Queries go to the first.
	struct span port;     // Of the first.
	char *database;
	char *cluster;			 // "" for one server.
	string_vec headers;		 // Who we are.
	VEC(struct node_settings) nodes; // Those that have been asked.
	struct http_settings http;
	int64_t timeout_seconds;
	bool is_down;		// The last failure was of a kind that passes.
	bool lacks_tables;	// The last failure was that a node lacks a table, or the database.
	size_t vouching_shards; // How many were seen to have receipts for all times.
};

#define CLIENT_NEW_NODE_ADVICE                                                                     \
	"If a node is new or has lost its data, the next stacktop collect or store prune makes its tables"

static inline struct client *client_of(struct store *store)
{
	return (struct client *)store;
}

// Reads the location and the environment. No error quotes a password.
struct error *client_init(struct client *client, const struct store_settings *settings);
void client_deinit(struct client *client);

// Numbers that go with a query as a table of its own, as in `WHERE key IN name`.
struct key_table {
	const char *name;
	const u64_vec *keys;
	const char
		*structure; // For a URL. NULL is one column of keys; else they are rows of several.
};

struct statement {
	const char *address; // NULL is the first.
	bool lacks_database; // It names its tables in full, since the database may not exist.
	struct span rows;    // What an INSERT inserts.
	struct key_table tables[2];
};

// The rows of a SELECT, in the format RowBinary. All zeros is empty.
struct answer {
	struct buffer bytes;
	struct cursor rows;
};

void answer_deinit(struct answer *answer);

// `answer` is NULL for any statement but a SELECT.
PRINTF(4, 5)
struct error *client_send(struct client *client, const struct statement *statement,
			  struct answer *answer, const char *format, ...);

// Reads a String.
static inline struct span answer_text(struct answer *answer)
{
	return cursor_take(&answer->rows, cursor_varint(&answer->rows));
}

// Reads a row of 64-bit numbers, which the server writes as a struct of them lies in memory.
static inline bool answer_row(struct answer *answer, void *row, size_t size)
{
	struct span bytes = cursor_take(&answer->rows, cursor_left(&answer->rows) ? size : 0);
	if (bytes.len)
		memcpy(row, bytes.data, size);
	return bytes.len;
}

// The error for an answer that ended inside a row, or NULL.
struct error *answer_finish(const struct answer *answer);

uint64_t client_random(void);
