#include "store/sqlite/write.h"

#include "codec/protobuf.h"
#include "store/sqlite/checksums.h"
#include "store/sqlite/reserve.h"

// Stacks and parts are kept alike. `day` is the last that needs the row, so that pruning can tell
// which rows to drop without reading any samples.
struct table {
	const char *find, *renew, *insert;
};

#define TABLE(name)                                                                                \
	{                                                                                          \
		"SELECT id, day FROM " name " WHERE key = ?",                                      \
			"UPDATE " name " SET day = ? WHERE id = ?",                                \
			"INSERT INTO " name " (key, day, body) VALUES (?, ?, ?)"                   \
	}

static const struct table stacks_table = TABLE("stacks"), parts_table = TABLE("parts");

struct writer {
	struct database *database;
	const struct store_batch *batch;
	int64_t *stack_ids, *part_ids; // By index in the batch; 0 until it is written.
	struct buffer part, stack, samples;
	VEC(struct batch_sample) sorted; // With ids in place of keys.
};

static void writer_deinit(struct writer *writer)
{
	free(writer->stack_ids);
	free(writer->part_ids);
	buffer_deinit(&writer->part);
	buffer_deinit(&writer->stack);
	buffer_deinit(&writer->samples);
	vec_deinit(&writer->sorted);
}

struct row {
	int64_t id; // 0 if there is none.
	bool is_current;
};

static struct error *find_row(struct writer *writer, const struct table *table, uint64_t key,
			      int32_t day, struct row *row)
{
	CLEANUP(rows_deinit)
	struct rows rows = database_select(writer->database, table->find, WITH(INTEGER(key)));
	if (rows_next(&rows))
		*row = (struct row){rows_integer(&rows, 0), rows_integer(&rows, 1) >= day};
	return rows_finish(&rows);
}

// Brings a row up to the day, or makes it. It empties `body`.
static struct error *save_row(struct writer *writer, const struct table *table, uint64_t key,
			      int32_t day, struct buffer *body, struct row *row)
{
	database_seal(body);
	struct span bytes = buffer_span(body);
	body->len = 0;
	if (row->id)
		return database_run(writer->database, table->renew,
				    WITH(INTEGER(day), INTEGER(row->id)));
	TRY(database_run(writer->database, table->insert,
			 WITH(INTEGER(key), INTEGER(day), BLOB(bytes))));
	row->id = sqlite3_last_insert_rowid(writer->database->handle);
	return NULL;
}

static struct error *write_part(struct writer *writer, uint64_t key, int32_t day, uint64_t *id_out)
{
	uint32_t index = batch_find(&writer->batch->parts, key, day);
	if (!writer->part_ids[index]) {
		struct row row = {0};
		TRY(find_row(writer, &parts_table, key, day, &row));
		if (!row.is_current) {
			buffer_add(&writer->part, writer->batch->parts.list.items[index].bytes);
			TRY(save_row(writer, &parts_table, key, day, &writer->part, &row));
		}
		writer->part_ids[index] = row.id;
	}
	*id_out = (uint64_t)writer->part_ids[index];
	return NULL;
}

// The frames of a stack that is current are current too, and so are not looked at.
static struct error *write_stack(struct writer *writer, uint64_t key, int32_t day, uint64_t *id_out)
{
	uint32_t index = batch_find(&writer->batch->stacks, key, day);
	if (!writer->stack_ids[index]) {
		struct cursor frames = cursor_over(writer->batch->stacks.list.items[index].bytes);
		struct row row = {0};
		TRY(find_row(writer, &stacks_table, key, day, &row));
		while (!row.is_current && cursor_left(&frames)) {
			uint64_t frame = 0;
			TRY(write_part(writer, cursor_u64(&frames), day, &frame));
			protobuf_add_varint(&writer->stack, frame);
		}
		if (!row.is_current)
			TRY(save_row(writer, &stacks_table, key, day, &writer->stack, &row));
		writer->stack_ids[index] = row.id;
	}
	*id_out = (uint64_t)writer->stack_ids[index];
	return NULL;
}

static int compare_samples(const void *left, const void *right, UNUSED void *context)
{
	const struct batch_sample *a = left, *b = right;
	if (a->stack != b->stack)
		return COMPARE(a->stack, b->stack);
	return a->labels != b->labels ? COMPARE(a->labels, b->labels) : COMPARE(a->value, b->value);
}

// Values are mostly small multiples of the period.
static int64_t common_factor(const struct batch_column *column)
{
	uint64_t factor = 0;
	vec_for_each (sample, &column->samples)
		for (uint64_t other = magnitude(sample->value); other && factor != 1;) {
			uint64_t rest = factor % other;
			factor = other;
			other = rest;
		}
	return factor && factor <= INT64_MAX ? (int64_t)factor : 1;
}

static struct error *write_samples(struct writer *writer, const struct batch_column *column,
				   int32_t day)
{
	writer->sorted.len = 0;
	vec_append(&writer->sorted, column->samples.items, column->samples.len);
	vec_for_each (sample, &writer->sorted) {
		TRY(write_stack(writer, sample->stack, day, &sample->stack));
		if (sample->labels)
			TRY(write_part(writer, sample->labels, day, &sample->labels));
	}
	vec_sort(&writer->sorted, compare_samples, NULL);

	struct buffer *body = &writer->samples;
	int64_t factor = common_factor(column);
	body->len = 0;
	protobuf_add_varint(body, (uint64_t)factor);
	uint64_t last_stack = 0;
	vec_for_each (sample, &writer->sorted) {
		protobuf_add_varint(body, sample->stack - last_stack);
		protobuf_add_varint(body, sample->labels);
		protobuf_add_varint(body, (uint64_t)(sample->value / factor));
		last_stack = sample->stack;
	}
	database_seal(body);
	return database_run(writer->database, "INSERT INTO samples (body) VALUES (?)",
			    WITH(BLOB(buffer_span(body))));
}

static struct error *write_profile(struct writer *writer, const struct batch_profile *profile,
				   size_t *new_count)
{
	struct database *database = writer->database;
	struct span id = {(const char *)&profile->id, sizeof(profile->id)};
	int64_t is_known = 0;
	TRY(database_ask(
		database, "SELECT 1 FROM profiles WHERE series = ? AND time = ? AND id = ?",
		WITH(INTEGER(profile->columns.items[0].series), INTEGER(profile->time), BLOB(id)),
		&is_known));
	if (is_known)
		return NULL;

	uint64_t header = 0;
	TRY(write_part(writer, profile->header, profile->day, &header));
	vec_for_each (column, &profile->columns) {
		// This also mends a row that is damaged.
		TRY(database_run(
			database,
			"INSERT INTO series (key, type, unit, labels) VALUES (?1, ?2, ?3, ?4)"
			" ON CONFLICT (key) DO UPDATE SET (type, unit, labels) = (?2, ?3, ?4)"
			" WHERE (type, unit, labels) IS NOT (?2, ?3, ?4)",
			WITH(INTEGER(column->series), TEXT(column->type), TEXT(column->unit),
			     TEXT(profile->labels))));
		TRY(write_samples(writer, column, profile->day));
		TRY(database_run(database,
				 "INSERT INTO profiles (series, time, id, duration, total, header,"
				 " upload) VALUES (?, ?, ?, ?, ?, ?, ?)",
				 WITH(INTEGER(column->series), INTEGER(profile->time), BLOB(id),
				      INTEGER(profile->duration), INTEGER(column->total),
				      INTEGER(header),
				      INTEGER(sqlite3_last_insert_rowid(database->handle)))));
		TRY(checksums_add(database, column->series, profile->time, id));
	}
	++*new_count;
	return NULL;
}

struct error *sqlite_put(struct store *store, const struct store_batch *batch,
			 size_t *new_count_out)
{
	CLEANUP(writer_deinit)
	struct writer writer = {database_of(store), batch,
				NEW_ARRAY(int64_t, batch->stacks.list.len),
				NEW_ARRAY(int64_t, batch->parts.list.len)};
	// A log that has no room to move into the file would block pruning.
	const char *path = database_path(writer.database);
	TRY(reserve_check_room(path, 2 * (uint64_t)batch->size));
	TRY(database_begin_writing(writer.database));
	struct error *err = checksums_create(writer.database);
	for (size_t i = 0; i < batch->profiles.len && !err; i++)
		err = write_profile(&writer, &batch->profiles.items[i], new_count_out);
	TRY(database_end(writer.database, err));
	reserve_keep(path);
	return NULL;
}
