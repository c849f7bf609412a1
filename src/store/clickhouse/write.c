#include "store/clickhouse/write.h"

#include <inttypes.h>

#include "codec/protobuf.h"
#include "store/clickhouse/schema.h"

enum { MAX_COLUMNS = 12 };

// Rows to insert, in the format Native. It goes column by column, so a server cannot take a request
// that was cut short for a smaller one.
struct block {
	const struct table *table;
	struct buffer data[MAX_COLUMNS];
	size_t row_count, next_column;
};

static void block_deinit(struct block *block)
{
	for (size_t i = 0; i < MAX_COLUMNS; i++)
		buffer_deinit(&block->data[i]);
}

static void start_row(struct block *block, int32_t day)
{
	buffer_add(&block->data[0], (struct span){(const char *)&day, sizeof(day)});
	block->row_count++;
	block->next_column = 1;
}

static void add_number(struct block *block, uint64_t number)
{
	buffer_add(&block->data[block->next_column++],
		   (struct span){(const char *)&number, sizeof(number)});
}

static void put_text(struct buffer *out, struct span text)
{
	protobuf_add_varint(out, text.len);
	buffer_add(out, text);
}

static void add_text(struct block *block, struct span text)
{
	put_text(&block->data[block->next_column++], text);
}

static struct error *insert(struct client *client, struct block *block)
{
	if (block->row_count == 0)
		return NULL;
	CLEANUP(buffer_deinit) struct buffer names = {0};
	CLEANUP(buffer_deinit) struct buffer rows = {0};
	protobuf_add_varint(&rows, block->next_column);
	protobuf_add_varint(&rows, block->row_count);
	struct span columns = span_of(block->table->columns), column;
	for (size_t i = 0; span_next_field(&columns, ',', &column); i++) {
		struct span name, type;
		span_cut(span_trim(column), " ", &name, &type);
		buffer_printf(&names, "%s%.*s", i ? ", " : "", SPAN_ARG(name));
		put_text(&rows, name);
		put_text(&rows, type);
		buffer_add(&rows, buffer_span(&block->data[i]));
		buffer_deinit(&block->data[i]);
	}
	return client_send(client, &(struct statement){.rows = buffer_span(&rows)}, NULL,
			   "INSERT INTO %s (%s) FORMAT Native", block->table->name,
			   buffer_string(&names));
}

struct writer {
	struct client *client;
	const struct store_batch *batch;
	int32_t first_day, last_day;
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
	writer->first_day = times_day(range.from);
	writer->last_day = times_day(range.until - 1);

	CLEANUP(answer_deinit) struct answer answer = {0};
	TRY(client_send(writer->client, &(struct statement){.tables = {{"wanted", &ids}}}, &answer,
			"SELECT DISTINCT id_low, id_high FROM stacktop_profiles"
			" WHERE day >= %" PRId32 " AND day <= %" PRId32 " AND time >= %" PRId64
			" AND time < %" PRId64 " AND id_low IN wanted",
			writer->first_day, writer->last_day, range.from, range.until));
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
			"SELECT key, day FROM %s"
			" WHERE day >= %" PRId32 " AND day <= %" PRId32 " AND key IN wanted",
			table->name, writer->first_day, writer->last_day));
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
		start_row(&block, piece->day);
		add_number(&block, piece->key);
		add_text(&block, piece->bytes);
	}
	return insert(writer->client, &block);
}

static void add_samples(struct block *block, const struct batch_profile *profile,
			const struct batch_column *column, uint64_t upload)
{
	vec_for_each (sample, &column->samples) {
		start_row(block, profile->day);
		add_number(block, column->series);
		add_number(block, (uint64_t)profile->time);
		add_number(block, upload);
		add_number(block, sample->stack);
		add_number(block, sample->labels);
		add_number(block, (uint64_t)sample->value);
	}
}

static void add_entry(struct block *block, const struct batch_profile *profile,
		      const struct batch_column *column, uint64_t upload)
{
	start_row(block, profile->day);
	add_text(block, column->type);
	add_text(block, column->unit);
	add_text(block, profile->labels);
	add_number(block, column->series);
	add_number(block, (uint64_t)profile->time);
	add_number(block, profile->id.low);
	add_number(block, profile->id.high);
	add_number(block, (uint64_t)profile->duration);
	add_number(block, (uint64_t)column->total);
	add_number(block, profile->header);
	add_number(block, upload);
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
	TRY(insert(writer->client, &samples));
	return insert(writer->client, &entries);
}

struct error *clickhouse_put(struct store *store, const struct store_batch *batch,
			     size_t *new_count_out)
{
	TRY(schema_prepare(store));
	CLEANUP(writer_deinit) struct writer writer = {client_of(store), batch};
	TRY(find_new_profiles(&writer));
	*new_count_out = writer.new_profiles.len;
	if (writer.new_profiles.len == 0)
		return NULL;
	TRY(write_pieces(&writer, &schema_parts, &batch->parts));
	TRY(write_pieces(&writer, &schema_stacks, &batch->stacks));
	return write_profiles(&writer);
}
