#include "store/clickhouse/receipts.h"

#include <inttypes.h>

#include "store/clickhouse/block.h"
#include "store/clickhouse/conditions.h"
#include "store/parts.h"

// Which ten minutes a row is of. Receipts are looked for, and made up, for one of these at a time.
#define WINDOW "intDiv(time, 600000000000)"

enum { ROWS_AT_ONCE = 50 * 1000 };

// A key is taken modulo the sum of the weights, and each shard in turn has its weight of the
// remainders.
static struct error *find_slots(struct client *client, u64_vec *slots)
{
	vec_push(slots, 0);
	if (!*client->cluster)
		return NULL;
	CLEANUP(answer_deinit) struct answer weights = {0};
	TRY(client_send(client, &(struct statement){0}, &weights,
			"SELECT toUInt64(shard_weight) FROM system.clusters WHERE cluster = '%s'"
			" AND replica_num = 1 AND shard_weight > 0 ORDER BY shard_num",
			client->cluster));
	for (uint64_t weight, slot = 0; answer_row(&weights, &weight, sizeof(weight));
	     slot += weight)
		if (slot)
			vec_push(slots, slot);
	return answer_finish(&weights);
}

static void add_receipts(struct block *block, const u64_vec *slots, int64_t time, uint64_t id,
			 struct span type)
{
	vec_for_each (slot, slots) {
		block_start_row(block, times_day(time));
		const uint64_t row[] = {0, (uint64_t)time, id, *slot, parts_key(type), 1};
		for (size_t i = 0; i < ARRAY_LEN(row); i++)
			block_add_number(block, row[i]);
	}
}

static struct error *write_for_range(struct client *client, const u64_vec *slots,
				     struct time_range range)
{
	CLEANUP(answer_deinit) struct answer answer = {0};
	TRY(client_send(client, &(struct statement){0}, &answer,
			"SELECT time, id_low, type FROM stacktop_profiles WHERE %s",
			condition_in_range(range).text));
	CLEANUP(block_deinit) struct block block = {&schema_samples};
	for (uint64_t row[2]; answer_row(&answer, row, sizeof(row));)
		add_receipts(&block, slots, (int64_t)row[0], row[1], answer_text(&answer));
	TRY(answer_finish(&answer));
	return block_insert(client, &block);
}

struct window {
	struct time_range range;
	uint64_t row_count;
};

struct error *receipts_prepare(struct client *client, u64_vec *slots)
{
	TRY(find_slots(client, slots));
	if (client->vouching_shards == slots->len)
		return NULL;
	CLEANUP(answer_deinit) struct answer windows = {0};
	TRY(client_send(client, &(struct statement){0}, &windows,
			"SELECT min(time), max(time) + 1, count() FROM stacktop_profiles"
			" WHERE " WINDOW " GLOBAL NOT IN (SELECT " WINDOW
			" AS w FROM stacktop_samples"
			" WHERE series = 0 GROUP BY w HAVING uniqExact(stack) >= %zu)"
			" GROUP BY " WINDOW " ORDER BY min(time)",
			slots->len));
	struct window joined = {0};
	for (struct window next; answer_row(&windows, &next, sizeof(next));) {
		if (joined.row_count &&
		    (joined.row_count + next.row_count > ROWS_AT_ONCE ||
		     times_day(joined.range.from) != times_day(next.range.from))) {
			TRY(write_for_range(client, slots, joined.range));
			joined.row_count = 0;
		}
		joined.range.from = joined.row_count ? joined.range.from : next.range.from;
		joined.range.until = next.range.until;
		joined.row_count += next.row_count;
	}
	TRY(answer_finish(&windows));
	if (joined.row_count)
		TRY(write_for_range(client, slots, joined.range));
	client->vouching_shards = slots->len;
	return NULL;
}

struct error *receipts_write(struct client *client, const u64_vec *slots,
			     const struct store_batch *batch)
{
	CLEANUP(block_deinit) struct block block = {&schema_samples};
	vec_for_each (profile, &batch->profiles)
		vec_for_each (column, &profile->columns)
			add_receipts(&block, slots, profile->time, profile->id.low, column->type);
	return block_insert(client, &block);
}

// Deleting them would rewrite a whole day of samples, so they are brought to a sum of 0.
struct error *receipts_cancel(struct client *client, const char *node, int64_t before)
{
	const char *suffix = schema_local_suffix(client);
	CLEANUP(answer_deinit) struct answer days = {0};
	TRY(client_send(client, &(struct statement){node}, &days,
			"SELECT min(time), max(time) + 1 FROM stacktop_samples%s"
			" WHERE series = 0 AND %s GROUP BY day",
			suffix, condition_in_range((struct time_range){INT64_MIN, before}).text));
	for (struct time_range day; answer_row(&days, &day, sizeof(day));)
		TRY(client_send(client, &(struct statement){node}, NULL,
				"INSERT INTO stacktop_samples%s"
				" SELECT day, series, time, upload, stack, labels, -sum(value)"
				" FROM stacktop_samples%s WHERE series = 0 AND %s"
				" GROUP BY day, series, time, upload, stack, labels"
				" HAVING sum(value) != 0",
				suffix, suffix, condition_in_range(day).text));
	return answer_finish(&days);
}

// Finds the ids that have a receipt and no row, among `suspects` unless that is empty.
static struct error *find_unlisted(struct client *client, const struct span *type,
				   struct time_range range, u64_vec *suspects,
				   struct loss *loss_out)
{
	struct condition in_range = condition_in_range(range);
	AUTO_FREE char *row_test = condition_on_type(type);
	AUTO_FREE char *receipt_test =
		type ? memory_printf("labels = %" PRIu64, parts_key(*type)) : memory_string("1");
	CLEANUP(answer_deinit) struct answer answer = {0};
	TRY(client_send(
		client,
		&(struct statement){.tables = {{suspects->len ? "wanted" : NULL, suspects}}},
		&answer,
		"SELECT upload, time FROM stacktop_samples WHERE series = 0 AND %s AND %s%s"
		" AND upload GLOBAL NOT IN"
		" (SELECT id_low FROM stacktop_profiles WHERE %s AND %s)"
		" GROUP BY upload, time HAVING sum(value) > 0",
		in_range.text, receipt_test, suspects->len ? " AND upload IN wanted" : "",
		in_range.text, row_test));
	suspects->len = 0;
	*loss_out = (struct loss){0};
	for (uint64_t row[2]; answer_row(&answer, row, sizeof(row));) {
		vec_push(suspects, row[0]);
		loss_add(loss_out, (int64_t)row[1]);
	}
	return answer_finish(&answer);
}

// The server reads the rows before the receipts, so a profile stored in between seems lost, once.
struct error *receipts_find_missing(struct store *store, const struct span *type,
				    struct time_range range, struct loss *loss_out)
{
	CLEANUP(vec_deinit) u64_vec suspects = {0};
	TRY(find_unlisted(client_of(store), type, range, &suspects, loss_out));
	return suspects.len ? find_unlisted(client_of(store), type, range, &suspects, loss_out)
			    : NULL;
}
