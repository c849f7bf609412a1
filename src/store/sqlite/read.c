#include "store/sqlite/read.h"

#include "base/cursor.h"
#include "store/sqlite/database.h"

struct error *sqlite_read_series(struct store *store, const struct span *type,
				 struct time_range range, const struct visitor *visitor)
{
	const struct parameter *parameters = WITH(INTEGER(!type), TEXT(type ? *type : SPAN("")),
						  INTEGER(range.from), INTEGER(range.until));
	CLEANUP(rows_deinit)
	struct rows rows =
		database_select(database_of(store),
				"SELECT key, type, unit, labels, count(*), min(time), max(time)"
				" FROM series CROSS JOIN profiles ON series = key"
				" WHERE (? OR type = ?) AND time >= ? AND time < ? GROUP BY key",
				parameters);
	while (rows_next(&rows)) {
		struct series series = {(uint64_t)rows_integer(&rows, 0),
					rows_bytes(&rows, 1),
					rows_bytes(&rows, 2),
					rows_bytes(&rows, 3),
					(uint64_t)rows_integer(&rows, 4),
					rows_integer(&rows, 5),
					rows_integer(&rows, 6)};
		TRY(visitor->series(visitor->context, &series));
	}
	return rows_finish(&rows);
}

struct error *sqlite_read_entries(struct store *store, UNUSED struct span type,
				  struct lookup series, entry_vec *entries)
{
	vec_for_each (key, series.keys) {
		CLEANUP(rows_deinit)
		struct rows rows = database_select(
			database_of(store),
			"SELECT time, duration, total, header, upload, id FROM profiles"
			" WHERE series = ? AND time >= ? AND time < ?",
			WITH(INTEGER(*key), INTEGER(series.range.from),
			     INTEGER(series.range.until)));
		while (rows_next(&rows)) {
			struct cursor id = cursor_over(rows_bytes(&rows, 5));
			vec_push(entries, {*key, rows_integer(&rows, 0), rows_integer(&rows, 1),
					   rows_integer(&rows, 2), (uint64_t)rows_integer(&rows, 3),
					   (uint64_t)rows_integer(&rows, 4), cursor_u64(&id)});
		}
		TRY(rows_finish(&rows));
	}
	return NULL;
}

// The body in the first column of the next row, which must be there.
static struct error *take_body(struct rows *rows, struct span *body_out)
{
	bool is_there = rows_next(rows);
	TRY(rows_finish(rows));
	if (!is_there)
		return backend_damaged("a row is missing");
	*body_out = rows_bytes(rows, 0);
	return database_unseal(body_out);
}

static struct error *visit_samples(struct span body, const struct entry *entry,
				   const struct visitor *visitor)
{
	struct cursor cur = cursor_over(body);
	uint64_t factor = cursor_varint(&cur);
	struct stored_sample sample = {entry->series};
	while (cursor_left(&cur)) {
		sample.stack += cursor_varint(&cur);
		sample.labels = cursor_varint(&cur);
		sample.value = (int64_t)(cursor_varint(&cur) * factor);
		sample.weighted = (double)sample.value * entry->weight;
		TRY(visitor->sample(visitor->context, &sample));
	}
	return cur.fault ? backend_damaged(cur.fault) : NULL;
}

struct error *sqlite_read_samples(struct store *store, const entry_vec *entries,
				  UNUSED struct lookup series, UNUSED bool by_series,
				  const struct visitor *visitor)
{
	vec_for_each (entry, entries) {
		CLEANUP(rows_deinit)
		struct rows rows = database_select(database_of(store),
						   "SELECT body FROM samples WHERE upload = ?",
						   WITH(INTEGER(entry->upload)));
		struct span body = {0};
		TRY(take_body(&rows, &body));
		TRY(visit_samples(body, entry, visitor));
	}
	return NULL;
}

static struct error *read_bodies(struct store *store, const char *sql, const u64_vec *ids,
				 const struct visitor *visitor)
{
	vec_for_each (id, ids) {
		CLEANUP(rows_deinit)
		struct rows rows = database_select(database_of(store), sql, WITH(INTEGER(*id)));
		struct span body = {0};
		TRY(take_body(&rows, &body));
		TRY(visitor->part(visitor->context, *id, body));
	}
	return NULL;
}

struct stack_reader {
	const struct visitor *visitor;
	u64_vec frames;
};

static struct error *visit_stack(void *context, uint64_t id, struct span body)
{
	struct stack_reader *reader = context;
	struct cursor cur = cursor_over(body);
	reader->frames.len = 0;
	while (cursor_left(&cur))
		vec_push(&reader->frames, cursor_varint(&cur));
	return cur.fault ? backend_damaged(cur.fault)
			 : reader->visitor->stack(reader->visitor->context, id,
						  reader->frames.items, reader->frames.len);
}

struct error *sqlite_read_stacks(struct store *store, struct lookup stacks,
				 const struct visitor *visitor)
{
	struct stack_reader reader = {visitor};
	struct error *err = read_bodies(store, "SELECT body FROM stacks WHERE id = ?", stacks.keys,
					&(struct visitor){&reader, .part = visit_stack});
	vec_deinit(&reader.frames);
	return err;
}

struct error *sqlite_read_parts(struct store *store, struct lookup parts,
				const struct visitor *visitor)
{
	return read_bodies(store, "SELECT body FROM parts WHERE id = ?", parts.keys, visitor);
}
