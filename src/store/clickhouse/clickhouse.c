#include "store/clickhouse/clickhouse.h"

#include "store/clickhouse/conditions.h"
#include "store/clickhouse/prune.h"
#include "store/clickhouse/receipts.h"
#include "store/clickhouse/schema.h"
#include "store/clickhouse/write.h"
#include "store/parts.h"

static struct error *read_series(struct store *store, const struct span *type,
				 struct time_range range, const struct visitor *visitor)
{
	AUTO_FREE char *type_test = condition_on_type(type);
	CLEANUP(answer_deinit) struct answer answer = {0};
	TRY(client_send(
		client_of(store), &(struct statement){0}, &answer,
		"SELECT series, any(type), any(unit), any(labels), uniqExact(id_low),"
		" min(time), max(time) FROM stacktop_profiles WHERE %s AND %s GROUP BY series",
		type_test, condition_in_range(range).text));
	while (cursor_left(&answer.rows)) {
		struct series series = {.key = cursor_u64(&answer.rows)};
		series.type = answer_text(&answer);
		series.unit = answer_text(&answer);
		series.labels = answer_text(&answer);
		series.profile_count = cursor_u64(&answer.rows);
		series.first = (int64_t)cursor_u64(&answer.rows);
		series.last = (int64_t)cursor_u64(&answer.rows);
		TRY(answer_finish(&answer));
		TRY(visitor->series(visitor->context, &series));
	}
	return NULL;
}

// Two writers may store one profile at the same moment. The upload with the lower number counts.
static struct error *read_entries(struct store *store, struct span type, struct lookup series,
				  entry_vec *entries)
{
	AUTO_FREE char *type_test = condition_on_type(&type);
	CLEANUP(answer_deinit) struct answer answer = {0};
	TRY(client_send(
		client_of(store), &(struct statement){.tables = {{"wanted", series.keys}}}, &answer,
		"SELECT series, time, argMin(duration, upload), argMin(total, upload),"
		" argMin(header, upload), min(upload), id_low FROM stacktop_profiles"
		" WHERE %s AND %s AND series IN wanted GROUP BY series, time, id_low, id_high",
		type_test, condition_in_range(series.range).text));
	for (struct entry entry = {0}; answer_row(&answer, &entry, offsetof(struct entry, weight));)
		vec_push(entries, entry);
	return answer_finish(&answer);
}

static struct error *read_samples(struct store *store, const entry_vec *entries,
				  struct lookup series, bool by_series,
				  const struct visitor *visitor)
{
	bool is_weighted = entries->items[0].weight != 0;
	CLEANUP(vec_deinit) u64_vec uploads = {0};
	vec_for_each (entry, entries) {
		vec_push(&uploads, entry->upload);
		if (is_weighted)
			vec_append(&uploads, (const void *)&entry->weight, 1);
	}
	struct statement statement = {.tables = {{"wanted", series.keys}, {"uploads", &uploads}}};
	if (is_weighted)
		statement.tables[1].structure = "upload%20UInt64,weight%20Float64";
	CLEANUP(answer_deinit) struct answer answer = {0};
	// Keys are hashes, so their XOR is as good a key. Grouping by one is over twice as fast.
	TRY(client_send(
		client_of(store), &statement, &answer,
		"SELECT %s, any(stack), any(labels), sum(value), %s FROM stacktop_samples %s"
		" WHERE %s AND series IN wanted %s"
		" GROUP BY bitXor(stack, %s)",
		by_series ? "any(series)" : "toUInt64(0)",
		is_weighted ? "sum(value * weight)" : "toFloat64(0)",
		is_weighted ? "ALL INNER JOIN uploads USING upload" : "",
		condition_in_range(series.range).text, is_weighted ? "" : "AND upload IN uploads",
		by_series ? "bitXor(labels, series)" : "labels"));
	for (struct stored_sample sample; answer_row(&answer, &sample, sizeof(sample));)
		TRY(visitor->sample(visitor->context, &sample));
	return answer_finish(&answer);
}

static struct error *read_bodies(struct store *store, const char *table, struct lookup lookup,
				 const struct visitor *visitor)
{
	CLEANUP(answer_deinit) struct answer answer = {0};
	TRY(client_send(client_of(store), &(struct statement){.tables = {{"wanted", lookup.keys}}},
			&answer,
			"SELECT key, any(body) FROM %s WHERE %s AND key IN wanted"
			" GROUP BY key ORDER BY key",
			table, condition_on_days(lookup.range).text));
	while (cursor_left(&answer.rows)) {
		uint64_t key = cursor_u64(&answer.rows);
		struct span body = answer_text(&answer);
		TRY(answer_finish(&answer));
		if (parts_key(body) != key)
			return backend_damaged("a checksum is wrong");
		TRY(visitor->part(visitor->context, key, body));
	}
	return NULL;
}

// The frames lie unaligned in the answer.
static struct error *visit_stack(void *context, uint64_t key, struct span body)
{
	const struct visitor *visitor = context;
	CLEANUP(vec_deinit) u64_vec frames = {0};
	vec_append(&frames, body.data, body.len / sizeof(uint64_t));
	return visitor->stack(visitor->context, key, frames.items, frames.len);
}

static struct error *read_stacks(struct store *store, struct lookup stacks,
				 const struct visitor *visitor)
{
	return read_bodies(store, schema_stacks.name, stacks,
			   &(struct visitor){(void *)visitor, .part = visit_stack});
}

static struct error *read_parts(struct store *store, struct lookup parts,
				const struct visitor *visitor)
{
	return read_bodies(store, schema_parts.name, parts, visitor);
}

static void destroy(struct store *store)
{
	client_deinit(client_of(store));
	free(store);
}

static const struct backend backend = {
	.destroy = destroy,
	.put = clickhouse_put,
	.prune = clickhouse_prune,
	.find_missing = receipts_find_missing,
	.read_series = read_series,
	.read_entries = read_entries,
	.read_samples = read_samples,
	.read_stacks = read_stacks,
	.read_parts = read_parts,
};

struct error *clickhouse_open(const struct store_settings *settings, enum store_access access,
			      struct store **store_out)
{
	struct client *client = NEW(struct client);
	*client = (struct client){{&backend}, access};
	CLEANUP(backend_closep) struct store *store = &client->store;
	TRY(client_init(client, settings));
	CLEANUP(error_destroyp) struct error *err = schema_prepare(store);
	if (err && !(client->is_down && access == STORE_CREATE))
		return error_wrap(TAKE(err), "%s", store->name);
	*store_out = TAKE(store);
	return NULL;
}
