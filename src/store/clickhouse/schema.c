#include "store/clickhouse/schema.h"

enum { FORMAT_VERSION = 1 };

const struct table schema_profiles = {
	"stacktop_profiles",
	"day Int32, type String, unit String, labels String, series UInt64, time Int64,"
	" id_low UInt64, id_high UInt64, duration Int64, total Int64, header UInt64, upload UInt64",
	"MergeTree", "(type, series, time)", "id_low"};
const struct table schema_samples = {
	"stacktop_samples",
	"day Int32, series UInt64, time Int64, upload UInt64, stack UInt64, labels UInt64,"
	" value Int64",
	"MergeTree", "(series, time)", "stack"};

#define PIECES "day Int32, key UInt64, body String", "ReplacingMergeTree", "key", "key"

const struct table schema_stacks = {"stacktop_stacks", PIECES};
const struct table schema_parts = {"stacktop_parts", PIECES};

const char *schema_local_suffix(const struct client *client)
{
	return *client->cluster ? "_local" : "";
}

// Leaves `is_there_out` alone if the node has no store.
static struct error *read_format(struct client *client, const char *address, bool *is_there_out)
{
	struct statement statement = {address, .lacks_database = true};
	CLEANUP(answer_deinit) struct answer names = {0};
	TRY(client_send(client, &statement, &names,
			"SELECT name FROM system.tables"
			" WHERE database = '%s' AND name = 'stacktop_format'",
			client->database));
	if (names.bytes.len == 0)
		return NULL;
	if (!span_is(answer_text(&names), "stacktop_format"))
		return error_new("this is not the HTTP port of a ClickHouse server");
	CLEANUP(answer_deinit) struct answer format = {0};
	TRY(client_send(client, &statement, &format,
			"SELECT version, cluster FROM `%s`.stacktop_format"
			" ORDER BY version DESC LIMIT 1",
			client->database));
	if (format.bytes.len == 0)
		return NULL;

	TRY(backend_check_version(cursor_u32(&format.rows), FORMAT_VERSION));
	struct span cluster = answer_text(&format);
	if (!span_is(cluster, client->cluster))
		return cluster.len ? error_new("this store lies on a cluster; end its name with "
					       "?cluster=%.*s",
					       SPAN_ARG(cluster))
				   : error_new("this store was made without a cluster; leave out "
					       "?cluster=, or name another database");
	*is_there_out = true;
	return NULL;
}

static bool has_repeats(const string_vec *texts)
{
	vec_for_each (text, texts)
		for (char **earlier = texts->items; earlier < text; earlier++)
			if (strcmp(*earlier, *text) == 0)
				return true;
	return false;
}

// A cluster does not know the HTTP ports of its nodes. Unless the location lists them all, each is
// taken to have the same.
struct error *schema_list_nodes(struct client *client, string_vec *nodes)
{
	if (!*client->cluster) {
		vec_push(nodes, memory_string(client->addresses.items[0]));
		return NULL;
	}
	CLEANUP(answer_deinit) struct answer answer = {0};
	TRY(client_send(client, &(struct statement){.lacks_database = true}, &answer,
			"SELECT host_name FROM system.clusters WHERE cluster = '%s'"
			" ORDER BY shard_num, replica_num",
			client->cluster));
	size_t listed = client->addresses.len;
	while (cursor_left(&answer.rows)) {
		struct span host = answer_text(&answer);
		vec_push(nodes, listed > 1 && nodes->len < listed
					? memory_string(client->addresses.items[nodes->len])
					: memory_printf(span_contains(host, ":") ? "[%.*s]:%.*s"
										 : "%.*s:%.*s",
							SPAN_ARG(host), SPAN_ARG(client->port)));
	}
	if (nodes->len == 0)
		return error_new("the server knows no cluster named %s", client->cluster);
	if ((listed > 1 && listed != nodes->len) || has_repeats(nodes))
		return error_new("list the HTTP addresses of all %zu nodes, as in "
				 "clickhouse://HOST:PORT,HOST:PORT/%s?cluster=%s",
				 nodes->len, client->database, client->cluster);
	return answer_finish(&answer);
}

// Plain tables on replicas would drift apart, and a query would see a part of the data.
static struct error *refuse_replicas(struct client *client)
{
	CLEANUP(answer_deinit) struct answer answer = {0};
	TRY(client_send(client, &(struct statement){.lacks_database = true}, &answer,
			"SELECT 1 FROM system.clusters WHERE cluster = '%s' AND replica_num > 1",
			client->cluster));
	return answer.bytes.len ? error_new("the cluster %s has replicas; name one with a single "
					    "node for each shard",
					    client->cluster)
				: NULL;
}

static struct error *create_tables(struct client *client, const char *node)
{
	struct statement on_node = {node};
	TRY(client_send(client, &(struct statement){node, .lacks_database = true}, NULL,
			"CREATE DATABASE IF NOT EXISTS `%s`", client->database));
	const struct table *const tables[] = {&schema_profiles, &schema_samples, &schema_stacks,
					      &schema_parts};
	for (size_t i = 0; i < ARRAY_LEN(tables); i++) {
		const struct table *table = tables[i];
		TRY(client_send(client, &on_node, NULL,
				"CREATE TABLE IF NOT EXISTS %s%s (%s)"
				" ENGINE = %s() PARTITION BY day ORDER BY %s",
				table->name, schema_local_suffix(client), table->columns,
				table->engine, table->order));
		if (*client->cluster)
			TRY(client_send(client, &on_node, NULL,
					"CREATE TABLE IF NOT EXISTS %s (%s)"
					" ENGINE = Distributed('%s', '%s', '%s_local', %s)",
					table->name, table->columns, client->cluster,
					client->database, table->name, table->sharding_key));
	}
	return client_send(client, &on_node, NULL,
			   "CREATE TABLE IF NOT EXISTS stacktop_format (version UInt32,"
			   " cluster String) ENGINE = ReplacingMergeTree() ORDER BY version");
}

// The version is written last, so a creation that was cut short is taken up again.
static struct error *create(struct client *client)
{
	CLEANUP(string_vec_deinit) string_vec nodes = {0};
	TRY(schema_list_nodes(client, &nodes));
	if (*client->cluster)
		TRY(refuse_replicas(client));
	client->vouching_shards = 0;
	bool is_there;
	vec_for_each (node, &nodes)
		TRY(read_format(client, *node, &is_there));
	vec_for_each (node, &nodes)
		TRY(create_tables(client, *node));
	vec_for_each (node, &nodes)
		TRY(client_send(client, &(struct statement){*node}, NULL,
				"INSERT INTO stacktop_format (version, cluster) SELECT %d, '%s'",
				FORMAT_VERSION, client->cluster));
	return NULL;
}

bool schema_mend(struct client *client, struct error **err)
{
	if (!*err || !client->lacks_tables)
		return false;
	error_destroy(*err);
	*err = error_wrap(create(client), "making the tables that a node lacks");
	return !*err;
}

// Only for the sake of a better message, or of a repair, so a node out of reach does not matter.
static bool is_on_any_node(struct client *client)
{
	CLEANUP(string_vec_deinit) string_vec nodes = {0};
	error_destroy(schema_list_nodes(client, &nodes));
	bool is_there = false;
	vec_for_each (node, &nodes)
		error_destroy(read_format(client, *node, &is_there));
	return is_there;
}

struct error *schema_prepare(struct store *store)
{
	struct client *client = client_of(store);
	bool is_there = false;
	TRY(read_format(client, NULL, &is_there));
	if (is_there)
		return NULL;
	if (client->access != STORE_CREATE && !is_on_any_node(client))
		return backend_missing();
	if (client->access != STORE_READ)
		return create(client);
	return error_new("other nodes have this store, but %s has not. " CLIENT_NEW_NODE_ADVICE,
			 client->addresses.items[0]);
}
