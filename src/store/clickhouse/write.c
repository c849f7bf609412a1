#include "store/clickhouse/write.h"

#include "store/clickhouse/block.h"
#include "store/clickhouse/conditions.h"
#include "store/clickhouse/receipts.h"

struct writer {
	struct client *client;
	const struct store_batch *batch;
	struct time_range range;
	VEC(const struct batch_profile *) new_profiles;
};

static void writer_deinit(struct writer *writer)
{
	vec_deinit(&writer->new_profiles);
}

static struct error *find_new_profiles(struct writer *writer)
{
	CLEANUP(vec_deinit) u64_vec ids = {0};
	struct time_range range = {INT64_MAX, INT64_MIN};
	vec_for_each (profile, &writer->batch->profiles) {
		vec_push(&ids, profile->id.low);
		range = (struct time_range){MIN(range.from, profile->time),
					    MAX(range.until, profile->time + 1)};
	}
	writer->range = range;

	CLEANUP(answer_deinit) struct answer answer = {0};
	TRY(client_send(writer->client, &(struct statement){.tables = {{"wanted", &ids}}}, &answer,
			"SELECT DISTINCT id_low, id_high FROM stacktop_profiles"
			" WHERE %s AND id_low IN wanted",
			condition_in_range(range).text));
	CLEANUP(number_map_deinit) struct number_map known = {0};
	while (cursor_left(&answer.rows)) {
		uint64_t low = cursor_u64(&answer.rows);
		number_map_intern(&known, low ^ cursor_u64(&answer.rows), 0);
	}
	vec_for_each (profile, &writer->batch->profiles)
		if (number_map_get(&known, profile->id.low ^ profile->id.high) == NO_INDEX)
			vec_push(&writer->new_profiles, profile);
	return answer_finish(&answer);
}

// Inserts the stacks or parts that the table lacks for their day. Asking each time, rather than
// remembering, stays right whoever prunes the store.
static struct error *write_pieces(struct writer *writer, const struct table *table,
				  const struct piece_set *pieces)
{
	if (pieces->list.len == 0)
		return NULL;
	CLEANUP(vec_deinit) u64_vec keys = {0};
	vec_for_each (piece, &pieces->list)
		vec_push(&keys, piece->key);
	CLEANUP(answer_deinit) struct answer answer = {0};
	TRY(client_send(writer->client, &(struct statement){.tables = {{"wanted", &keys}}}, &answer,
			"SELECT key, day FROM %s WHERE %s AND key IN wanted", table->name,
			condition_on_days(writer->range).text));
	AUTO_FREE bool *is_known = NEW_ARRAY(bool, keys.len);
	while (cursor_left(&answer.rows)) {
		uint64_t key = cursor_u64(&answer.rows);
		uint32_t index = batch_find(pieces, key, (int32_t)cursor_u32(&answer.rows));
		if (index != NO_INDEX)
			is_known[index] = true;
	}
	TRY(answer_finish(&answer));

	CLEANUP(block_deinit) struct block block = {table};
	vec_for_each (piece, &pieces->list) {
		if (is_known[piece - pieces->list.items])
			continue;
		block_start_row(&block, piece->day);
		block_add_number(&block, piece->key);
		block_add_text(&block, piece->bytes);
	}
	return block_insert(writer->client, &block);
}

static void add_samples(struct block *block, const struct batch_profile *profile,
			const struct batch_column *column, uint64_t upload)
{
	vec_for_each (sample, &column->samples) {
		block_start_row(block, profile->day);
		block_add_number(block, column->series);
		block_add_number(block, (uint64_t)profile->time);
		block_add_number(block, upload);
		block_add_number(block, sample->stack);
		block_add_number(block, sample->labels);
		block_add_number(block, (uint64_t)sample->value);
	}
}

static void add_entry(struct block *block, const struct batch_profile *profile,
		      const struct batch_column *column, uint64_t upload)
{
	block_start_row(block, profile->day);
	block_add_text(block, column->type);
	block_add_text(block, column->unit);
	block_add_text(block, profile->labels);
	block_add_number(block, column->series);
	block_add_number(block, (uint64_t)profile->time);
	block_add_number(block, profile->id.low);
	block_add_number(block, profile->id.high);
	block_add_number(block, (uint64_t)profile->duration);
	block_add_number(block, (uint64_t)column->total);
	block_add_number(block, profile->header);
	block_add_number(block, upload);
}

// The rows of one profile share a shard and a partition, so they appear together or not at all.
static struct error *write_profiles(struct writer *writer)
{
	CLEANUP(block_deinit) struct block samples = {&schema_samples};
	CLEANUP(block_deinit) struct block entries = {&schema_profiles};
	uint64_t upload = client_random();
	vec_for_each (profile, &writer->new_profiles)
		vec_for_each (column, &(*profile)->columns) {
			add_samples(&samples, *profile, column, ++upload);
			add_entry(&entries, *profile, column, upload);
		}
	TRY(block_insert(writer->client, &samples));
	return block_insert(writer->client, &entries);
}

static struct error *put(struct client *client, const struct store_batch *batch,
			 size_t *new_count_out)
{
	CLEANUP(writer_deinit) struct writer writer = {client, batch};
	CLEANUP(vec_deinit) u64_vec slots = {0};
	TRY(receipts_prepare(client, &slots));
	TRY(find_new_profiles(&writer));
	*new_count_out = writer.new_profiles.len;
	if (writer.new_profiles.len) {
		TRY(write_pieces(&writer, &schema_parts, &batch->parts));
		TRY(write_pieces(&writer, &schema_stacks, &batch->stacks));
		TRY(write_profiles(&writer));
	}
	// Also for those that were there: their write may have broken off before its receipts.
	return receipts_write(client, &slots, batch);
}

struct error *clickhouse_put(struct store *store, const struct store_batch *batch,
			     size_t *new_count_out)
{
	struct client *client = client_of(store);
	TRY(schema_prepare(store));
	struct error *err = put(client, batch, new_count_out);
	return schema_mend(client, &err) ? put(client, batch, new_count_out) : err;
}
