#include "store/clickhouse/prune.h"

#include <inttypes.h>
#include <unistd.h>

#include "store/clickhouse/receipts.h"
#include "store/clickhouse/schema.h"

enum { POLL_MICROS = 50 * 1000 };

static struct error *drop_days(struct client *client, const char *node, const char *table,
			       int32_t first_kept)
{
	CLEANUP(answer_deinit) struct answer days = {0};
	TRY(client_send(client, &(struct statement){node}, &days,
			"SELECT DISTINCT day FROM %s%s WHERE day < %" PRId32, table,
			schema_local_suffix(client), first_kept));
	while (cursor_left(&days.rows) >= sizeof(int32_t))
		TRY(client_send(client, &(struct statement){node}, NULL,
				"ALTER TABLE %s%s DROP PARTITION %" PRId32, table,
				schema_local_suffix(client), (int32_t)cursor_u32(&days.rows)));
	return NULL;
}

// A deletion of rows runs in the background.
static struct error *delete_profiles(struct client *client, const char *node, int64_t before)
{
	struct statement on_node = {node};
	TRY(drop_days(client, node, schema_profiles.name, times_day(before)));
	int64_t deadline = clock_monotonic() + client->timeout_seconds * NANOS_PER_SECOND;
	for (bool has_asked = false; clock_monotonic() < deadline; has_asked = true) {
		CLEANUP(answer_deinit) struct answer left = {0};
		TRY(client_send(client, &on_node, &left,
				"SELECT 1 FROM stacktop_profiles%s WHERE time < %" PRId64
				" LIMIT 1",
				schema_local_suffix(client), before));
		if (left.bytes.len == 0)
			return NULL;
		if (!has_asked)
			TRY(client_send(
				client, &on_node, NULL,
				"ALTER TABLE stacktop_profiles%s DELETE WHERE time < %" PRId64,
				schema_local_suffix(client), before));
		usleep(POLL_MICROS);
	}
	return error_new("%s has not deleted the profiles in time; run this again", node);
}

static struct error *prune(struct client *client, int64_t before, uint64_t *count_out)
{
	CLEANUP(string_vec_deinit) string_vec nodes = {0};
	TRY(schema_list_nodes(client, &nodes));
	CLEANUP(answer_deinit) struct answer count = {0};
	TRY(client_send(client, &(struct statement){0}, &count,
			"SELECT uniqExact(id_low) FROM stacktop_profiles WHERE time < %" PRId64,
			before));
	uint64_t found = cursor_u64(&count.rows);
	*count_out = MAX(*count_out, found); // A second try finds fewer.

	vec_for_each (node, &nodes)
		TRY(receipts_cancel(client, *node, before));
	// No sample goes until no node has a profile that needs it.
	vec_for_each (node, &nodes)
		TRY(delete_profiles(client, *node, before));
	const struct table *const others[] = {&schema_samples, &schema_stacks, &schema_parts};
	for (size_t i = 0; i < ARRAY_LEN(others); i++)
		vec_for_each (node, &nodes)
			TRY(drop_days(client, *node, others[i]->name, times_day(before)));
	// Again, for the profiles that were being stored meanwhile.
	vec_for_each (node, &nodes)
		TRY(receipts_cancel(client, *node, before));
	CLEANUP(vec_deinit) u64_vec slots = {0};
	return receipts_prepare(client, &slots);
}

struct error *clickhouse_prune(struct store *store, int64_t before, uint64_t *count_out)
{
	struct client *client = client_of(store);
	*count_out = 0;
	struct error *err = prune(client, before, count_out);
	return schema_mend(client, &err) ? prune(client, before, count_out) : err;
}
