// store/clickhouse/schema.h: the tables, and how they are made.
// A cluster needs no ZooKeeper, since each of its nodes is told on its own.
#pragma once

#include "store/clickhouse/client.h"

struct table {
	const char *name;
	const char *columns; // As in CREATE TABLE. The first is the day.
	const char *engine, *order, *sharding_key;
};

extern const struct table schema_profiles, schema_samples, schema_stacks, schema_parts;

// On a cluster a table's name is a view of all shards, and this ends that of a node's own table.
const char *schema_local_suffix(const struct client *client);

// Appends the HTTP address of each node.
struct error *schema_list_nodes(struct client *client, string_vec *nodes);

// If `*err` says that a node lacks tables, makes them, and replaces `*err` by the outcome. Returns
// whether it is worth trying again.
bool schema_mend(struct client *client, struct error **err);

// Sees that the store is there and of our format, and makes it if the client's access allows.
struct error *schema_prepare(struct store *store);
